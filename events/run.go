package events

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	bus "volcano.sh/apis/pkg/apis/bus/v1alpha1"
)

// Suspended is a phase beyond Volcano's, whose phases serve for every kind of job.
const Suspended batch.JobPhase = "Suspended"

// Run is job-controller's word on a job. One with no History leaves the job to another controller.
type Run struct {
	Job Object `json:"job"`
	// Generation is the job's. The word holds for no other.
	Generation int64 `json:"generation,omitempty"`
	// History has the last time that the job entered each phase, and ends with the present one.
	History []Milestone `json:"history,omitempty"`
	// Trigger is what last restarted, stopped or ended the job.
	Trigger *Trigger `json:"trigger,omitempty"`
	// Started is when the job could first have pods, or was last resumed.
	Started time.Time `json:"started,omitzero"`
	Retries int       `json:"retries,omitempty"`
	// Version counts the times that all the pods were stopped. Only pods of this version set off policies.
	// Those below OldestVersion are deleted, unless the job was Resumed and they have succeeded.
	Version       int  `json:"version,omitempty"`
	OldestVersion int  `json:"oldestVersion,omitempty"`
	Resumed       bool `json:"resumed,omitempty"`

	// Staff says which pods an active job lacks, and Doomed which to delete in a restart of some of them.
	Staff  []Staffing  `json:"staff,omitempty"`
	Doomed []types.UID `json:"doomed,omitempty"`
	// GivenBack lists, in order, the pods that are deleted for their ResourceQuota unless they are bound first.
	GivenBack []types.UID `json:"givenBack,omitempty"`
	// DoomedLauncher is an MPIJob's batch Job that is to be replaced.
	DoomedLauncher types.UID `json:"doomedLauncher,omitempty"`
	// LauncherGivenBack is set if that is for its ResourceQuota, and so only unless its pod is bound first.
	LauncherGivenBack bool `json:"launcherGivenBack,omitempty"`
	// LauncherHeld keeps a new one from being made for now.
	LauncherHeld bool `json:"launcherHeld,omitempty"`
	// Marked lists the running pods that were ever marked for eviction, by their owner: the job, or its launcher.
	// One that goes without a last fact is taken to have been evicted.
	Marked map[types.UID][]types.UID `json:"marked,omitempty"`
	// Excuse is set during and after a disruption or the fault of a node, and Setback is the last such fault.
	Excuse  *Excuse  `json:"excuse,omitempty"`
	Setback *Setback `json:"setback,omitempty"`
	// Spent has the times of the latest retries. Refunded counts those that were taken off Retries again, because a fault showed soon after.
	Spent    []time.Time `json:"spent,omitempty"`
	Refunded int         `json:"refunded,omitempty"`
	// Forgiven is, by task, how many of the restarts of its pods' containers do not count.
	Forgiven map[string]int `json:"forgiven,omitempty"`
	// Doubt is when the job would have failed, had it not had to wait for a RollCall.
	// LauncherFailure is kept for that time, which the launcher's batch Job may not outlive.
	Doubt           time.Time `json:"doubt,omitzero"`
	LauncherFailure *Trigger  `json:"launcherFailure,omitempty"`
	// Delayed are the actions that wait out a policy's timeout, or a Doubt.
	Delayed []Trigger `json:"delayed,omitempty"`
	// Obeyed Commands are to be deleted, and so is an Expired job.
	Obeyed  []Object `json:"obeyed,omitempty"`
	Expired bool     `json:"expired,omitempty"`
}

// Milestone is a job's entry into a phase.
type Milestone struct {
	Phase batch.JobPhase `json:"phase"`
	At    time.Time      `json:"at"`
}

// Staffing says which of a task's slots have no pod that is to stay.
type Staffing struct {
	Task     string `json:"task"`
	Replicas int    `json:"replicas"`
	Vacant   []Span `json:"vacant,omitempty"`
	// Held keeps them vacant for now.
	Held bool `json:"held,omitempty"`
}

// Span is the indexes from From up to, but not including, To.
type Span struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// Events beyond Volcano's, which end a job whatever its policies.
const (
	PodsFinished     bus.Event = "PodsFinished"
	DependencyFailed bus.Event = "DependencyFailed"
	LauncherFinished bus.Event = "LauncherFinished"
	DeadlineExceeded bus.Event = "DeadlineExceeded"
	TooManyRestarts  bus.Event = "TooManyRestarts"
)

// Trigger is something that happened to a job, and the action that answers it.
type Trigger struct {
	Event  bus.Event  `json:"event"`
	Action bus.Action `json:"action,omitempty"`
	// Slot is set for an event of a pod or a task.
	Slot
	// At is when the action was taken, or is due.
	At time.Time `json:"at"`
	// Free is set if the action spends no retry.
	Free bool `json:"free,omitempty"`
	// Reason and Message are those of a failed launcher.
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

// Phase is the job's present one.
func (r *Run) Phase() batch.JobPhase { return r.History[len(r.History)-1].Phase }

// Since is when the job entered its present phase.
func (r *Run) Since() time.Time { return r.History[len(r.History)-1].At }

// Order is the phase's place in History, or -1 if the job was never in it.
func (r *Run) Order(phase batch.JobPhase) int {
	return slices.IndexFunc(r.History, func(m Milestone) bool { return m.Phase == phase })
}

// Active reports whether the job is to have pods.
func (r *Run) Active() bool {
	phase := r.Phase()
	return phase == batch.Pending || phase == batch.Running || phase == batch.Restarting
}

// Finished reports whether the job has ended for good.
func (r *Run) Finished() bool { return IsFinal(r.Phase()) }

// IsFinal reports whether a job never leaves the phase.
func IsFinal(phase batch.JobPhase) bool {
	return phase == batch.Completed || phase == batch.Failed || phase == batch.Terminated
}

func (*Run) Subject() string { return "muster.jobs.run" }
