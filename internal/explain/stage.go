package explain

import (
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Stage is what a gang waits for, or else how far it has come.
type Stage string

// The stages, in the order in which a gang passes them.
const (
	Spec      Stage = "spec"  // it cannot be run as it is written
	Queue     Stage = "queue" // which is missing or closed, or has others that go first
	Quota     Stage = "quota"
	Pods      Stage = "pods"
	Claims    Stage = "claims"
	Nodes     Stage = "nodes"
	Binds     Stage = "binds" // which were refused
	Gate      Stage = "gate"
	Undecided Stage = "undecided"
	Starting  Stage = "starting"
	Running   Stage = "running"
	Stopped   Stage = "stopped"
)

var stages = map[events.Cause]Stage{
	events.Unsupported: Spec, events.TooLarge: Spec, events.InvalidField: Spec, events.InvalidObject: Spec, events.Quarantined: Spec,
	events.QueueMissing: Queue, events.QueueNotOpen: Queue, events.NotFirst: Queue, events.NotMoved: Queue, events.Backlog: Queue,
	events.OverQuota: Quota, events.Guaranteed: Quota, events.OverResourceQuota: Quota,
	events.GroupMissing: Pods, events.TooFewPods: Pods, events.SchedulingGates: Pods, events.TooFewSubgroups: Pods, events.AnnouncedPods: Pods, events.DryRunPending: Pods,
	events.NoProgress: Pods, events.PodRefused: Pods, events.DryRunRefused: Pods, events.PodStranded: Pods, events.NodeLost: Pods,
	events.ClaimUnusable: Claims, events.ClaimsPending: Claims,
	events.NoRoom: Nodes, events.SearchRanOut: Nodes, events.Preempting: Nodes, events.Evicted: Nodes, events.OthersAnnounced: Nodes,
	events.BindRefused:     Binds,
	events.KubeletRefused:  Binds,
	events.WorkersNotReady: Gate, events.NotSynced: Gate, events.NotAdmitted: Gate,
	events.JobInactive: Stopped,
}

// Waits reports whether something keeps the gang back.
func (s Stage) Waits() bool { return s != Starting && s != Running && s != Stopped }

// Colour is the stage's on a terminal.
func (s Stage) Colour() screen.Colour {
	switch {
	case s == Stopped:
		return screen.Faint
	case s.Waits():
		return screen.Yellow
	}
	return screen.Green
}

// Standing is where a gang is. A running one has a Why if its spare members wait.
type Standing struct {
	Stage Stage          `json:"stage"`
	Why   *events.Reason `json:"why,omitempty"`
	// Since is when the gang began to wait for this, or else when it entered its phase.
	Since time.Time `json:"since,omitzero"`
}

// StandingOf reads a gang's standing from the decisions on it.
func StandingOf(state *cluster.State, gang *cluster.Gang) Standing {
	if own, _ := ownState(gang); own.Stage == Stopped {
		return own
	}
	s := Standing{Why: state.WhyWaiting(gang)}
	if gang.Phase != nil {
		s.Since = gang.Phase.Since
	}
	if gang.Wait != nil && gang.Wait.Why == s.Why {
		s.Since = gang.Wait.Since
	}
	switch {
	case runsWithoutGroup(gang):
		s.Stage, s.Why = Running, nil
	case gang.Over():
		s.Stage, s.Why = Stopped, nil
	case s.Why != nil && !s.Why.Spare:
		s.Stage = stageOf(s.Why)
	case !HasRoom(gang):
		s.Stage = Undecided
	case !gang.Started():
		s.Stage = Starting
	case whyGated(gang) != nil:
		s.Why = whyGated(gang)
		s.Stage = stageOf(s.Why)
	default:
		s.Stage = Running
	}
	return s
}

func stageOf(why *events.Reason) Stage {
	if why.Cause == events.OthersAnnounced && len(why.Limit) > 0 {
		return Quota
	}
	if stage, known := stages[why.Cause]; known {
		return stage
	}
	return Spec
}

// HasRoom reports whether the gang's minimum is bound or assigned.
func HasRoom(gang *cluster.Gang) bool {
	return gang.Admitted() && gang.Lacking(cluster.Tally.PlacedOrAssigned).Met() && gang.Tally.PlacedOrAssigned()+len(gang.Holds()) > 0
}

// whyGated returns what keeps a launcher from starting. If the operator has not made it yet, the gate has no word on it.
func whyGated(gang *cluster.Gang) *events.Reason {
	switch job := gang.Job; {
	case job == nil || job.MPI == nil || !job.MPI.Gated || (job.LauncherJob != nil && !job.LauncherJob.Suspended):
		return nil
	case job.Release != nil:
		return job.Release.Why
	case job.ReadyWorkers < job.MPI.Workers:
		return &events.Reason{Cause: events.WorkersNotReady, Need: job.MPI.Workers}
	}
	return nil
}
