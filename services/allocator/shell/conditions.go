package shell

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	applycore "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/notices"
	"github.com/muster-scheduler/muster/shared/reason"
)

const (
	// reasonDelay keeps a reason that passes at once, such as a PodGroup that comes just after its pods, from being written.
	reasonDelay = 500 * time.Millisecond
	// The Events of a gang with more pods than largeGang go behind those of smaller ones.
	largeGang        = 64
	failedScheduling = "FailedScheduling"
)

// podWord is what a waiting pod is told.
type podWord struct {
	code, message string
	// node is where room is kept for it, if any is.
	node string
	// first is set if the pod has no PodScheduled condition yet.
	first bool
}

// whyWaiting returns nil for a pod with scheduling gates, whose condition belongs to the API server.
func (s shell) whyWaiting(pod *cluster.Pod) *events.Reason {
	switch {
	case pod.Stage == cluster.Waiting || (pod.Stage == cluster.Assigned && pod.Assignment.Preparing):
		return s.State.Why(pod.Gang)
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
		s.Actions.Cancel(key)
		s.notices.Withdraw(pod.UID, failedScheduling)
		return
	}
	word := podWord{code: reason.Code(why), message: reason.Message(why), node: pod.Nominee(), first: pod.Told == ""}
	notice := notices.Waiting(notices.Pod, pod.Object, failedScheduling, word.message)
	if notice.Rank = notices.Echo; len(pod.Gang.Pods) > largeGang {
		notice.Rank = notices.MassEcho
	}
	s.notices.Post(notice)
	if pod.Told == events.Digest(word.code, word.message, word.node) {
		s.Actions.Cancel(key)
		return
	}
	object := pod.Object
	s.Actions.Want(actions.Action{Key: key, Namespace: pod.Namespace, Delay: reasonDelay, Run: func(ctx context.Context) error {
		return s.tell(ctx, object, word)
	}})
}

// tell must not land after a bind, so its patch names the version of the pod that was seen unbound.
func (s shell) tell(ctx context.Context, pod events.Object, word podWord) error {
	pods := s.Kube.CoreV1().Pods(pod.Namespace)
	live, err := pods.Get(ctx, pod.Name, metav1.GetOptions{})
	if err != nil || live.UID != pod.UID || live.Spec.NodeName != "" {
		return kube.IgnoreGone(err)
	}
	condition := applycore.PodCondition().WithType(corev1.PodScheduled).WithStatus(corev1.ConditionFalse).WithReason(word.code).WithMessage(word.message)
	if word.first {
		condition.WithLastTransitionTime(metav1.Now())
	}
	patch := applycore.Pod(pod.Name, pod.Namespace).WithResourceVersion(live.ResourceVersion).
		WithStatus(applycore.PodStatus().WithConditions(condition).WithNominatedNodeName(word.node))
	_, err = pods.Patch(ctx, pod.Name, types.StrategicMergePatchType, events.JSON(patch), metav1.PatchOptions{}, "status")
	return kube.IgnoreGone(err)
}
