package shell

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/writes"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
)

const (
	// checkLifetime is how long after the check a gang's first bind may begin.
	checkLifetime = 2 * time.Second
	// Up to fewPods are read one by one, which costs less than a list of their namespace.
	fewPods = 32
)

// gangCheck confirms one precondition for all the binds of a placement.
type gangCheck struct {
	client       *client
	precondition writes.Precondition
	// again lets the members that start together share one repeat of the check.
	again singleflight.Group

	// passedAt is when run passed. The binds read it only after run has ended.
	passedAt time.Time
	// begun is set once any bind has, and the check is then never repeated.
	begun atomic.Bool
}

func (c *gangCheck) confirm(ctx context.Context) error {
	return c.client.repeats.race(ctx, func(ctx context.Context) error { return c.client.confirm(ctx, c.precondition) })
}

// run goes ahead of the binds, so that they take no slots in the queue while it is under way.
// If the PodGroup has changed or cannot be read, the binds find that out again and report it.
func (c *gangCheck) run(ctx context.Context) error {
	if err := c.confirm(ctx); kube.IsRefusal(err) {
		return nil
	} else if err != nil {
		return kube.IgnoreOvertaken(err)
	}
	c.passedAt = time.Now()
	return nil
}

// begin comes before each bind. It repeats the check if no bind has begun and the last pass is too old.
func (c *gangCheck) begin(ctx context.Context) (err error) {
	if !c.begun.Load() && time.Since(c.passedAt) >= checkLifetime {
		_, err, _ = c.again.Do("", func() (any, error) { return nil, c.confirm(ctx) })
	}
	c.begun.CompareAndSwap(false, err == nil)
	return err
}

// confirm reads the live objects, and returns kube.ErrOvertaken if a precondition no longer holds.
func (c *client) confirm(ctx context.Context, p writes.Precondition) error {
	if err := c.kube.ConfirmGroup(ctx, p.Group, p.MaxMinMember); err != nil {
		return err
	}
	if len(p.Unbound) > fewPods {
		list, err := c.kube.Metadata.Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace(p.Unbound[0].Namespace).
			List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName="})
		if err != nil {
			return err
		}
		var unbound cluster.Set[types.UID]
		for i := range list.Items {
			unbound.Add(list.Items[i].UID)
		}
		// Those that the list lacks have gone or are bound, and only a read tells which.
		p.Unbound = slices.DeleteFunc(slices.Clone(p.Unbound), func(pod events.Object) bool { return unbound.Has(pod.UID) })
	}
	return actions.Each(ctx, p.Unbound, func(ctx context.Context, pod events.Object) error {
		live, err := c.kube.CoreV1().Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
		if err == nil && live.Spec.NodeName != "" {
			return fmt.Errorf("%w: a member has been bound", kube.ErrOvertaken)
		}
		return kube.IgnoreGone(err)
	})
}
