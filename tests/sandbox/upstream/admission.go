package upstream

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/kubelet/lifecycle"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// CheckFit is the real kubelet's last check of a new pod: room, ports, node affinity and NoExecute taints.
// It gives no reason for a pod that fits.
func CheckFit(ctx context.Context, node *corev1.Node, pod *corev1.Pod, others []*corev1.Pod) (reason, message string) {
	handler := lifecycle.NewPredicateAdmitHandler(
		func(context.Context, bool) (*corev1.Node, error) { return node, nil },
		noPreemption{},
		func(*framework.NodeInfo, *lifecycle.PodAdmitAttributes) error { return nil })
	result := handler.Admit(ctx, &lifecycle.PodAdmitAttributes{Pod: pod, OtherPods: others, Operation: lifecycle.AddOperation})
	return result.Reason, result.Message
}

// noPreemption makes no room, not even for a critical pod.
type noPreemption struct{}

func (noPreemption) HandleAdmissionFailure(_ context.Context, _ *corev1.Pod, reasons []lifecycle.PredicateFailureReason, _ lifecycle.Operation) ([]lifecycle.PredicateFailureReason, error) {
	return reasons, nil
}
