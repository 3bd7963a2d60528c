package cluster

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
)

// Job is a job of any kind, and what it controls. Its fact is nil while only the controlled objects are known.
// The pods of an MPI launcher are filed under their batch Job, in an entry that never has a fact.
type Job struct {
	*events.Job
	UID  types.UID
	Pods map[types.UID]*events.Pod
	Gang *Gang
	// Run is nil until job-controller has decided on the job, and so for one that it does not run.
	Run *events.Run
	// Quote and Ration are made only under a ResourceQuota.
	Quote  *events.Quote
	Ration *events.Ration
	// Rejection is nil unless its pods are refused.
	Rejection *events.Rejection
	// RollCall is the last one that was answered.
	RollCall *events.RollCall

	// MPI is an MPIJob's own fact. One that is being deleted, or that names another controller, has this and no Job.
	MPI *events.MPIJob
	// LauncherJob is the batch Job that runs its launcher, and Release the gate's last word on that.
	LauncherJob *events.Launcher
	Release     *events.Release
	// ReadyWorkers leaves out the workers that are being deleted.
	ReadyWorkers int
}

func (s *State) job(uid types.UID) *Job {
	job := s.Jobs[uid]
	if job == nil {
		job = &Job{UID: uid, Pods: map[types.UID]*events.Pod{}}
		s.Jobs[uid] = job
	}
	s.changes.Jobs.Add(job)
	return job
}

func (s *State) setJob(uid types.UID, fact *events.Job) {
	job := s.job(uid)
	if job.Gang != nil && (fact == nil || job.Job == nil || job.Generation != fact.Generation) {
		s.changes.Gangs.Add(job.Gang) // its promised members may have changed
	}
	job.Job = fact
	if fact == nil {
		job.Run, job.Quote, job.Ration, job.Rejection, job.RollCall = nil, nil, nil, nil, nil
	}
}

func (s *State) setRun(decision *events.Run) {
	if job := s.Jobs[decision.Job.UID]; job != nil && job.Job != nil {
		end := job.end()
		s.job(job.UID).Run = decision
		if len(decision.History) == 0 {
			job.Run = nil
		}
		if job.Gang != nil && !end.Equal(job.end()) {
			s.changes.Gangs.Add(job.Gang) // its pods have another Lifetime
		}
	}
}

func (s *State) setRollCall(report *events.RollCall) {
	if job := s.Jobs[report.Job.UID]; job != nil && job.Job != nil {
		s.job(job.UID).RollCall = report
	}
}

// setMember follows a pod from one fact to the next, either of which may be nil.
func (s *State) setMember(old, now *events.Pod) {
	if old != nil && now != nil && now.Member != nil && sameToJob(old, now) {
		s.Jobs[now.Member.Job].Pods[now.UID] = now
		return
	}
	if old != nil && old.Member != nil {
		delete(s.jobOf(old.Member).Pods, old.UID)
	}
	if now != nil && now.Member != nil {
		s.jobOf(now.Member).Pods[now.UID] = now
	}
}

// keepHavingRun amends the fact of a pod that a restarted kubelet has refused. That wipes every trace of its run from its status.
func keepHavingRun(old, fact *events.Pod) *events.Pod {
	if fact.Member == nil || !fact.Member.Refused || old == nil || old.Member == nil || old.Member.Refused ||
		(old.Phase != corev1.PodRunning && old.Phase != corev1.PodFailed) {
		return fact
	}
	kept := *fact
	kept.Member = new(*fact.Member)
	kept.Member.Refused = false
	return &kept
}

func sameToJob(a, b *events.Pod) bool {
	return a.Phase == b.Phase && a.Ready == b.Ready && a.Deleting == b.Deleting && a.Mishap == b.Mishap && events.Same(a.Member, b.Member)
}

func (s *State) jobOf(member *events.Member) *Job {
	if launcher, isLauncher := s.facts[member.Job].(*events.Launcher); isLauncher {
		s.job(launcher.MPIJob)
	}
	return s.job(member.Job)
}

// linkJob ties a gang to the job that controls its PodGroup, if that has a name which the job's controller gives.
func (s *State) linkJob(gang *Gang) {
	if gang.Job != nil && gang.Job.Gang == gang {
		s.touchGate(s.job(gang.Job.UID)).Gang = nil
	}
	gang.Job = nil
	if group := gang.Group; group != nil && group.Owner != nil && group.Owner.JobKind() != "" &&
		(group.Name == group.Owner.Name || (group.Owner.JobKind() == events.KindVolcano && group.Name == group.Owner.Name+"-"+string(group.Owner.UID))) {
		gang.Job = s.touchGate(s.job(group.Owner.UID))
		gang.Job.Gang = gang
	}
}
