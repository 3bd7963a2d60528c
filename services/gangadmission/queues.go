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
)

func (s shell) ensureBuiltInQueues() {
	for name, spec := range map[string]scheduling.QueueSpec{
		events.RootQueue:        {Weight: 1, Reclaimable: new(false)},
		scheduling.DefaultQueue: {Weight: 1, Reclaimable: new(true), Parent: events.RootQueue},
	} {
		if queue := s.State.Queues[name]; queue != nil && queue.Queue != nil {
			continue
		}
		s.Actions.Want(actions.Action{Key: actions.Key{Verb: "create-queue", Object: types.UID(name)}, Run: func(ctx context.Context) error {
			queue := &scheduling.Queue{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}
			_, err := s.Kube.Volcano.Queues().Create(ctx, queue, metav1.CreateOptions{})
			return kube.IgnoreExists(err)
		}})
	}
}

func queueStatusKey(queue *cluster.Queue) actions.Key {
	return actions.Key{Verb: "queue-status", Object: types.UID(queue.Name)}
}

func (s shell) syncQueueStatus(queue *cluster.Queue) {
	key := queueStatusKey(queue)
	old, allocated, groups := queue.Status, queue.Total.Used, maps.Clone(queue.Groups)
	if old.State != "" && slices.Equal(old.Allocated, allocated) && maps.Equal(old.Groups, groups) {
		s.Actions.Cancel(key)
		return
	}
	s.Actions.Want(actions.Action{Key: key, Delay: detailDelay, Run: func(ctx context.Context) error {
		var patch []kube.PatchOp
		if old.State == "" { // a state that is set belongs to whoever opens and closes the queue
			patch = append(patch, kube.Add("/status", scheduling.QueueStatus{State: scheduling.QueueStateOpen}))
		}
		patch = append(patch,
			kube.Add("/status/allocated", allocated.List()),
			kube.Add("/status/pending", groups[scheduling.PodGroupPending]),
			kube.Add("/status/inqueue", groups[scheduling.PodGroupInqueue]),
			kube.Add("/status/running", groups[scheduling.PodGroupRunning]),
			kube.Add("/status/unknown", groups[scheduling.PodGroupUnknown]),
			kube.Add("/status/completed", groups[scheduling.PodGroupCompleted]))
		_, err := s.Kube.Volcano.Queues().Patch(ctx, queue.Name, types.JSONPatchType, events.JSON(patch), metav1.PatchOptions{}, "status")
		return kube.IgnoreGone(err)
	}})
}
