package cluster

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
)

// MPI returns the MPIJob that owns the gang's PodGroup, or nil.
func (g *Gang) MPI() *events.MPIJob {
	if g.Job == nil {
		return nil
	}
	return g.Job.MPI
}

// LauncherPods returns the pods of the job's LauncherJob.
func (s *State) LauncherPods(job *Job) map[types.UID]*events.Pod {
	if job.LauncherJob == nil || s.Jobs[job.LauncherJob.UID] == nil {
		return nil
	}
	return s.Jobs[job.LauncherJob.UID].Pods
}

// touchGate marks a job, if it is an MPIJob, as changed in what the launcher gate looks at.
func (s *State) touchGate(job *Job) *Job {
	if job != nil && job.MPI != nil {
		s.changes.Jobs.Add(job)
		s.changes.Gates.Add(job)
	}
	return job
}

// touchLauncher is touchGate for a change that bears on the gang's promised launcher too.
func (s *State) touchLauncher(uid types.UID) *Job {
	job := s.touchGate(s.job(uid))
	if job.Gang != nil {
		s.changes.Gangs.Add(job.Gang)
	}
	return job
}

func (s *State) setMPIJob(uid types.UID, fact *events.MPIJob) {
	job := s.touchLauncher(uid)
	job.MPI = fact
	s.touchGate(job) // it may be new
}

func (s *State) setLauncher(owner types.UID, fact *events.Launcher) {
	job := s.touchLauncher(owner)
	job.LauncherJob = fact
	if fact == nil {
		job.Release = nil
	}
}

func (s *State) setRelease(decision *events.Release) {
	if launcher, exists := s.facts[decision.Launcher.UID].(*events.Launcher); exists {
		job := s.touchGate(s.job(launcher.MPIJob))
		job.Release = decision
		s.changes.Regated.Add(job)
	}
}
