package watcher

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/blame"
)

// The kubelet's words, which no module but Kubernetes' own exports.
const (
	refusalPrefix   = "Pod was rejected: "
	shutdownReason  = "Terminated"
	shutdownWords   = "node shutdown"
	forgottenReason = "ContainerStatusUnknown"
)

var (
	pressureWords = regexp.MustCompile(`^The node was low on resource: (\S+)\. Threshold quantity: (\S+),`)
	usageWords    = regexp.MustCompile(`Container \S+ was using (\S+),`)
)

// refusalReasons are the usual ones, beside OutOf and a resource. Any admission handler can bring its own, so the message counts too.
var refusalReasons = []string{"UnexpectedAdmissionError", "TopologyAffinityError", "NodeAffinity", "NodeShutdown"}

func mishapOf(pod *corev1.Pod) events.Mishap {
	switch {
	case isRefused(pod):
		return events.Mishap{Fault: events.RefusesPods, Name: clip(pod.Status.Reason), Message: clip(strings.TrimPrefix(pod.Status.Message, refusalPrefix))}
	case isShutDown(pod) || wasLostInReboot(pod):
		return events.Mishap{Fault: events.ShutDown}
	}
	if device := unhealthyDeviceOf(pod); device != "" {
		return events.Mishap{Fault: events.UnhealthyDevice, Name: clip(device)}
	}
	return events.Mishap{}
}

// isRefused also holds for a pod that has run: a kubelet that restarts admits all its pods anew.
func isRefused(pod *corev1.Pod) bool {
	status := &pod.Status
	return status.Phase == corev1.PodFailed &&
		(strings.HasPrefix(status.Message, refusalPrefix) || strings.HasPrefix(status.Reason, "OutOf") || slices.Contains(refusalReasons, status.Reason))
}

// isShutDown looks at the condition too, because a pod that exits with 0 loses the reason.
func isShutDown(pod *corev1.Pod) bool {
	mark := disruptionOf(pod)
	return (pod.Status.Phase == corev1.PodFailed && pod.Status.Reason == shutdownReason) || (isKubelets(mark) && strings.Contains(mark.Message, shutdownWords))
}

// unhealthyDeviceOf returns the least name, because the kubelet lists devices in no fixed order.
func unhealthyDeviceOf(pod *corev1.Pod) (least string) {
	for _, container := range containerStatuses(pod) {
		for _, allocated := range container.AllocatedResourcesStatus {
			for _, device := range allocated.Resources {
				if name := string(device.ResourceID); device.Health == corev1.ResourceHealthStatusUnhealthy && (least == "" || name < least) {
					least = name
				}
			}
		}
	}
	return least
}

// isDisrupted reports whether a pod is ended through no fault of its own. The kubelet marks those that it ends for a shutdown,
// for pressure on the node or for a critical pod. It does not mark one that outgrew its own limits or its deadline.
func isDisrupted(pod *corev1.Pod) bool {
	return (disruptionOf(pod) != nil && !causedPressure(pod)) || isRefused(pod) || isShutDown(pod) || wasLostInReboot(pod)
}

// causedPressure reports whether a pod that was evicted for pressure on its node had made that itself: it used more than
// it requests, by more than the node keeps free. It would do so again on every node.
func causedPressure(pod *corev1.Pod) bool {
	mark := disruptionOf(pod)
	if !isKubelets(mark) {
		return false
	}
	pressure := pressureWords.FindStringSubmatch(mark.Message)
	if pressure == nil {
		return false
	}
	requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	allowed, used := quantityOf(pressure[2]), resource.Quantity{}
	allowed.Add(requests[corev1.ResourceName(pressure[1])])
	for _, usage := range usageWords.FindAllStringSubmatch(mark.Message, -1) {
		used.Add(quantityOf(usage[1]))
	}
	return used.Cmp(allowed) > 0
}

// quantityOf returns zero for what is no usable quantity.
func quantityOf(text string) (quantity resource.Quantity) {
	if !blame.MayBeCostly([]byte(text)) {
		quantity, _ = resource.ParseQuantity(text)
	}
	return quantity
}

// wasLostInReboot goes by what containerd reports of a container that it finds gone when it starts. Where the runtime has
// forgotten the container, the kubelet says so, and counts a restart unless the pod was being deleted.
func wasLostInReboot(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed && pod.Status.Reason == "" && slices.ContainsFunc(containerStatuses(pod), func(c corev1.ContainerStatus) bool {
		ended, earlier := c.State.Terminated, c.LastTerminationState.Terminated
		return (ended != nil && ended.Reason == "Unknown" && ended.ExitCode == 255) ||
			(earlier != nil && earlier.Reason == forgottenReason && c.RestartCount > 0 && pod.Spec.RestartPolicy == corev1.RestartPolicyNever)
	})
}

// phaseOf takes a job's pod for failed if the kubelet cut it short, even if it exited with 0, as training does that saves a checkpoint on SIGTERM.
func phaseOf(pod *corev1.Pod, member *events.Member) corev1.PodPhase {
	if member != nil && pod.Status.Phase == corev1.PodSucceeded && isKubelets(disruptionOf(pod)) {
		return corev1.PodFailed
	}
	return pod.Status.Phase
}

func disruptionOf(pod *corev1.Pod) *corev1.PodCondition {
	for i := range pod.Status.Conditions {
		if c := &pod.Status.Conditions[i]; c.Type == corev1.DisruptionTarget && c.Status == corev1.ConditionTrue {
			return c
		}
	}
	return nil
}

func isKubelets(mark *corev1.PodCondition) bool {
	return mark != nil && mark.Reason == corev1.PodReasonTerminationByKubelet
}

// hasRun reports whether any container shows a trace of having started.
func hasRun(pod *corev1.Pod) bool {
	return slices.ContainsFunc(containerStatuses(pod), func(c corev1.ContainerStatus) bool {
		ended := c.State.Terminated
		return c.ContainerID != "" || c.State.Running != nil || c.LastTerminationState.Terminated != nil || (ended != nil && !ended.StartedAt.IsZero())
	})
}

func containerStatuses(pod *corev1.Pod) []corev1.ContainerStatus {
	if len(pod.Status.InitContainerStatuses) == 0 {
		return pod.Status.ContainerStatuses
	}
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}
