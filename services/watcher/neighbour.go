package watcher

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/kube"
)

// projectIdleNeighbour is for another scheduler's pod that takes no room. It returns nil unless a job controls it, or it has a nominated node.
func projectIdleNeighbour(pod *corev1.Pod, member *events.Member) *events.Pod {
	nominated := pod.Status.NominatedNodeName != "" && pod.DeletionTimestamp == nil && !kube.IsFinished(pod)
	if member == nil && !nominated {
		return nil
	}
	fact := &events.Pod{Object: identify(pod), Member: member, Phase: phaseOf(pod, member), Deleting: pod.DeletionTimestamp != nil}
	if nominated {
		fact.Nominated, fact.Priority = clip(pod.Status.NominatedNodeName), ptr.Deref(pod.Spec.Priority, 0)
		fact.Template = events.Template{Labels: pod.Labels, Needs: footprintOf(pod)}
		limitTemplate(&fact.Template)
	}
	return fact
}
