package gangadmission

import (
	"slices"

	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// phaseOf returns the phase that a gang's pods put it in. Pending means that
// it has to be admitted, and a gang with no PodGroup has no phase.
func phaseOf(gang *cluster.Gang) scheduling.PodGroupPhase {
	if gang.Group == nil {
		return ""
	}
	// With no decision yet, the status is all that is left of an earlier log or scheduler.
	previous := gang.Group.Status.Phase
	if gang.Phase != nil {
		previous = gang.Phase.Phase
	}
	pods := gang.Members()
	placed := pods.Placed() + pods[cluster.Failed] - gang.OfEarlierSteps()
	unfinished := pods.Unbound() + pods[cluster.Bound]
	// A promised member whose room is held is about to be placed: the gang is not broken.
	memberIsComing := previous == scheduling.PodGroupInqueue && slices.ContainsFunc(gang.Holds(), func(hold events.Hold) bool {
		return hold.LostAt.IsZero() && gang.Roles[hold.Role][cluster.Waiting] > 0
	})
	switch {
	case gang.Group.Fault != "" && placed+pods[cluster.Assigned] == 0 && previous != scheduling.PodGroupCompleted:
		return scheduling.PodGroupPending
	case unfinished == 0 && !gang.HasStepsLeft() && (placed >= gang.Group.MinMember || previous == scheduling.PodGroupCompleted):
		return scheduling.PodGroupCompleted
	case gang.Growing() || (grewUnseen(gang) && pods[cluster.Bound] > 0):
		return scheduling.PodGroupRunning
	case gang.Running > 0 && !gang.Lacking(cluster.Tally.PlacedOrAssigned).Met() && !memberIsComing:
		return scheduling.PodGroupUnknown
	case placed >= max(gang.Group.MinMember, 1):
		return scheduling.PodGroupRunning
	case previous == scheduling.PodGroupInqueue || pods[cluster.Bound]+pods[cluster.Assigned] > 0 || gang.Repair().Broken():
		return scheduling.PodGroupInqueue
	}
	return scheduling.PodGroupPending
}
