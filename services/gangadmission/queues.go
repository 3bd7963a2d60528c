package gangadmission

import (
	"context"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/notices"
)

func (s shell) ensureBuiltInQueues() {
	for name, spec := range map[string]scheduling.QueueSpec{
		events.RootQueue:        {Weight: 1, Reclaimable: new(false)},
		scheduling.DefaultQueue: {Weight: 1, Reclaimable: new(true), Parent: events.RootQueue},
	} {
		if s.State.ExistingQueue(name) != nil {
			continue
		}
		s.Actions.Want(actions.Action{Key: actions.Key{Verb: "create-queue", Object: types.UID(name)}, Run: func(ctx context.Context) error {
			queue := &scheduling.Queue{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}
			_, err := s.Kube.Volcano.Queues().Create(ctx, queue, metav1.CreateOptions{})
			return kube.IgnoreExists(err)
		}})
	}
}

func (s shell) syncQueues(changes *cluster.Changes) {
	var queues cluster.Set[*cluster.Queue]
	for changed := range changes.Queues {
		if changed.Queue == nil {
			s.Actions.Cancel(queueKey("queue-status", changed))
		}
		for queue := range s.State.Lineage(changed.Name) {
			queues.Add(queue)
		}
	}
	for queue := range queues {
		s.syncQueueStatus(queue)
	}
	if changes.QueuePolicy {
		for _, queue := range s.State.Queues {
			queues.Add(queue)
		}
	}
	for queue := range queues {
		s.syncQueueState(queue)
	}
	if changes.QueueTree || slices.ContainsFunc(changes.Edits, isCommand) {
		s.syncCommands()
	}
}

func queueKey(verb string, queue *cluster.Queue) actions.Key {
	return actions.Key{Verb: verb, Object: types.UID(queue.Name)}
}

func (s shell) syncQueueStatus(queue *cluster.Queue) {
	key := queueKey("queue-status", queue)
	object, old, allocated, groups := queue.Object, queue.Status, queue.Total.Used, maps.Clone(queue.Groups)
	if old.State != "" && !queue.StatusUnreadable && slices.Equal(old.Allocated, allocated) && maps.Equal(old.Groups, groups) {
		s.Actions.Cancel(key)
		return
	}
	s.Actions.Want(actions.Action{Key: key, Delay: detailDelay, Run: func(ctx context.Context) error {
		if old.State == "" {
			if err := s.changeState(ctx, object, "", scheduling.QueueStateOpen); err != nil {
				return err
			}
		}
		patch := []kube.PatchOp{
			kube.Add("/status/allocated", allocated.List()),
			kube.Add("/status/pending", groups[scheduling.PodGroupPending]),
			kube.Add("/status/inqueue", groups[scheduling.PodGroupInqueue]),
			kube.Add("/status/running", groups[scheduling.PodGroupRunning]),
			kube.Add("/status/unknown", groups[scheduling.PodGroupUnknown]),
			kube.Add("/status/completed", groups[scheduling.PodGroupCompleted]),
		}
		return s.patchQueue(ctx, object.Name, types.JSONPatchType, events.JSON(patch), "status")
	}})
}

func queueWarning(queue events.Object, reason, message string) notices.Notice {
	return notices.Warning(queueKind, queue, reason, message)
}
