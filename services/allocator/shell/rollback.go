package shell

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/writes"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/notices"
)

func (s shell) syncRollback(gang *cluster.Gang) {
	key, rollback := actions.Key{Verb: "roll-back", Object: types.UID(gang.Key.String())}, writes.RollbackOf(gang)
	if len(rollback.Pods) == 0 {
		s.actions.Cancel(key)
		return
	}
	left := sweep(rollback.Pods)
	s.actions.Want(actions.Action{Key: key, Namespace: gang.Key.Namespace, Run: func(ctx context.Context) error {
		if err := s.client.confirm(ctx, rollback.Precondition); err != nil {
			return kube.IgnoreOvertaken(err)
		}
		if err := left.do(ctx, s.client.deletePod); err != nil {
			return err
		}
		s.client.notices.Post(notices.Warning(notices.PodGroup, rollback.Group, "RolledBack",
			"The gang could not be bound whole, so the pods that had been bound were deleted: "+rollback.Cause).Now())
		return nil
	}})
}

func (c *client) deletePod(ctx context.Context, pod events.Object) error {
	err := kube.IgnoreGone(c.kube.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, kube.DeleteOnly(pod.UID)))
	if kube.IsRefusal(err) {
		return &refusedError{pod.UID, err}
	}
	return err
}
