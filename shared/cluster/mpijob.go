package cluster

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
)

// MPIJob is an MPIJob and what it owns. Its fact is nil while only the owned objects are known.
type MPIJob struct {
	*events.MPIJob
	UID      types.UID
	Launcher *events.Launcher
	Gang     *Gang
	// ReadyWorkers leaves out the workers that are being deleted.
	ReadyWorkers int
	Release      *events.Release
}

func (s *State) mpiJob(uid types.UID) *MPIJob {
	job := s.MPIJobs[uid]
	if job == nil {
		job = &MPIJob{UID: uid}
		s.MPIJobs[uid] = job
	}
	s.changes.MPIJobs.Add(job)
	return job
}

// jobAndGang is mpiJob for a change that bears on the promised launcher too.
func (s *State) jobAndGang(uid types.UID) *MPIJob {
	job := s.mpiJob(uid)
	if job.Gang != nil {
		s.changes.Gangs.Add(job.Gang)
	}
	return job
}

func (s *State) setMPIJob(uid types.UID, fact *events.MPIJob) { s.jobAndGang(uid).MPIJob = fact }

func (s *State) setLauncher(owner types.UID, fact *events.Launcher) {
	job := s.jobAndGang(owner)
	job.Launcher = fact
	if fact == nil {
		job.Release = nil
	}
}

func (s *State) setRelease(decision *events.Release) {
	if launcher, exists := s.facts[decision.Launcher.UID].(*events.Launcher); exists {
		job := s.mpiJob(launcher.MPIJob)
		job.Release = decision
		s.changes.Regated.Add(job)
	}
}

// linkMPIJob ties a gang to the MPIJob that owns it. The operator names the group after the job.
func (s *State) linkMPIJob(gang *Gang) {
	if gang.MPIJob != nil {
		s.mpiJob(gang.MPIJob.UID).Gang, gang.MPIJob = nil, nil
	}
	if group := gang.Group; group != nil && group.Owner != nil && group.Owner.Kind == "MPIJob" && group.Owner.Name == group.Name {
		gang.MPIJob = s.mpiJob(group.Owner.UID)
		gang.MPIJob.Gang = gang
	}
}
