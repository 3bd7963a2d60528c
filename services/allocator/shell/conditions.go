package shell

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	applycore "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/demand"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/notices"
)

const (
	// reasonDelay keeps a short-lived reason from being written, as when a PodGroup comes just after its pods.
	reasonDelay = 500 * time.Millisecond
	// The Events of a gang with more pods than largeGang go behind those of smaller ones.
	largeGang        = 64
	failedScheduling = "FailedScheduling"
)

// waitStatus is what is written to the status of a pod that waits.
type waitStatus struct {
	demand.Status
	// first is set if the pod has no PodScheduled condition yet.
	first bool
}

// whyWaiting returns nil for a pod with scheduling gates, whose condition belongs to the API server.
func (s shell) whyWaiting(pod *cluster.Pod) *events.Reason {
	switch {
	case pod.Stage == cluster.Waiting || (pod.Stage == cluster.Assigned && pod.Assignment.Preparing):
		return s.state.Why(pod.Gang)
	case pod.Stage == cluster.Blocked && !pod.Gated:
		return &events.Reason{Cause: events.Unsupported, Name: pod.Needs.Unsupported, Detail: "The pod"}
	}
	return nil
}

// syncCondition tells a waiting pod why it waits, and where room is kept for it, if any is.
func (s shell) syncCondition(pod *cluster.Pod) {
	key := actions.Key{Verb: "explain", Object: pod.UID}
	why := s.whyWaiting(pod)
	if why == nil {
		s.actions.Cancel(key)
		s.client.notices.Withdraw(pod.UID, failedScheduling)
		return
	}
	wanted, known := s.demand.StatusOf(pod, why)
	if !known {
		return
	}
	status := waitStatus{Status: wanted, first: pod.Told == ""}
	notice := notices.Waiting(notices.Pod, pod.Object, failedScheduling, status.Message)
	if notice.Rank = notices.Echo; len(pod.Gang.Pods) > largeGang {
		notice.Rank = notices.MassEcho
	}
	s.client.notices.Post(notice)
	if pod.Told == events.Digest(status.Code, status.Message, status.Node) {
		s.actions.Cancel(key)
		return
	}
	object := pod.Object
	s.actions.Want(actions.Action{Key: key, Namespace: pod.Namespace, Delay: reasonDelay, Run: func(ctx context.Context) error {
		return s.client.tell(ctx, object, status)
	}})
}

// tell must not land after a bind, so its patch names the version of the pod that was seen unbound.
func (c *client) tell(ctx context.Context, pod events.Object, status waitStatus) error {
	pods := c.kube.CoreV1().Pods(pod.Namespace)
	live, err := pods.Get(ctx, pod.Name, metav1.GetOptions{})
	if err != nil || live.UID != pod.UID || live.Spec.NodeName != "" {
		return kube.IgnoreGone(err)
	}
	condition := applycore.PodCondition().WithType(corev1.PodScheduled).WithStatus(corev1.ConditionFalse).WithReason(status.Code).WithMessage(status.Message)
	if status.first {
		condition.WithLastTransitionTime(metav1.Now())
	}
	patch := applycore.Pod(pod.Name, pod.Namespace).WithResourceVersion(live.ResourceVersion).
		WithStatus(applycore.PodStatus().WithConditions(condition).WithNominatedNodeName(status.Node))
	_, err = pods.Patch(ctx, pod.Name, types.StrategicMergePatchType, events.JSON(patch), metav1.PatchOptions{}, "status")
	return kube.IgnoreGone(err)
}
