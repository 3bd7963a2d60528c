package kubelet

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
)

// Reasons that a real kubelet gives, and that [RefuseAnnotation] takes.
const (
	deviceFailure = "UnexpectedAdmissionError"
	misaligned    = "TopologyAffinityError"
	outOf         = "OutOf" // and the name of a resource
)

// FitCheck gives the reason why a pod does not fit a node beside the others, if there is one.
type FitCheck func(ctx context.Context, node *corev1.Node, pod *corev1.Pod, others []*corev1.Pod) (reason, message string)

func isRefusal(reason string) bool {
	return reason == deviceFailure || reason == misaligned || (strings.HasPrefix(reason, outOf) && reason != outOf)
}

// admit makes a real kubelet's checks of a new pod, in their order. It gives no reason for a pod that may start.
func (k *kubelet) admit(ctx context.Context, v visit) (reason, message string) {
	if reason, message = scriptedRefusal(v); reason != "" {
		return reason, message
	}
	others := k.admittedTo(v.node)
	if message = lackOfGPUs(v, others); message != "" {
		return deviceFailure, message
	}
	if reason, message = k.CheckFit(ctx, v.node, v.pod, others); reason == "" && v.state == ShuttingDown {
		return "NodeShutdown", "Pod was rejected as the node is shutting down."
	}
	return reason, message
}

// scriptedRefusal spares a pod that does not ask for what is wrong with its node.
func scriptedRefusal(v visit) (reason, message string) {
	lacking := gpu
	switch reason = v.script.refuse; reason {
	case "":
		return "", ""
	case deviceFailure:
		message = allocationFailure("no healthy devices present; cannot allocate unhealthy devices %s", gpu)
	case misaligned:
		message = "Resources cannot be allocated with Topology locality"
	default:
		lacking = corev1.ResourceName(strings.TrimPrefix(reason, outOf))
		capacity := count(lacking, v.node.Status.Allocatable[lacking])
		message = fmt.Sprintf("Node didn't have enough resource: %s, requested: %d, used: %d, capacity: %d", lacking, requested(v.pod, lacking), capacity, capacity)
	}
	if v.pod.Annotations[RefuseAnnotation] == "" && requested(v.pod, lacking) == 0 {
		return "", ""
	}
	return reason, message
}

// lackOfGPUs is the device manager's check. It comes first, so a pod that lost a race for GPUs is not told OutOf.
func lackOfGPUs(v visit, others []*corev1.Pod) string {
	healthy, hasPlugin := v.node.Status.Allocatable[gpu]
	if !hasPlugin {
		return ""
	}
	needed, free := requested(v.pod, gpu), healthy.Value()
	for _, other := range others {
		free -= requested(other, gpu)
	}
	if free = max(free, 0); needed <= free {
		return ""
	}
	return allocationFailure("requested number of devices unavailable for %s. Requested: %d, Available: %d", gpu, needed, free)
}

func allocationFailure(format string, args ...any) string {
	return "Allocate failed due to " + fmt.Sprintf(format, args...) + ", which is unexpected"
}

func requested(pod *corev1.Pod, name corev1.ResourceName) int64 {
	if name == corev1.ResourcePods {
		return 1
	}
	return count(name, resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})[name])
}

// count is in the units of a kubelet's messages.
func count(name corev1.ResourceName, amount resource.Quantity) int64 {
	if name == corev1.ResourceCPU {
		return amount.MilliValue()
	}
	return amount.Value()
}
