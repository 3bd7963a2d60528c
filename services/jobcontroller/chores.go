package jobcontroller

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/services/jobcontroller/blueprint"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/jobkind"
	"github.com/muster-scheduler/muster/shared/kube"
)

// maxJobInFlight bounds one job's chores under way, and so the writes that are wasted if all are refused.
const maxJobInFlight = 32

func (s *shell) syncChores(job *cluster.Job, pods *roster, a *agenda) {
	o := a.set(newPlan(s.State, job, pods))
	if !o.awaited {
		s.Actions.Cancel(actions.Key{Verb: verbRecheck, Object: job.UID})
	}
	switch {
	case o.due && o.awaited:
		s.wantChores(job.UID, a, 0)
	case o.due: // it only checks on objects that are likely to be right
		s.wantChores(job.UID, a, phaseDelay)
	}
}

func (s *shell) wantChores(job types.UID, a *agenda, delay time.Duration) {
	s.Actions.Want(actions.Action{Key: actions.Key{Verb: verbChores, Object: job}, Delay: delay, Run: func(ctx context.Context) error {
		taken, o := a.take()
		if o.awaited {
			s.Actions.Want(actions.Action{Key: actions.Key{Verb: verbRecheck, Object: job}, Delay: patience, Run: func(context.Context) error {
				s.wantChores(job, a, 0)
				return nil
			}})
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
	at := &site{kube: s.Kube, plan: p, Blueprint: blueprint.New(job, p.job, blueprint.Progress{Group: p.group, Version: p.run.Version, Retries: p.run.Retries, InitImage: s.Settings.PyTorchInitImage})}
	for _, stage := range p.stages {
		if err := s.runStage(ctx, at, stage, done); err != nil {
			return err
		}
	}
	return nil
}

// runStage starts no further chore once one has failed.
func (s *shell) runStage(ctx context.Context, at *site, stage []chore, done *sync.Map) error {
	var group errgroup.Group
	var failed atomic.Bool
	group.SetLimit(maxJobInFlight)
	for i := 0; i < len(stage) && !failed.Load(); i++ {
		group.Go(func() error {
			err := s.inFlight.Acquire(ctx, 1)
			if err == nil {
				err = stage[i].do(at, ctx)
				s.inFlight.Release(1)
			}
			if err != nil {
				failed.Store(true)
				return err
			}
			done.Store(stage[i].name, nil)
			return nil
		})
	}
	return group.Wait()
}

// report tells the job's owner of a write that was refused, and returns the error if it is worth trying again.
func (s *shell) report(ctx context.Context, p *plan, err error) error {
	if errors.Is(err, kube.ErrOvertaken) || kube.IgnoreGone(err) == nil {
		return nil // a fact will follow
	}
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsInternalError(err) || errors.Is(err, errNameTaken) {
		return errors.Join(err, s.Kube.Post(ctx, warning(p.job, "FailedSync", err.Error())))
	}
	return err
}
