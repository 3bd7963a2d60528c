package telemetry

import (
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/reason"
)

// step is a decision or a write, as its span will describe it.
type step struct {
	name       string
	attributes []attribute.KeyValue
	// trace is nil for a step that concerns no gang.
	trace *gangTrace
	// late is set once the gang has reached its goal, and its trace has ended.
	late bool
	// job is set in place of trace for a job that has no PodGroup yet.
	job types.UID

	began, ended time.Time
	err          error
}

func (all *journeys) step(name string, object types.UID, attributes ...attribute.KeyValue) step {
	j := all.find(object)
	if j != nil {
		return step{name: name, attributes: append(attributes, identify(j.group)...), trace: j.trace, late: j.over}
	}
	s := step{name: name, attributes: append(attributes, attribute.String("muster.object", string(object)))}
	if all.monitor.state.Jobs[object] != nil {
		s.job = object
	}
	return s
}

// find takes whatever an action's key may hold: a UID, or a gang's "namespace/name".
func (all *journeys) find(object types.UID) *journey {
	state := all.monitor.state
	if pod := state.Pods[object]; pod != nil {
		return all.byGang[pod.Gang]
	}
	if namespace, name, named := strings.Cut(string(object), "/"); named {
		return all.byGang[state.Gangs[types.NamespacedName{Namespace: namespace, Name: name}]]
	}
	return all.byAlias[object]
}

func (all *journeys) write(verb string, object types.UID) step {
	pod := all.monitor.state.Pods[object]
	if pod == nil {
		return all.step(verb, object)
	}
	attributes := []attribute.KeyValue{attribute.String("k8s.pod.name", pod.Name)}
	if node := pod.Location(); node != "" {
		attributes = append(attributes, attribute.String("k8s.node.name", node))
	}
	return all.step(verb, object, attributes...)
}

func (all *journeys) decision(decision events.Event, saw uint64) step {
	attributes := []attribute.KeyValue{attribute.Int64("muster.log.saw", int64(saw))}
	var about events.Object
	var why *events.Reason
	switch decision := decision.(type) {
	case *events.Phase:
		about, why = decision.Group, decision.Why
		attributes = append(attributes, attribute.String("muster.phase", string(decision.Phase)))
	case *events.Placement:
		about = decision.Group
		attributes = append(attributes, attribute.Int("muster.members", len(decision.Members)))
	case *events.Wait:
		about, why = decision.Group, decision.Why
	case *events.Reservation:
		about = decision.Group
	case *events.Move:
		about = decision.Group
	case *events.Restraint:
		about = decision.Group
	case *events.Warning:
		about = decision.Group
	case *events.Run:
		about = decision.Job
	case *events.Release:
		about, why = decision.Launcher, decision.Why
	}
	if why != nil {
		attributes = append(attributes, attribute.String("muster.cause", string(why.Cause)), attribute.String("muster.reason", reason.Message(why)))
	}
	return all.step("decide "+typeOf(decision), about.UID, attributes...)
}

// typeOf returns the last token of an event's subject.
func typeOf(event events.Event) string {
	subject := event.Subject()
	return subject[strings.LastIndexByte(subject, '.')+1:]
}

func identify(group *events.PodGroup) []attribute.KeyValue {
	return []attribute.KeyValue{attribute.String("k8s.namespace.name", group.Namespace), attribute.String("muster.gang", group.Name)}
}
