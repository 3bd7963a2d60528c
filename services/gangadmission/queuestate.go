package gangadmission

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	bus "volcano.sh/apis/pkg/apis/bus/v1alpha1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
)

// closedState is Closing while any PodGroup remains.
func closedState(queue *cluster.Queue) scheduling.QueueState {
	if len(queue.Groups) > 0 {
		return scheduling.QueueStateClosing
	}
	return scheduling.QueueStateClosed
}

func parentIsClosed(queue *cluster.Queue) bool { return queue.Up != nil && !queue.Up.Open() }

// syncQueueState makes a queue follow its parent, and ends Closing. Each step is one write, whose fact brings the next.
func (s shell) syncQueueState(queue *cluster.Queue) {
	key := queueKey("queue-state", queue)
	if queue.Queue == nil {
		s.Actions.Cancel(key)
		return
	}
	object, from, to := queue.Object, queue.Status.State, queue.Status.State
	mark := queue.ClosedByParent
	switch {
	case queue.Open() && mark != parentIsClosed(queue):
		mark = !mark
	case mark && !parentIsClosed(queue):
		to = scheduling.QueueStateOpen
	case (queue.Open() && mark) || from == scheduling.QueueStateClosing:
		to = closedState(queue)
	}
	switch {
	case mark != queue.ClosedByParent:
		s.Actions.Want(actions.Action{Key: key, Run: func(ctx context.Context) error { return s.markClosedByParent(ctx, object, mark) }})
	case to != from:
		s.Actions.Want(actions.Action{Key: key, Run: func(ctx context.Context) error { return s.changeState(ctx, object, from, to) }})
	default:
		s.Actions.Cancel(key)
	}
}

// queueResource is Volcano's resource. Its CRD admits values that its Go type refuses, so no reply is decoded into that.
var queueResource = scheduling.SchemeGroupVersion.WithResource("queues")

// changeState leaves a queue alone that is no longer in the state that was seen.
func (s shell) changeState(ctx context.Context, queue events.Object, from, to scheduling.QueueState) error {
	live, err := s.Kube.Dynamic.Resource(queueResource).Get(ctx, queue.Name, metav1.GetOptions{})
	if err != nil {
		return kube.IgnoreGone(err)
	}
	if state, _, _ := unstructured.NestedString(live.Object, "status", "state"); live.GetUID() != queue.UID || state != string(from) {
		return nil
	}
	return s.setState(ctx, live, to)
}

func (s shell) setState(ctx context.Context, live metav1.Object, to scheduling.QueueState) error {
	// The CRDs of Volcano up to v1.11.0 require status.allocated. An empty one leaves any that exists as it is.
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"status":{"state":%q,"allocated":{}}}`, live.GetResourceVersion(), to)
	return s.patchQueue(ctx, live.GetName(), types.MergePatchType, patch, "status")
}

func (s shell) patchQueue(ctx context.Context, name string, kind types.PatchType, patch []byte, subresources ...string) error {
	_, err := s.Kube.Metadata.Resource(queueResource).Patch(ctx, name, kind, patch, metav1.PatchOptions{}, subresources...)
	return kube.IgnoreGone(err)
}

func (s shell) markClosedByParent(ctx context.Context, queue events.Object, mark bool) error {
	patch := metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{UID: queue.UID, Annotations: map[string]string{events.ClosedByParentAnnotation: strconv.FormatBool(mark)}}}
	return s.patchQueue(ctx, queue.Name, types.MergePatchType, events.JSON(patch))
}

func isCommand(edit cluster.Edit) bool {
	_, is := edit.Either().(*events.Command)
	return is
}

// syncCommands carries out the commands for each queue, in the order in which they were given.
func (s shell) syncCommands() {
	byQueue := map[string][]*events.Command{}
	for command := range cluster.All[*events.Command](s.State) {
		if command.Target.Kind == "Queue" {
			byQueue[command.Target.Name] = append(byQueue[command.Target.Name], command)
		}
	}
	for name, commands := range byQueue {
		slices.SortFunc(commands, (*events.Command).Compare)
		closed := scheduling.QueueStateClosing
		if queue := s.State.Queues[name]; queue != nil {
			closed = closedState(queue)
		}
		key := actions.Key{Verb: "queue-commands", Object: types.UID(name)}
		s.Actions.Want(actions.Action{Key: key, Namespace: commands[0].Namespace, Run: func(ctx context.Context) error {
			for ; len(commands) > 0; commands = commands[1:] {
				if err := s.carryOut(ctx, commands[0], closed); err != nil {
					return err
				}
			}
			return nil
		}})
	}
}

// carryOut deletes the command last, so that a crash repeats it and does not lose it.
func (s shell) carryOut(ctx context.Context, command *events.Command, closed scheduling.QueueState) error {
	client := s.Kube.Bus.Commands(command.Namespace)
	if live, err := client.Get(ctx, command.Name, metav1.GetOptions{}); err != nil || live.UID != command.UID {
		return kube.IgnoreGone(err)
	}
	queue, err := s.Kube.Metadata.Resource(queueResource).Get(ctx, command.Target.Name, metav1.GetOptions{})
	if err == nil {
		err = s.obey(ctx, bus.Action(command.Action), queue, closed)
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	return kube.IgnoreGone(client.Delete(ctx, command.Name, kube.DeleteOnly(command.UID)))
}

func (s shell) obey(ctx context.Context, action bus.Action, queue *metav1.PartialObjectMetadata, closed scheduling.QueueState) error {
	object := events.Object{UID: queue.UID, Name: queue.Name}
	refuse := func(why string) error {
		s.notices.Post(queueWarning(object, "CommandRefused", why).Now())
		return nil
	}
	switch {
	case action == bus.SyncQueueAction:
		return nil
	case action != bus.OpenQueueAction && action != bus.CloseQueueAction:
		return refuse(fmt.Sprintf("%q is no action for a queue.", action))
	case action == bus.CloseQueueAction && queue.Name == events.RootQueue:
		return refuse("The root queue cannot be closed.")
	case action == bus.OpenQueueAction:
		// Under a closed parent it closes again at once, and opens when the parent does.
		return s.setState(ctx, queue, scheduling.QueueStateOpen)
	}
	if err := s.setState(ctx, queue, closed); err != nil || queue.Annotations[events.ClosedByParentAnnotation] != "true" {
		return err
	}
	return s.markClosedByParent(ctx, object, false) // it now stays closed when its parent opens
}
