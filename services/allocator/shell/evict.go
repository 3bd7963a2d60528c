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
	"github.com/muster-scheduler/muster/services/allocator/writes"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/notices"
	"github.com/muster-scheduler/muster/shared/reason"
)

// eviction is one preemptor's victims being evicted.
type eviction struct {
	writes.Eviction
	client *client
	// running are the pods that have yet to be evicted, and untried those that have yet to pass a dry run.
	running, untried sweep
	checked          bool
	refusal          *refusedError
}

func (s shell) syncEvictions(gang *cluster.Gang) {
	key, wanted := actions.Key{Verb: "evict", Object: types.UID(gang.Key.String())}, writes.EvictionFor(s.state, gang)
	if len(wanted.Pods) == 0 {
		s.actions.Cancel(key)
		delete(s.evicting, gang.Key)
		return
	}
	if s.isAnyReprieved(s.evicting[gang.Key], wanted.Pods) {
		s.actions.Cancel(key) // the earlier plan may still be in its check, and must not go on to evict
	}
	s.evicting[gang.Key] = wanted.Pods
	e := &eviction{Eviction: wanted, client: s.client, running: wanted.Pods, untried: wanted.Pods}
	s.actions.Want(actions.Action{Key: key, Namespace: gang.Key.Namespace, NotBefore: s.unrest.evictAt(time.Now()), Run: e.run})
}

// isAnyReprieved reports whether a pod that still runs is among the old victims, and not the new.
func (s shell) isAnyReprieved(old, victims []events.Object) bool {
	doomed := sets.New(victims...)
	return slices.ContainsFunc(old, func(victim events.Object) bool {
		pod := s.state.Pods[victim.UID]
		return pod != nil && pod.Stage == cluster.Bound && !doomed.Has(victim)
	})
}

func (e *eviction) run(ctx context.Context) error {
	if !e.checked {
		switch err := e.check(ctx); {
		case actions.IsCancelled(ctx):
			return nil
		case errors.As(err, &e.refusal):
			e.running = e.Regardless
		case err != nil:
			return err
		default:
			for _, victim := range e.Victims {
				if victim.Group.UID != "" {
					e.client.notices.Post(notices.Warning(notices.PodGroup, victim.Group, string(victim.Grounds), reason.Eviction(victim, e.Group.Key().String())).Now())
				}
			}
		}
		e.checked = true
	}
	if err := e.running.do(ctx, e.evictor()); err != nil && !errors.As(err, &e.refusal) {
		return err
	}
	if e.refusal == nil {
		return nil
	}
	return e.client.report(ctx, &events.Refusal{Group: e.Group, Assignment: events.Assignment{Pod: e.refusal.pod}, Error: reason.Clip(e.refusal.Error(), reason.MaxBytes/2)})
}

// check asks whether the API server would allow every eviction. That may take long, so the precondition comes last.
func (e *eviction) check(ctx context.Context) error {
	if err := e.untried.do(ctx, e.evictor(metav1.DryRunAll)); err != nil {
		return err
	}
	err := e.client.confirm(ctx, e.Precondition)
	if errors.Is(err, kube.ErrOvertaken) {
		return &refusedError{e.Pods[0].UID, err}
	} else if err != nil {
		return err
	}
	return actions.Each(ctx, e.Pods, e.confirmFault)
}

// confirmFault keeps a watcher that has stalled from costing a pod whose node has recovered.
func (e *eviction) confirmFault(ctx context.Context, pod events.Object) error {
	replacement, replaced := e.Replacements[pod.UID]
	if !replaced {
		return nil
	}
	livePod, err := e.client.kube.CoreV1().Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
	if err != nil {
		return kube.IgnoreGone(err)
	}
	liveNode, err := e.client.kube.CoreV1().Nodes().Get(ctx, replacement.Node, metav1.GetOptions{})
	if err != nil {
		return kube.IgnoreGone(err)
	}
	nodeFact, _ := e.client.observe(liveNode).(*events.Node)
	podFact, _ := e.client.observe(livePod).(*events.Pod)
	if nodeFact == nil || podFact == nil || !replacement.Stands(nodeFact, podFact) {
		return &refusedError{pod.UID, fmt.Errorf("%w: node %s has recovered", kube.ErrOvertaken, replacement.Node)}
	}
	return nil
}

func (e *eviction) evictor(dryRun ...string) func(context.Context, events.Object) error {
	return func(ctx context.Context, pod events.Object) error {
		options := kube.DeleteOnly(pod.UID)
		if options.DryRun = dryRun; e.Replacements[pod.UID].AtOnce {
			options.GracePeriodSeconds = new(int64(0))
		}
		// With retries on, client-go would sleep for as long as a PodDisruptionBudget's controller has not caught up with it.
		err := kube.IgnoreGone(e.client.kube.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").
			Body(&policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}, DeleteOptions: &options}).
			MaxRetries(0).Do(ctx).Error())
		if apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause) || (kube.IsRefusal(err) && !kube.IsRace(err)) {
			return &refusedError{pod.UID, fmt.Errorf("evicting %s: %w", pod.Key(), err)}
		}
		return err
	}
}
