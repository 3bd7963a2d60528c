package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/devices"
	"github.com/muster-scheduler/muster/services/allocator/volumes"
	"github.com/muster-scheduler/muster/services/allocator/writes"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/notices"
	"github.com/muster-scheduler/muster/shared/reason"
)

const (
	// bindTries is how often a bind is refused before the member is placed elsewhere.
	bindTries = 3
	// longestStall is how long a bind may meet internal errors before they count as refusals.
	longestStall = 2 * time.Minute
)

// bindKey also serves the other writes to a pod's claims, so that none of them overlaps its bind.
func bindKey(pod types.UID) actions.Key { return actions.Key{Verb: "bind", Object: pod} }

func (s shell) syncBinds(assigned cluster.Set[*cluster.Pod]) {
	binds, calledOff := writes.Binds(maps.Keys(assigned))
	for _, pod := range calledOff {
		s.actions.Cancel(bindKey(pod))
	}
	var check *gangCheck
	var checkKey actions.Key
	for _, wanted := range binds {
		if check == nil || check.precondition.Group != wanted.Group {
			check = &gangCheck{client: s.client, precondition: wanted.Precondition}
			checkKey = actions.Key{Verb: "confirm-podgroup", Object: wanted.Group.UID, Part: string(wanted.Pod.UID)}
			if check.begun.Store(wanted.Begun); !wanted.Begun {
				s.actions.Want(actions.Action{Key: checkKey, Namespace: wanted.Pod.Namespace, Run: check.run})
			}
		}
		b := &bind{Bind: wanted, client: s.client, check: check}
		s.actions.Want(actions.Action{Key: bindKey(b.Pod.UID), Namespace: b.Pod.Namespace, After: checkKey, Run: b.run})
	}
}

// bind is one assignment being carried out. It ends with the pod bound or its pre-bind done, or with a Refusal in the log.
type bind struct {
	writes.Bind
	client   *client
	check    *gangCheck
	refusals int
	// failingSince is when it first failed, in any way.
	failingSince time.Time
}

func (b *bind) write(ctx context.Context) error {
	if err := b.check.begin(ctx); err != nil {
		return err
	}
	if b.Assignment.Preparing {
		return actions.Each(ctx, b.Claims, b.preBind)
	}
	if err := devices.Confirm(ctx, b.client.kube, b.Pod); err != nil {
		return err
	}
	// A pod can be bound only once, so the slower of two copies is refused.
	return b.client.repeats.race(ctx, func(ctx context.Context) error {
		return b.client.kube.CoreV1().Pods(b.Pod.Namespace).Bind(ctx, &corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{Name: b.Pod.Name, UID: b.Pod.UID, Annotations: b.Charge.Annotations()},
			Target:     corev1.ObjectReference{Kind: "Node", Name: b.Assignment.Node},
		}, metav1.CreateOptions{})
	})
}

func (b *bind) preBind(ctx context.Context, claim events.Preparation) error {
	if claim.Device {
		return devices.PreBind(ctx, b.client.kube, b.Pod.Object, claim)
	}
	return volumes.PreBind(ctx, b.client.kube, claim, b.Stamp)
}

func (b *bind) run(ctx context.Context) error {
	if refusal := b.client.refused.of(b.Assignment); refusal != nil {
		return b.client.report(ctx, refusal)
	}
	err := b.write(ctx)
	if b.Assignment.Preparing && apierrors.IsConflict(err) {
		return err // another member that shares the claim came first
	}
	if err == nil {
		b.announce()
		return nil
	}
	b.failingSince = cmp.Or(b.failingSince, time.Now())
	if !b.isRefusal(err) {
		return err
	}
	// An earlier try may have landed after all. Room is given up only for a pod that is seen not to be bound.
	live, getErr := b.client.kube.CoreV1().Pods(b.Pod.Namespace).Get(ctx, b.Pod.Name, metav1.GetOptions{})
	gone := apierrors.IsNotFound(getErr) || (getErr == nil && live.UID != b.Pod.UID)
	switch {
	case gone:
	case getErr != nil:
		return getErr
	case live.Spec.NodeName != "":
		if live.Spec.NodeName == b.Assignment.Node {
			b.announce()
		}
		return nil
	case live.DeletionTimestamp == nil:
		if b.refusals++; b.refusals < bindTries {
			return err
		}
	}
	refusal := &events.Refusal{Group: b.Group, Assignment: b.Assignment, Error: reason.Clip(err.Error(), reason.MaxBytes/2)}
	if !gone && live.DeletionTimestamp == nil {
		b.client.refused.add(refusal)
	}
	return b.client.report(ctx, refusal)
}

func (b *bind) isRefusal(err error) bool {
	return errors.Is(err, kube.ErrOvertaken) || kube.IsRefusal(err) || (apierrors.IsInternalError(err) && time.Since(b.failingSince) > longestStall)
}

// announce uses the words of kube-scheduler and Volcano, from which some tools read the node.
func (b *bind) announce() {
	if !b.Assignment.Preparing {
		b.client.notices.Post(notices.Notice{
			Kind: notices.Pod, Object: b.Pod.Object, Type: corev1.EventTypeNormal, Reason: "Scheduled", Rank: notices.Routine,
			Message: fmt.Sprintf("Successfully assigned %s to %s", b.Pod.Key(), b.Assignment.Node),
		}.Now())
	}
}

// refusals are the binds that a shell has reported as refused. The core gives their room to others, so when the
// shell starts over, as after a checkpoint, it must report them again and not try them again.
type refusals struct {
	mu           sync.Mutex
	byAssignment map[events.Assignment]*events.Refusal
}

func (r *refusals) add(refusal *events.Refusal) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.byAssignment[refusal.Assignment] = refusal
}

func (r *refusals) of(assignment events.Assignment) *events.Refusal {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byAssignment[assignment]
}

// forget drops the refusals of pods that have gone, or no longer have the refused assignment.
func (r *refusals) forget(state *cluster.State) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.byAssignment, func(refused events.Assignment, _ *events.Refusal) bool {
		return state.Pods[refused.Pod] == nil || state.Pods[refused.Pod].Assignment != refused
	})
}
