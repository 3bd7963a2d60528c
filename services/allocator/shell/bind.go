package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/devices"
	"github.com/muster-scheduler/muster/services/allocator/volumes"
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

// bindKey also serves the writes to a pod's claims, so that none of them overlaps its bind.
func bindKey(pod *cluster.Pod) actions.Key { return actions.Key{Verb: "bind", Object: pod.UID} }

// syncBinds queues the binds gang by gang, so that few gangs are partly bound at any moment.
func (s shell) syncBinds(assigned cluster.Set[*cluster.Pod]) {
	byGang := map[*cluster.Gang][]*cluster.Pod{}
	for pod := range assigned {
		switch pod.Stage {
		case cluster.Assigned:
			byGang[pod.Gang] = append(byGang[pod.Gang], pod)
		case cluster.Waiting:
			s.Actions.Cancel(bindKey(pod))
		default: // the bind of a pod that has gone runs on, and ends by itself
		}
	}
	priority := func(gang *cluster.Gang) int32 { return byGang[gang][0].Priority }
	for _, gang := range slices.SortedFunc(maps.Keys(byGang), func(a, b *cluster.Gang) int {
		return cmp.Or(cmp.Compare(priority(b), priority(a)), cluster.ByArrival(a, b))
	}) {
		check := &groupCheck{shell: s, placement: gang.Placement, begun: gang.Tally[cluster.Bound] > 0}
		checkKey := actions.Key{Verb: "confirm-podgroup", Object: gang.Placement.Group.UID, Part: string(byGang[gang][0].UID)}
		if !check.begun {
			s.Actions.Want(actions.Action{Key: checkKey, Namespace: gang.Key.Namespace, Run: check.run})
		}
		claims := map[types.UID][]events.Preparation{}
		for _, p := range gang.Placement.Claims {
			claims[p.Pod] = append(claims[p.Pod], p)
		}
		for _, pod := range byGang[gang] {
			b := &bind{groupCheck: check, pod: pod.Pod, assignment: pod.Assignment, claims: claims[pod.UID]}
			s.Actions.Want(actions.Action{Key: bindKey(pod), Namespace: pod.Namespace, After: checkKey, Run: b.run})
		}
	}
}

// bind is one assignment being carried out. It ends with the pod bound or its claims written, or with a Refusal in the log.
type bind struct {
	*groupCheck
	pod        *events.Pod
	claims     []events.Preparation
	assignment events.Assignment
	refusals   int
	// failingSince is when it first failed, in any way.
	failingSince time.Time
}

func (b *bind) write(ctx context.Context) error {
	if err := b.begin(ctx); err != nil {
		return err
	}
	if b.assignment.Preparing {
		return b.prepare(ctx)
	}
	if err := devices.Confirm(ctx, b.Kube, b.pod); err != nil {
		return err
	}
	// A pod can be bound only once, so the slower of two copies is refused.
	return b.repeats.race(ctx, func(ctx context.Context) error {
		return b.Kube.CoreV1().Pods(b.pod.Namespace).Bind(ctx, &corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{Name: b.pod.Name, UID: b.pod.UID},
			Target:     corev1.ObjectReference{Kind: "Node", Name: b.assignment.Node},
		}, metav1.CreateOptions{})
	})
}

func (b *bind) prepare(ctx context.Context) error {
	return actions.Each(ctx, b.claims, func(ctx context.Context, p events.Preparation) error {
		if p.Device {
			return devices.Prepare(ctx, b.Kube, b.pod.Object, p)
		}
		return volumes.Prepare(ctx, b.Kube, p, b.placement.Stamp())
	})
}

func (b *bind) run(ctx context.Context) error {
	if refusal := b.refused.of(b.assignment); refusal != nil {
		return b.Report(ctx, refusal)
	}
	err := b.write(ctx)
	if b.assignment.Preparing && apierrors.IsConflict(err) {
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
	live, getErr := b.Kube.CoreV1().Pods(b.pod.Namespace).Get(ctx, b.pod.Name, metav1.GetOptions{})
	gone := apierrors.IsNotFound(getErr) || (getErr == nil && live.UID != b.pod.UID)
	switch {
	case gone:
	case getErr != nil:
		return getErr
	case live.Spec.NodeName != "":
		if live.Spec.NodeName == b.assignment.Node {
			b.announce()
		}
		return nil
	case live.DeletionTimestamp == nil:
		if b.refusals++; b.refusals < bindTries {
			return err
		}
	}
	refusal := &events.Refusal{Group: b.placement.Group, Assignment: b.assignment, Error: reason.Clip(err.Error(), reason.MaxBytes/2)}
	if !gone && live.DeletionTimestamp == nil {
		b.refused.add(refusal)
	}
	return b.Report(ctx, refusal)
}

func (b *bind) isRefusal(err error) bool {
	return errors.Is(err, kube.ErrOvertaken) || kube.IsRefusal(err) || (apierrors.IsInternalError(err) && time.Since(b.failingSince) > longestStall)
}

// announce uses the words of kube-scheduler and Volcano, from which some tools read the node.
func (b *bind) announce() {
	if !b.assignment.Preparing {
		b.notices.Post(notices.Notice{
			Kind: notices.Pod, Object: b.pod.Object, Type: corev1.EventTypeNormal, Reason: "Scheduled", Rank: notices.Routine,
			Message: fmt.Sprintf("Successfully assigned %s to %s", b.pod.Key(), b.assignment.Node),
		}.Now())
	}
}
