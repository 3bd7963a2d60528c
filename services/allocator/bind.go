package allocator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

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
	"github.com/muster-scheduler/muster/shared/reason"
)

// bindTries is how often a bind is refused before the member is placed elsewhere.
const bindTries = 3

var errGroupChanged = fmt.Errorf("%w: the PodGroup was deleted or changed", kube.ErrOvertaken)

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
		check := &groupCheck{shell: s, placement: gang.Placement, passed: gang.Tally[cluster.Bound] > 0}
		claims := map[types.UID][]events.Preparation{}
		for _, p := range gang.Placement.Claims {
			claims[p.Pod] = append(claims[p.Pod], p)
		}
		for _, pod := range byGang[gang] {
			b := &bind{groupCheck: check, pod: pod.Pod, assignment: pod.Assignment, claims: claims[pod.UID]}
			s.Actions.Want(actions.Action{Key: bindKey(pod), Run: b.run})
		}
	}
}

// groupCheck confirms, once before a gang's first bind, that its PodGroup is still the one that was placed.
type groupCheck struct {
	shell
	placement *events.Placement

	mu     sync.Mutex
	passed bool
}

func (c *groupCheck) confirm(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.passed {
		return nil
	}
	group := c.placement.Group
	live, err := c.Kube.Volcano.PodGroups(group.Namespace).Get(ctx, group.Name, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("confirming the PodGroup: %w", err)
	}
	if err != nil || live.UID != group.UID || live.DeletionTimestamp != nil || int(live.Spec.MinMember) > c.placement.MinMember {
		return errGroupChanged
	}
	c.passed = true
	return nil
}

// bind is one assignment being carried out. It ends with the pod bound or its claims written, or with a Refusal in the log.
type bind struct {
	*groupCheck
	pod        *events.Pod
	claims     []events.Preparation
	assignment events.Assignment
	refusals   int
}

func (b *bind) write(ctx context.Context) error {
	if err := b.confirm(ctx); err != nil {
		return err
	}
	if b.assignment.Preparing {
		return b.prepare(ctx)
	}
	if err := devices.Confirm(ctx, b.Kube, b.pod); err != nil {
		return err
	}
	return b.Kube.CoreV1().Pods(b.pod.Namespace).Bind(ctx, &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Name: b.pod.Name, UID: b.pod.UID},
		Target:     corev1.ObjectReference{Kind: "Node", Name: b.assignment.Node},
	}, metav1.CreateOptions{})
}

func (b *bind) prepare(ctx context.Context) error {
	for _, p := range b.claims {
		var err error
		if p.Device {
			err = devices.Prepare(ctx, b.Kube, b.pod.Object, p)
		} else {
			err = volumes.Prepare(ctx, b.Kube, p, b.placement.Stamp())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *bind) run(ctx context.Context) error {
	if refusal := b.refused.of(b.assignment); refusal != nil {
		return b.Report(ctx, refusal)
	}
	err := b.write(ctx)
	if b.assignment.Preparing && apierrors.IsConflict(err) {
		return err // the members that share a claim write to it in turn
	}
	if err == nil || !isRefusal(err) {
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

// isRefusal tells an answer about this bind from an API server that is busy or away, which is simply waited for.
func isRefusal(err error) bool {
	var status apierrors.APIStatus
	return errors.Is(err, kube.ErrOvertaken) || (errors.As(err, &status) && !apierrors.IsTooManyRequests(err) &&
		!apierrors.IsTimeout(err) && !apierrors.IsServerTimeout(err) && !apierrors.IsServiceUnavailable(err))
}
