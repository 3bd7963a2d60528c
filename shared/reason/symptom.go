package reason

import "github.com/muster-scheduler/muster/events"

// Symptom says what is wrong with a node. It continues "Node gpu-3 ...".
func Symptom(symptom *events.Symptom) string {
	name := Clip(symptom.Name, 128)
	switch symptom.Fault {
	case events.Unreachable:
		return "is unreachable"
	case events.BadCondition:
		return "has the condition " + name
	case events.UnhealthyDevice:
		return "has an unhealthy device" + aside(name)
	case events.TaintedDevice:
		return "has a device with the taint " + name
	case events.RefusesPods:
		return "refused a pod" + aside(name)
	case events.ShutDown:
		return "shut down"
	}
	return "has the fault " + string(symptom.Fault)
}

func aside(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}
