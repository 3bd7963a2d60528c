package cluster

import (
	"slices"

	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
)

// Milestone is how far a gang has come. One that loses members or is suspended goes back.
type Milestone uint8

// The milestones, in order. Only a gang with a gated launcher has GangReleased.
const (
	GangWaiting  Milestone = iota // for its queue to admit it, or for its PodGroup to exist
	GangAdmitted                  // and waiting for its pods, or for nodes
	GangBound                     // its minimum is, and the pods that it announces have their room
	GangReady                     // its workers are
	GangReleased                  // its launcher is
	GangFinished
	Milestones // how many there are
)

func (m Milestone) String() string {
	return [Milestones]string{"waiting", "admitted", "bound", "ready", "released", "finished"}[m]
}

// MarshalText implements encoding.TextMarshaler.
func (m Milestone) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// Goal is the milestone at which the gang's training can begin.
func (g *Gang) Goal() Milestone {
	if g.MPI() != nil && g.MPI().Gated {
		return GangReleased
	}
	return GangReady
}

// Inherited reports whether the gang started before this log began, and has had no decision in it yet.
func (g *Gang) Inherited() bool {
	if g.Group == nil || g.Phase != nil {
		return false
	}
	phase := g.Group.Status.Phase
	return phase != "" && phase != scheduling.PodGroupPending && phase != scheduling.PodGroupInqueue
}

// Milestone says where the gang stands now.
func (s *State) Milestone(g *Gang) Milestone {
	switch {
	case g.Over() || g.jobIsOver():
		return GangFinished
	case !g.Admitted():
		return GangWaiting
	case g.Goal() == GangReleased:
		return g.gatedMilestone()
	case g.Tally.Placed() == 0 || !g.Started() || s.Announced(g, nil) != nil:
		return GangAdmitted
	case g.Ready+g.Tally[Succeeded] < min(max(g.Group.MinMember, 1), g.Tally.Placed()):
		return GangBound
	}
	return GangReady
}

// AwaitsAnnounced reports whether the gang's minimum is bound, and idles for lack of the pods that it announces.
func (s *State) AwaitsAnnounced(g *Gang) bool {
	return g.MayAnnounce() && g.Tally[Bound] > 0 && g.Started() && s.Announced(g, nil) != nil
}

// WhyWaiting is Why for those who watch a gang. It also knows of the wait for announced pods, on which no core decides until they exist,
// and of a refused dry run that is behind a lack of nodes.
func (s *State) WhyWaiting(g *Gang) *events.Reason {
	why := s.Why(g)
	switch refused := g.refusalBehind(why); {
	case refused != nil:
		return refused
	case why == nil && s.AwaitsAnnounced(g):
		return &events.Reason{Cause: events.AnnouncedPods, Asks: s.Announced(g, nil)}
	case why != nil && why.Spare && (s.AwaitsAnnounced(g) || s.Overreaches(g)):
		needed := *why
		needed.Spare = false
		return &needed
	}
	return why
}

// jobIsOver keeps a gang whose pods are being cleaned up from seeming to wait for nodes again.
func (g *Gang) jobIsOver() bool {
	if g.Job == nil || g.Job.Run == nil {
		return false
	}
	return g.Job.Run.Finished() || slices.Contains([]batch.JobPhase{batch.Completing, batch.Terminating, batch.Aborting, batch.Aborted}, g.Job.Run.Phase())
}

// gatedMilestone goes by the workers alone, since the launcher's pod is unbound for a moment after its release.
func (g *Gang) gatedMilestone() Milestone {
	job := g.Job
	switch {
	case job.LauncherJob != nil && job.LauncherJob.Finished:
		return GangFinished
	case g.Tally.Placed()-g.Launchers.Placed() < min(job.MPI.Workers, max(g.Group.MinMember-1, 1)):
		return GangAdmitted
	case job.LauncherJob != nil && !job.LauncherJob.Suspended:
		return GangReleased
	case job.ReadyWorkers < job.MPI.Workers:
		return GangBound
	}
	return GangReady
}
