package preemption

import (
	"time"

	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/services/allocator/plan"
	"github.com/muster-scheduler/muster/services/allocator/victims"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// isBroken asks for a member that has failed or waits, since a gang whose finished pods were deleted also counts as Unknown.
func isBroken(gang *cluster.Gang) bool {
	return gang.InPhase(scheduling.PodGroupUnknown) && gang.Tally.Unbound()+gang.Tally[cluster.Failed] > 0 &&
		!gang.Lacking(cluster.Tally.PlacedOrAssigned).Met()
}

// ReleaseIfBroken evicts what is left of a gang that has been below its minimum for too long. It returns when to ask again, or zero.
func (e *Evictions) ReleaseIfBroken(gang *cluster.Gang, p *plan.Plan) time.Time {
	if !e.settings.Evict || e.settings.ReleaseBrokenAfter == 0 || !isBroken(gang) || e.wholes[gang.Key] > 0 {
		return time.Time{}
	}
	if due := gang.Phase.Since.Add(e.settings.ReleaseBrokenAfter); e.state.Now.Before(due) {
		return due
	}
	picker := e.newPicker(victims.Preemptor{Gang: gang})
	if !picker.TakeItself() {
		return e.state.Now.Add(refusalPause)
	}
	e.add(gang, picker.Victims())
	p.Adopt()
	return time.Time{}
}
