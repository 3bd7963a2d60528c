package shell

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
)

// Facts may lag, so these checks read the live objects before a write that cannot be undone.

const (
	// anyMinimum is for a check that does not depend on the group's size.
	anyMinimum = math.MaxInt
	// checkLifetime is how long after the check a gang's first bind may begin.
	checkLifetime = 2 * time.Second
	// fewPods are read one by one, which costs less than a list of their namespace.
	fewPods = 32
)

var errGroupChanged = fmt.Errorf("%w: the PodGroup was deleted or changed", kube.ErrOvertaken)

// confirmGroup sees that a PodGroup is still there, and asks for no more members than the decision knew of.
func (s shell) confirmGroup(ctx context.Context, group events.Object, minMember int) error {
	live, err := s.Kube.ReadGroup(ctx, group)
	if err != nil {
		return fmt.Errorf("confirming the PodGroup: %w", err)
	}
	if live == nil || live.Spec.MinMember > float64(minMember) {
		return errGroupChanged
	}
	return nil
}

// groupCheck confirms a PodGroup once for all the binds of a placement.
type groupCheck struct {
	shell
	placement *events.Placement
	// again shares one repeat among the members that start together.
	again singleflight.Group

	mu sync.Mutex
	// passedAt is when it last passed. It is never repeated once a bind has begun.
	passedAt time.Time
	begun    bool
}

func (c *groupCheck) confirm(ctx context.Context) error {
	return c.repeats.race(ctx, func(ctx context.Context) error { return c.confirmGroup(ctx, c.placement.Group, c.placement.MinMember) })
}

// run goes ahead of the binds, so that they take no slots while it is under way. It leaves a changed group, or a refusal, for them to report.
func (c *groupCheck) run(ctx context.Context) error {
	if err := c.confirm(ctx); kube.IsRefusal(err) {
		return nil
	} else if err != nil {
		return kube.IgnoreOvertaken(err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.passedAt = time.Now()
	return nil
}

// begin checks again if the binds have had to wait for others.
func (c *groupCheck) begin(ctx context.Context) error {
	c.mu.Lock()
	valid := c.begun || time.Since(c.passedAt) < checkLifetime
	c.begun = valid
	c.mu.Unlock()
	if valid {
		return nil
	}
	_, err, _ := c.again.Do("", func() (any, error) { return nil, c.confirm(ctx) })
	c.mu.Lock()
	defer c.mu.Unlock()
	c.begun = c.begun || err == nil
	return err
}

func unboundPods(gang *cluster.Gang) (unbound []events.Object) {
	for _, pod := range gang.Pods {
		if pod.Node == "" {
			unbound = append(unbound, pod.Object)
		}
	}
	return unbound
}

// confirmUnbound sees that a gang has not become whole.
func (s shell) confirmUnbound(ctx context.Context, members []events.Object) error {
	if len(members) > fewPods {
		list, err := s.Kube.Metadata.Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace(members[0].Namespace).
			List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName="})
		if err != nil {
			return err
		}
		var unbound cluster.Set[types.UID]
		for i := range list.Items {
			unbound.Add(list.Items[i].UID)
		}
		// The others have gone, or are bound.
		members = slices.DeleteFunc(slices.Clone(members), func(pod events.Object) bool { return unbound.Has(pod.UID) })
	}
	return actions.Each(ctx, members, func(ctx context.Context, pod events.Object) error {
		live, err := s.Kube.CoreV1().Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
		if err == nil && live.Spec.NodeName != "" {
			return fmt.Errorf("%w: a member has been bound", kube.ErrOvertaken)
		}
		return kube.IgnoreGone(err)
	})
}
