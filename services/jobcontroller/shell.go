package jobcontroller

import (
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/jobkind"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/reason"
	"github.com/muster-scheduler/muster/shared/runner"
)

// Each job has at most one action of each verb under way.
const (
	verbChores  = "job-chores"
	verbRecheck = "job-recheck"
	verbStatus  = "job-status"
	verbHosts   = "job-hosts"
	verbNotice  = "job-notice"
)

const (
	// maxInFlight bounds the chores under way, of all jobs together.
	maxInFlight = 64
	// noticeDelay keeps reasons that pass at once out of a job's Events.
	noticeDelay = 2 * time.Second
)

// Service returns job-controller.
func Service() runner.Service {
	return runner.Service{
		Name:    events.Jobs,
		NewCore: NewCore,
		NewShell: func(_ context.Context, term runner.Term) (runner.Shell, error) {
			return &shell{Term: term, kinds: term.Settings.RunKinds, jobs: map[types.UID]*progress{}, inFlight: semaphore.NewWeighted(maxInFlight)}, nil
		},
	}
}

type shell struct {
	runner.Term
	kinds    kinds
	jobs     map[types.UID]*progress
	inFlight *semaphore.Weighted
}

// progress is what the shell has set in motion for one job during this term.
type progress struct {
	agenda agenda
	// hosts is the digest of the last discovery script, and told the last reason that was posted.
	hosts string
	told  *events.Reason
}

func (s *shell) Sync(changes *cluster.Changes) {
	// The oldest jobs go first, so that in a rush some start early rather than all late.
	for _, job := range slices.SortedFunc(maps.Keys(touchedJobs(s.State, changes)), byCreation) {
		switch {
		case s.kinds.include(job) && job.Fault != "":
			s.forget(job)
			s.reportFault(job)
		case !s.kinds.include(job) || !isCurrent(job):
			s.forget(job)
		default:
			s.sync(job)
		}
	}
}

func byCreation(a, b *cluster.Job) int {
	created := func(job *cluster.Job) (at time.Time) {
		if job.Job != nil {
			at = job.Created
		}
		return at
	}
	return created(a).Compare(created(b))
}

// isCurrent reports whether the core has decided on the job as it is now.
func isCurrent(job *cluster.Job) bool {
	return job.Run != nil && job.Run.Generation == job.Generation && !isOvertaken(job)
}

func (s *shell) sync(job *cluster.Job) {
	p := s.jobs[job.UID]
	if p == nil {
		p = &progress{}
		s.jobs[job.UID] = p
	}
	pods := newRoster(job, job.Run)
	s.syncStatus(job, pods)
	s.syncChores(job, pods, &p.agenda)
	s.syncHosts(job, pods, p)
	s.syncNotice(job, p)
}

func (s *shell) forget(job *cluster.Job) {
	if p := s.jobs[job.UID]; p != nil {
		p.agenda.set(nil)
		delete(s.jobs, job.UID)
	}
	for _, verb := range []string{verbChores, verbRecheck, verbStatus, verbHosts, verbNotice} {
		s.Actions.Cancel(actions.Key{Verb: verb, Object: job.UID})
	}
}

// whyWaiting leaves out a lack of pods: they are on their way, or the failure to make them has been posted.
func (s *shell) whyWaiting(job *cluster.Job) *events.Reason {
	if job.Gang == nil || !job.Run.Active() {
		return nil
	}
	if why := s.State.Why(job.Gang); why != nil && !why.Spare && why.Cause != events.TooFewPods {
		return why
	}
	return nil
}

// syncNotice posts an Event when the job begins to wait for another kind of reason.
func (s *shell) syncNotice(job *cluster.Job, p *progress) {
	why := s.whyWaiting(job)
	if why == nil {
		s.Actions.Cancel(actions.Key{Verb: verbNotice, Object: job.UID})
	} else if p.told == nil || !p.told.SameKind(why) {
		s.notify(job, string(batch.PodGroupPending), reason.Message(why))
	}
	p.told = why
}

// reportFault is all that is done about a job whose spec cannot be run. Pods that it has are left alone.
func (s *shell) reportFault(job *cluster.Job) {
	const invalidSpec = "InvalidSpec"
	if showsEnd(job.Job) {
		return
	}
	message := "The job cannot be run: " + job.Fault
	s.notify(job, invalidSpec, message)
	if old := job.VolcanoStatus; job.Kind == events.KindVolcano {
		status := old
		status.State.Reason, status.State.Message = invalidSpec, message
		if status.State.Phase == "" {
			status.State.Phase, status.State.LastTransitionTime = batch.Pending, metav1.NewTime(job.Created)
		}
		writeStatus(s, job, old, status, true)
	}
}

func (s *shell) notify(job *cluster.Job, cause, message string) {
	notice := warning(job.Job, cause, message)
	s.Actions.Want(actions.Action{Key: actions.Key{Verb: verbNotice, Object: job.UID}, Delay: noticeDelay, Run: func(ctx context.Context) error {
		return s.Kube.Post(ctx, notice)
	}})
}

func warning(job *events.Job, cause, message string) kube.Notice {
	return kube.Notice{
		Kind: jobkind.Named(job.Kind).Type, Object: job.Object,
		Type: corev1.EventTypeWarning, Reason: cause, Message: reason.Clip(message, reason.MaxBytes),
	}
}
