package watcher

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/muster-scheduler/muster/events"
)

// Adopt reports whether a pod is Muster's to place. One that has one of the further scheduler names
// is given "volcano" instead, so that no projection need know them.
func Adopt(pod *corev1.Pod, schedulerNames []string) bool {
	if slices.Contains(schedulerNames, pod.Spec.SchedulerName) {
		pod.Spec.SchedulerName = events.SchedulerName
	}
	return pod.Spec.SchedulerName == events.SchedulerName
}

// adopting returns the kind as it is watched under these further scheduler names.
func (k kind) adopting(schedulerNames []string) kind {
	project := k.project
	k.project = func(object metav1.Object) events.Fact {
		if pod, is := object.(*corev1.Pod); is {
			Adopt(pod, schedulerNames)
		}
		return project(object)
	}
	return k
}
