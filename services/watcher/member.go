package watcher

import (
	"slices"
	"strconv"
	"time"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/jobkind"
)

const outOfSyncKey = "volcano.sh/controller-out-of-sync"

// memberOf returns nil for a pod that no job controls. It goes by the owner's UID: labels outlive their job.
func memberOf(pod *corev1.Pod) *events.Member {
	owner := controllerOf(pod)
	if owner == nil {
		return nil
	}
	member := &events.Member{Job: owner.UID, Created: pod.CreationTimestamp.UTC()}
	kind, container := owner.JobKind(), ""
	if slot, fits := events.SlotOf(owner.Name, pod.Name); kind != "" && fits {
		member.Kind, member.Slot, container = kind, slot, jobkind.Named(kind).Container
	} else if owner.APIVersion != batchv1.SchemeGroupVersion.String() || pod.Labels[mpi.JobRoleLabel] != events.LauncherRole {
		return nil
	} else if pod.Labels[mpi.OperatorNameLabel] == mpi.OperatorName {
		member.Kind = events.KindMPI
	}
	if kind == events.KindVolcano {
		member.Version, _ = strconv.Atoi(pod.Annotations[batch.JobVersion]) // anything else is the first version
		_, member.Discarded = pod.Annotations[outOfSyncKey]
	}
	for _, status := range containerStatuses(pod) {
		member.Restarts += int(status.RestartCount)
	}
	member.Disrupted, member.Refused = isDisrupted(pod), isRefused(pod) && !hasRun(pod)
	if pod.Status.Phase == corev1.PodFailed {
		member.Ended, member.ExitCode = endOf(pod), exitCodeOf(pod, container)
		member.Reason, member.Message = clip(pod.Status.Reason), clip(pod.Status.Message)
	}
	return member
}

func endOf(pod *corev1.Pod) (last time.Time) {
	for _, status := range containerStatuses(pod) {
		if ended := status.State.Terminated; ended != nil && ended.FinishedAt.After(last) {
			last = ended.FinishedAt.UTC()
		}
	}
	return last
}

func exitCodeOf(pod *corev1.Pod, container string) *int {
	statuses := pod.Status.ContainerStatuses
	at := slices.IndexFunc(statuses, func(status corev1.ContainerStatus) bool { return container == "" || status.Name == container })
	if at < 0 || statuses[at].State.Terminated == nil {
		return nil
	}
	return new(int(statuses[at].State.Terminated.ExitCode))
}
