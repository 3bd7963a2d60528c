package jobcontroller

import (
	"context"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/notices"
	"github.com/muster-scheduler/muster/shared/runner"
)

// Each job has at most one action of each verb under way.
const (
	verbChores   = "job-chores"
	verbRecheck  = "job-recheck"
	verbStatus   = "job-status"
	verbHosts    = "job-hosts"
	verbRollCall = "job-roll-call"
)

// verbGiveUp is of a pod.
const verbGiveUp = "job-give-up-pod"

// Service returns job-controller.
func Service() runner.Service {
	return runner.Service{
		Name:    events.Jobs,
		NewCore: NewCore,
		NewShell: func(ctx context.Context, term runner.Term) (runner.Shell, error) {
			return &shell{
				Term: term, kinds: term.Settings.RunKinds, jobs: map[types.UID]*progress{}, defaults: cluster.NewDefaults(term.State),
				notices: notices.NewPoster(ctx, term.Kube.CoreV1(), term.Actions), leaving: map[*cluster.Pod]time.Time{},
			}, nil
		},
	}
}

type shell struct {
	runner.Term
	kinds    kinds
	jobs     map[types.UID]*progress
	notices  *notices.Poster
	defaults *cluster.Defaults
	// leaving has the jobs' pods that are being deleted, and when each is to be given up, if ever.
	leaving map[*cluster.Pod]time.Time
}

// progress is what the shell has set in motion for one job during this term.
type progress struct {
	agenda agenda
	// hosts is the digest of the last discovery script, and told the last reason that was posted.
	hosts string
	told  *events.Reason
	// doubt is the one for which the roll is being called.
	doubt time.Time
}

func (s *shell) Sync(changes *cluster.Changes) {
	s.syncStranded(changes)
	jobs := touchedJobs(s.State, changes)
	if s.defaults.Observe(changes) {
		jobs.Add(cluster.Where(maps.Values(s.State.Jobs), func(job *cluster.Job) bool { return job.Ration != nil })...)
	}
	// The oldest jobs go first, so that in a rush some start early rather than all late.
	for _, job := range slices.SortedFunc(maps.Keys(jobs), byCreation) {
		switch {
		case s.kinds.include(job) && job.Fault != "":
			s.forget(job)
			s.reportFault(job)
		case !s.kinds.include(job) || !isCurrent(job):
			s.forget(job)
			s.notices.Withdraw(job.UID, invalidSpec)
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
	s.syncRollCall(job, p)
	s.syncNotices(job, p)
}

func (s *shell) forget(job *cluster.Job) {
	if p := s.jobs[job.UID]; p != nil {
		p.agenda.set(nil)
		delete(s.jobs, job.UID)
	}
	for _, verb := range []string{verbChores, verbRecheck, verbStatus, verbHosts, verbRollCall} {
		s.Actions.Cancel(actions.Key{Verb: verb, Object: job.UID})
	}
	s.notices.Withdraw(job.UID, podGroupPending)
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

// reportFault is all that is done about a job whose spec cannot be run. Pods that it has are left alone.
func (s *shell) reportFault(job *cluster.Job) {
	if showsEnd(job.Job) {
		return
	}
	message := "The job cannot be run: " + job.Fault
	s.notices.Post(waiting(job.Job, invalidSpec, message))
	if old := job.VolcanoStatus; job.Kind == events.KindVolcano {
		status := old
		status.State.Reason, status.State.Message = invalidSpec, message
		if status.State.Phase == "" {
			status.State.Phase, status.State.LastTransitionTime = batch.Pending, metav1.NewTime(job.Created)
		}
		writeStatus(s, job, old, status, true)
	}
}
