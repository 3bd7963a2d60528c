package watcher

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/resourcequota"
)

// burstLimits returns the limits of an unbound pod, if any is above its request. A ResourceQuota may count them.
func burstLimits(pod *corev1.Pod) events.Resources {
	if pod.Spec.NodeName != "" {
		return nil
	}
	for i := range pod.Spec.Containers {
		resources := &pod.Spec.Containers[i].Resources
		for name, limit := range resources.Limits {
			if limit.Cmp(resources.Requests[name]) > 0 {
				return commonest(resourcequota.LimitsOf(pod), maxBurstLimits)
			}
		}
	}
	return nil
}

// maxBurstLimits keeps the fact small. A quota counts the limits of only three resources.
const maxBurstLimits = 8
