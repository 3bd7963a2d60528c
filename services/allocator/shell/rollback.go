package shell

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/notices"
)

// syncRollback deletes the pods that a failed placement bound, and no others.
func (s shell) syncRollback(gang *cluster.Gang) {
	key := actions.Key{Verb: "roll-back", Object: types.UID(gang.Key.String())}
	plan := gang.Placement
	if !plan.RollingBack() || gang.Group == nil || gang.Started() {
		s.Actions.Cancel(key)
		return
	}
	doomed := &sweep{}
	for _, member := range plan.Members {
		if pod := gang.Pods[member.Pod]; pod != nil && pod.Stage == cluster.Bound {
			doomed.pods = append(doomed.pods, pod.Object)
		}
	}
	if len(doomed.pods) == 0 {
		s.Actions.Cancel(key)
		return
	}
	unbound := unboundPods(gang)
	s.Actions.Want(actions.Action{Key: key, Namespace: gang.Key.Namespace, Run: func(ctx context.Context) error { return s.rollBack(ctx, plan, doomed, unbound) }})
}

func (s shell) rollBack(ctx context.Context, plan *events.Placement, doomed *sweep, unbound []events.Object) error {
	if err := s.confirmUnbound(ctx, unbound); err != nil {
		return err
	}
	if err := s.confirmGroup(ctx, plan.Group, anyMinimum); err != nil {
		return kube.IgnoreOvertaken(err)
	}
	if err := doomed.do(ctx, s.deletePod); err != nil {
		return err
	}
	s.notices.Post(notices.Warning(notices.PodGroup, plan.Group, "RolledBack",
		"The gang could not be bound whole, so the pods that had been bound were deleted: "+plan.Trouble.Error).Now())
	return nil
}

func (s shell) deletePod(ctx context.Context, pod events.Object) error {
	err := kube.IgnoreGone(s.Kube.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, kube.DeleteOnly(pod.UID)))
	if kube.IsRefusal(err) {
		return &refusedError{pod.UID, err}
	}
	return err
}
