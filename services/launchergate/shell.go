package launchergate

import (
	"context"
	"errors"
	"fmt"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/notices"
	"github.com/muster-scheduler/muster/shared/reason"
	"github.com/muster-scheduler/muster/shared/runner"
)

const launcherHeld = "LauncherHeld"

// Service returns launcher-gate, which needs its [Webhook].
func Service() runner.Service {
	return runner.Service{
		Name:    events.Gate,
		NewCore: NewCore,
		NewShell: func(ctx context.Context, term runner.Term) (runner.Shell, error) {
			return shell{term, notices.NewPoster(ctx, term.Kube.CoreV1(), term.Actions)}, nil
		},
	}
}

type shell struct {
	runner.Term
	notices *notices.Poster
}

func (s shell) Sync(changes *cluster.Changes) {
	for job := range changes.Gates {
		s.syncSlipped(job)
		s.syncUngated(job)
		release := actions.Key{Verb: "release", Object: job.UID}
		if !isHeld(job) || job.Release == nil || job.Release.Generation != job.MPI.Generation || !job.MPI.Active {
			s.Actions.Cancel(release)
			s.notices.Withdraw(job.UID, launcherHeld)
			continue
		}
		fact, decision := job.MPI, job.Release
		if decision.Why == nil {
			s.notices.Withdraw(job.UID, launcherHeld)
			s.Actions.Want(actions.Action{Key: release, Namespace: fact.Namespace, Run: func(ctx context.Context) error { return s.release(ctx, fact, decision) }})
			continue
		}
		s.Actions.Cancel(release)
		if changes.Regated.Has(job) {
			s.notices.Post(notices.Notice{
				Kind: mpi.SchemeGroupVersionKind, Object: fact.Object,
				Type: corev1.EventTypeNormal, Reason: launcherHeld, Message: reason.Message(decision.Why),
			})
		}
	}
}

func (s shell) release(ctx context.Context, job *events.MPIJob, decision *events.Release) error {
	if err := s.confirm(ctx, job); err != nil {
		return kube.IgnoreGone(err)
	}
	launcher := decision.Launcher
	_, err := s.Kube.BatchV1().Jobs(launcher.Namespace).Patch(ctx, launcher.Name, types.JSONPatchType,
		kube.SetField(launcher, "/spec/suspend", false), metav1.PatchOptions{FieldManager: kube.GateManager})
	return kube.IgnoreGone(err)
}

// confirm checks the decision against the live objects, since facts may lag and a release cannot be undone.
func (s shell) confirm(ctx context.Context, job *events.MPIJob) error {
	live, err := s.Kube.MPI.KubeflowV2beta1().MPIJobs(job.Namespace).Get(ctx, job.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if live.UID != job.UID || live.Generation != job.Generation || !kube.IsActive(live) {
		return errors.New("the MPIJob has changed since the decision")
	}
	pods, err := s.Kube.CoreV1().Pods(job.Namespace).List(ctx, metav1.ListOptions{LabelSelector: labels.Set{mpi.JobNameLabel: job.Name}.String()})
	if err != nil {
		return err
	}
	ready := 0
	for i := range pods.Items {
		if pod := &pods.Items[i]; metav1.IsControlledBy(pod, live) && kube.IsReady(pod) {
			ready++
		}
	}
	if ready < job.Workers {
		return fmt.Errorf("only %d of %d workers are still Ready", ready, job.Workers)
	}
	return nil
}
