package allocator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/reason"
)

const (
	parallelEvictions = 16
	// secondThoughts lets the next rounds, and facts on their way, show that a victim is not needed after all.
	secondThoughts = 100 * time.Millisecond
)

// eviction is one gang's victims being evicted.
type eviction struct {
	shell
	taker   events.Object
	victims []events.Victim
	// pods are those that still run. intact are those of them whose gang has lost none yet.
	pods   []events.Object
	intact cluster.Set[types.UID]
	// unbound are the members that a gang which is released lacks.
	unbound []events.Object

	checked bool
	refusal *refusedError
}

func (s shell) syncEvictions(gang *cluster.Gang) {
	key := actions.Key{Verb: "evict", Object: types.UID(gang.Key.String())}
	e := &eviction{shell: s}
	if gang.Placement != nil {
		e.taker, e.victims = gang.Placement.Group, gang.Placement.Victims
	}
	for _, victim := range e.victims {
		var running []events.Object
		for _, uid := range victim.Pods {
			if pod := s.State.Pods[uid]; pod != nil && pod.Stage == cluster.Bound {
				running = append(running, pod.Object)
			}
		}
		e.pods = append(e.pods, running...)
		if !victim.Whole || len(running) == len(victim.Pods) {
			for _, pod := range running {
				e.intact.Add(pod.UID)
			}
		}
		if victim.Grounds == events.Released && len(running) == len(victim.Pods) {
			e.unbound = unboundPods(gang)
		}
	}
	if len(e.pods) == 0 {
		s.Actions.Cancel(key)
		return
	}
	s.Actions.Want(actions.Action{Key: key, NotBefore: time.Now().Add(secondThoughts), Run: e.run})
}

func (e *eviction) run(ctx context.Context) error {
	if !e.checked {
		// A gang that has lost a pod is lost whatever the check says. Any other is evicted only for a plan that is still complete.
		err := e.check(ctx)
		if errors.As(err, &e.refusal) {
			e.pods, err = slices.DeleteFunc(e.pods, func(pod events.Object) bool { return e.intact.Has(pod.UID) }), nil
		} else if err == nil {
			err = e.announce(ctx)
		}
		if err != nil {
			return err
		}
		e.checked = true
	}
	if err := e.evict(ctx, e.pods, nil); err != nil && !errors.As(err, &e.refusal) {
		return err
	}
	if e.refusal == nil {
		return nil
	}
	return e.Report(ctx, &events.Refusal{Group: e.taker, Assignment: events.Assignment{Pod: e.refusal.pod}, Error: reason.Clip(e.refusal.Error(), reason.MaxBytes/2)})
}

// refusedError is an answer that trying again will not change.
type refusedError struct {
	pod   types.UID
	cause error
}

func (r *refusedError) Error() string { return r.cause.Error() }

// check confirms that the room is still wanted, and that the API server would allow every eviction.
func (e *eviction) check(ctx context.Context) error {
	live, err := e.Kube.Volcano.PodGroups(e.taker.Namespace).Get(ctx, e.taker.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || (err == nil && (live.UID != e.taker.UID || live.DeletionTimestamp != nil)) {
		err = errGroupChanged
	}
	if err == nil {
		err = e.confirmUnbound(ctx, e.unbound)
	}
	if errors.Is(err, kube.ErrOvertaken) {
		return &refusedError{e.pods[0].UID, err}
	} else if err != nil {
		return err
	}
	return e.evict(ctx, e.pods, []string{metav1.DryRunAll})
}

func (e *eviction) announce(ctx context.Context) error {
	var group errgroup.Group
	group.SetLimit(parallelEvictions)
	for _, victim := range e.victims {
		group.Go(func() error {
			err := e.Kube.Post(ctx, kube.Notice{
				Kind: scheduling.SchemeGroupVersion.WithKind("PodGroup"), Object: victim.Group, Type: corev1.EventTypeWarning,
				Reason: string(victim.Grounds), Message: reason.Eviction(victim.Grounds, e.taker.Key().String()),
			})
			if isRefusal(err) {
				return nil // a namespace that takes no Event is no reason to hold back
			}
			return err
		})
	}
	return group.Wait()
}

// evict tries every pod. It returns a refusal only if no other pod is left to try again.
func (e *eviction) evict(ctx context.Context, pods []events.Object, dryRun []string) error {
	var group errgroup.Group
	group.SetLimit(parallelEvictions)
	refusals := make([]error, len(pods))
	for i, pod := range pods {
		group.Go(func() error {
			options := kube.DeleteOnly(pod.UID)
			options.DryRun = dryRun
			// The client would wait out a budget that its controller has not seen yet.
			err := kube.IgnoreGone(e.Kube.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").
				Body(&policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}, DeleteOptions: &options}).
				MaxRetries(0).Do(ctx).Error())
			if apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause) || (isRefusal(err) && !apierrors.IsConflict(err)) {
				refusals[i], err = &refusedError{pod.UID, fmt.Errorf("evicting %s: %w", pod.Key(), err)}, nil
			}
			return err
		})
	}
	return cmp.Or(group.Wait(), cmp.Or(refusals...))
}
