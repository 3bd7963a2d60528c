package allocator

import (
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/services/allocator/victims"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// isBroken asks for a member that has failed or waits, since a gang whose finished pods were deleted also counts as Unknown.
func (t *turn) isBroken() bool {
	gang := t.gang
	return gang.InPhase(scheduling.PodGroupUnknown) && gang.Tally.Unbound()+gang.Tally[cluster.Failed] > 0 &&
		!gang.Lacking(cluster.Tally.PlacedOrAssigned).Met()
}

// releaseIfBroken evicts what is left of a gang that has been below its minimum for too long.
func (t *turn) releaseIfBroken() {
	if !t.settings.Evict || t.settings.ReleaseBrokenAfter == 0 || !t.isBroken() || t.evictions.wholes[t.gang.Key] > 0 {
		return
	}
	due := t.gang.Phase.Since.Add(t.settings.ReleaseBrokenAfter)
	if !t.state.Now.Before(due) {
		if picker := t.newPicker(victims.Claim{Gang: t.gang}); picker.TakeClaimant() {
			t.addVictims(picker.Victims())
			return
		}
		due = t.state.Now.Add(reprieve)
	}
	t.waiting.alarms.Set(t.gang, due)
}
