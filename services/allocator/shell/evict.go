package shell

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/notices"
	"github.com/muster-scheduler/muster/shared/reason"
)

// secondThoughts lets the next rounds, and facts on their way, show that a victim is not needed after all.
const secondThoughts = 100 * time.Millisecond

// eviction is one gang's victims being evicted.
type eviction struct {
	shell
	taker   events.Object
	victims []events.Victim
	// doomed are the pods that still run, and untried those that have yet to pass a dry run.
	doomed, untried sweep
	// intact are the pods whose gang has lost none yet.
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
		e.doomed.pods = append(e.doomed.pods, running...)
		if !victim.Whole || len(running) == len(victim.Pods) {
			for _, pod := range running {
				e.intact.Add(pod.UID)
			}
		}
		if victim.Grounds == events.Released && len(running) == len(victim.Pods) {
			e.unbound = unboundPods(gang)
		}
	}
	if len(e.doomed.pods) == 0 {
		s.Actions.Cancel(key)
		delete(s.evicting, gang.Key)
		return
	}
	if s.isAnySpared(s.evicting[gang.Key], e.doomed.pods) {
		s.Actions.Cancel(key) // the check of the earlier plan may be under way still
	}
	e.untried, s.evicting[gang.Key] = e.doomed, e.doomed.pods
	s.Actions.Want(actions.Action{Key: key, Namespace: gang.Key.Namespace, NotBefore: time.Now().Add(secondThoughts), Run: e.run})
}

// isAnySpared reports whether a pod that still runs is among the old victims, and not the new.
func (s shell) isAnySpared(old, victims []events.Object) bool {
	doomed := sets.New(victims...)
	return slices.ContainsFunc(old, func(victim events.Object) bool {
		pod := s.State.Pods[victim.UID]
		return pod != nil && pod.Stage == cluster.Bound && !doomed.Has(victim)
	})
}

func (e *eviction) run(ctx context.Context) error {
	if !e.checked {
		// A gang that has lost a pod is lost whatever the check says. Any other is evicted only for a plan that is still complete.
		err := e.check(ctx)
		switch {
		case actions.IsCancelled(ctx):
			return nil
		case errors.As(err, &e.refusal):
			e.doomed.skip(e.intact)
		case err != nil:
			return err
		default:
			e.announce()
		}
		e.checked = true
	}
	if err := e.doomed.do(ctx, e.evictor()); err != nil && !errors.As(err, &e.refusal) {
		return err
	}
	if e.refusal == nil {
		return nil
	}
	return e.Report(ctx, &events.Refusal{Group: e.taker, Assignment: events.Assignment{Pod: e.refusal.pod}, Error: reason.Clip(e.refusal.Error(), reason.MaxBytes/2)})
}

// check confirms that the API server would allow every eviction, and then, since that may take long, that the room is still wanted.
func (e *eviction) check(ctx context.Context) error {
	if err := e.untried.do(ctx, e.evictor(metav1.DryRunAll)); err != nil {
		return err
	}
	err := e.confirmGroup(ctx, e.taker, anyMinimum)
	if err == nil {
		err = e.confirmUnbound(ctx, e.unbound)
	}
	if errors.Is(err, kube.ErrOvertaken) {
		return &refusedError{e.doomed.pods[0].UID, err}
	}
	return err
}

func (e *eviction) announce() {
	for _, victim := range e.victims {
		e.notices.Post(notices.Warning(notices.PodGroup, victim.Group, string(victim.Grounds), reason.Eviction(victim.Grounds, e.taker.Key().String())).Now())
	}
}

func (e *eviction) evictor(dryRun ...string) func(context.Context, events.Object) error {
	return func(ctx context.Context, pod events.Object) error {
		options := kube.DeleteOnly(pod.UID)
		options.DryRun = dryRun
		// The client would wait out a budget that its controller has not seen yet.
		err := kube.IgnoreGone(e.Kube.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").
			Body(&policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}, DeleteOptions: &options}).
			MaxRetries(0).Do(ctx).Error())
		if apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause) || (kube.IsRefusal(err) && !kube.IsRace(err)) {
			return &refusedError{pod.UID, fmt.Errorf("evicting %s: %w", pod.Key(), err)}
		}
		return err
	}
}
