package jobcontroller

import (
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/jobcontroller/blueprint"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/jobkind"
	"github.com/muster-scheduler/muster/shared/kube"
)

func (s *shell) syncChores(job *cluster.Job, pods *roster, a *agenda) {
	o := a.set(newPlan(s.State, job, pods, newTerms(s.State, s.defaults, job)))
	if !o.awaited {
		s.Actions.Cancel(actions.Key{Verb: verbRecheck, Object: job.UID})
	}
	switch {
	case o.due && o.awaited:
		s.wantChores(job.Object, a, 0)
	case o.due: // it only checks on objects that are likely to be right
		s.wantChores(job.Object, a, phaseDelay)
	}
}

func (s *shell) wantChores(job events.Object, a *agenda, delay time.Duration) {
	s.Actions.Want(actions.Action{Key: actions.Key{Verb: verbChores, Object: job.UID}, Namespace: job.Namespace, Delay: delay, Run: func(ctx context.Context) error {
		taken, o := a.take()
		if o.awaited {
			defer s.wantRecheck(job, a)
		}
		if taken == nil {
			return nil
		}
		var done sync.Map
		err := s.carryOut(ctx, taken, &done)
		a.putBack(taken, &done)
		return s.report(ctx, taken, err)
	}})
}

// wantRecheck repeats the chores whose facts have not come by then.
func (s *shell) wantRecheck(job events.Object, a *agenda) {
	s.Actions.Want(actions.Action{Key: actions.Key{Verb: verbRecheck, Object: job.UID}, Namespace: job.Namespace, Delay: patience, Run: func(context.Context) error {
		s.wantChores(job, a, 0)
		return nil
	}})
}

// carryOut reads the job, since facts leave out its templates. That also confirms the plan: it holds for one generation.
func (s *shell) carryOut(ctx context.Context, p *plan, done *sync.Map) error {
	kind := jobkind.Named(p.job.Kind)
	live, err := s.Kube.Dynamic.Resource(kind.Resource).Namespace(p.job.Namespace).Get(ctx, p.job.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if live.GetUID() != p.job.UID || live.GetGeneration() != p.job.Generation || live.GetDeletionTimestamp() != nil {
		return kube.ErrOvertaken
	}
	job, err := kind.Decode(live)
	if err != nil {
		return err
	}
	at := &site{kube: s.Kube, report: s.Report, plan: p, Blueprint: blueprint.New(job, p.job, blueprint.Progress{Group: p.group, Version: p.run.Version, Retries: p.run.Retries, InitImage: s.Settings.PyTorchInitImage})}
	for _, stage := range p.stages {
		err := actions.Each(ctx, stage, func(ctx context.Context, c chore) error {
			err := c.do(at, ctx)
			if err == nil {
				done.Store(c.name, nil)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// report tells the job's owner and the core of a write that was refused, and returns the error if it is worth trying again.
func (s *shell) report(ctx context.Context, p *plan, err error) error {
	if rejection := p.rejectionAfter(err); rejection != nil {
		if failure := s.Report(ctx, rejection); failure != nil {
			return errors.Join(err, failure)
		}
	}
	if errors.Is(err, kube.ErrOvertaken) || kube.IgnoreGone(err) == nil {
		return nil // a fact will follow
	}
	if (kube.IsRefusal(err) && !kube.IsRace(err)) || errors.Is(err, errNameTaken) {
		s.notices.Post(happening(p.job, corev1.EventTypeWarning, "FailedSync", err.Error(), time.Now()))
		if quote := p.afterRefusal(err); quote != nil {
			return errors.Join(err, s.Report(ctx, quote))
		}
	}
	return err
}
