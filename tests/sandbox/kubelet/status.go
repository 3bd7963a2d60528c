package kubelet

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// These return the status that a real kubelet would report.

func statusAt(pod *corev1.Pod, current stage, started metav1.Time) corev1.PodStatus {
	if current == succeeded {
		return statusOf(pod, corev1.PodSucceeded, exited("Completed", 0, started), false, started)
	}
	state := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: started}}
	return statusOf(pod, corev1.PodRunning, state, current == ready, started)
}

// reportUnhealthy gives the device, if there is one, to the first container that has GPUs.
func reportUnhealthy(status *corev1.PodStatus, pod *corev1.Pod, device string) {
	at := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return !c.Resources.Limits.Name(gpu, "").IsZero() })
	if device != "" && at >= 0 {
		status.ContainerStatuses[at].AllocatedResourcesStatus = []corev1.ResourceStatus{{
			Name: gpu, Resources: []corev1.ResourceHealth{{ResourceID: corev1.ResourceID(device), Health: corev1.ResourceHealthStatusUnhealthy}},
		}}
	}
}

func stoppedStatus(pod *corev1.Pod, why *ending, exitCode int32, started metav1.Time) corev1.PodStatus {
	status := statusOf(pod, corev1.PodFailed, exited("Error", exitCode, started), false, started)
	status.Reason, status.Message = why.reason, why.message
	if why.disruption {
		setCondition(&status, corev1.PodCondition{
			Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: corev1.PodReasonTerminationByKubelet, Message: why.message,
		})
	}
	return status
}

// refusedStatus has no container, and none of the kubelet's conditions.
func refusedStatus(pod *corev1.Pod, reason, message string) corev1.PodStatus {
	status := *pod.Status.DeepCopy()
	status.Phase, status.Reason, status.Message, status.StartTime = corev1.PodFailed, reason, "Pod was rejected: "+message, new(metav1.Now())
	status.Conditions = slices.DeleteFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodScheduled })
	return status
}

func exited(reason string, code int32, started metav1.Time) corev1.ContainerState {
	return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: reason, ExitCode: code, StartedAt: started, FinishedAt: metav1.Now()}}
}

func statusOf(pod *corev1.Pod, phase corev1.PodPhase, state corev1.ContainerState, isReady bool, started metav1.Time) corev1.PodStatus {
	status := *pod.Status.DeepCopy()
	status.Phase, status.Message, status.StartTime = phase, "", &started
	status.ContainerStatuses = nil
	for _, container := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, State: state, Ready: isReady,
		})
	}
	setCondition(&status, corev1.PodCondition{Type: corev1.PodInitialized, Status: corev1.ConditionTrue})
	setCondition(&status, corev1.PodCondition{Type: corev1.ContainersReady, Status: conditionStatus(isReady)})
	setCondition(&status, corev1.PodCondition{Type: corev1.PodReady, Status: conditionStatus(isReady)})
	return status
}

func conditionStatus(holds bool) corev1.ConditionStatus {
	if holds {
		return corev1.ConditionTrue
	}
	return corev1.ConditionFalse
}

func setCondition(status *corev1.PodStatus, condition corev1.PodCondition) {
	condition.LastTransitionTime = metav1.Now()
	i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == condition.Type })
	if i < 0 {
		status.Conditions = append(status.Conditions, condition)
	} else if old := status.Conditions[i]; old.Status != condition.Status || old.Reason != condition.Reason {
		status.Conditions[i] = condition
	}
}

func hasEnded(status corev1.PodStatus) bool {
	return status.Phase == corev1.PodSucceeded || status.Phase == corev1.PodFailed
}
