package watcher

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
)

// chargeOf reads a bound pod's record. What a pod says before its bind, or says unreadably, is no record.
func chargeOf(pod *corev1.Pod) (charge events.Charge) {
	record, has := pod.Annotations[events.ChargeAnnotation]
	if !has || pod.Spec.NodeName == "" || json.Unmarshal([]byte(record), &charge) != nil || charge.Queue == "" || charge.Group == "" {
		return events.Charge{}
	}
	charge.Queue, charge.Group = clip(charge.Queue), clip(charge.Group)
	return charge
}
