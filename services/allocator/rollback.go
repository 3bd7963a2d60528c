package allocator

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
)

// syncRollback deletes the pods that a failed placement bound, and no others.
func (s shell) syncRollback(gang *cluster.Gang) {
	key := actions.Key{Verb: "roll-back", Object: types.UID(gang.Key.String())}
	plan := gang.Placement
	if !plan.RollingBack() || gang.Group == nil || gang.Started() {
		s.Actions.Cancel(key)
		return
	}
	var doomed []events.Object
	for _, member := range plan.Members {
		if pod := gang.Pods[member.Pod]; pod != nil && pod.Stage == cluster.Bound {
			doomed = append(doomed, pod.Object)
		}
	}
	unbound := unboundPods(gang)
	if len(doomed) > 0 {
		s.Actions.Want(actions.Action{Key: key, Run: func(ctx context.Context) error { return s.rollBack(ctx, plan, doomed, unbound) }})
	}
}

func unboundPods(gang *cluster.Gang) (unbound []events.Object) {
	for _, pod := range gang.Pods {
		if pod.Node == "" {
			unbound = append(unbound, pod.Object)
		}
	}
	return unbound
}

// confirmUnbound sees that a gang has not become whole: facts may lag, and a deletion cannot be undone.
func (s shell) confirmUnbound(ctx context.Context, pods []events.Object) error {
	for _, pod := range pods {
		live, err := s.Kube.CoreV1().Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
		if err == nil && live.Spec.NodeName != "" {
			err = fmt.Errorf("%w: a member has been bound", kube.ErrOvertaken)
		}
		if kube.IgnoreGone(err) != nil {
			return err
		}
	}
	return nil
}

func (s shell) rollBack(ctx context.Context, plan *events.Placement, doomed, unbound []events.Object) error {
	if err := s.confirmUnbound(ctx, unbound); err != nil {
		return err
	}
	group, err := s.Kube.Volcano.PodGroups(plan.Group.Namespace).Get(ctx, plan.Group.Name, metav1.GetOptions{})
	if err != nil || group.UID != plan.Group.UID {
		return kube.IgnoreGone(err)
	}
	if err := s.deletePods(ctx, doomed); err != nil {
		return err
	}
	return s.Kube.Post(ctx, kube.Notice{
		Kind: scheduling.SchemeGroupVersion.WithKind("PodGroup"), Object: plan.Group, Type: corev1.EventTypeWarning, Reason: "RolledBack",
		Message: "The gang could not be bound whole, so the pods that had been bound were deleted: " + plan.Trouble.Error,
	})
}

func (s shell) deletePods(ctx context.Context, pods []events.Object) error {
	for _, pod := range pods {
		if err := s.Kube.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, kube.DeleteOnly(pod.UID)); kube.IgnoreGone(err) != nil {
			return err
		}
	}
	return nil
}
