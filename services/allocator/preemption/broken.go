package preemption

import (
	"maps"
	"time"

	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/budget"
	"github.com/muster-scheduler/muster/services/allocator/members"
	"github.com/muster-scheduler/muster/services/allocator/plan"
	"github.com/muster-scheduler/muster/services/allocator/reservations"
	"github.com/muster-scheduler/muster/services/allocator/victims"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// restartRetry is how often a broken gang looks for room to begin anew.
const restartRetry = time.Minute

// isBroken asks for a member that has failed or waits, since a gang whose finished pods were deleted may also count as Unknown.
// One whose binds are under way will be completed or rolled back.
func isBroken(gang *cluster.Gang) bool {
	return (gang.Placement == nil || len(gang.Placement.Members) == 0) && gang.InPhase(scheduling.PodGroupUnknown) && gang.Tally.Unbound()+gang.Tally[cluster.Failed] > 0 &&
		!gang.Lacking(cluster.Tally.PlacedOrAssigned).Met() && !gang.Growing()
}

// FollowBroken notes whether a gang has been broken for too long. From then on, any gang that would start in its room may release it.
// It reports whether that has just come about, or else returns when it will, or zero.
func (e *Evictions) FollowBroken(gang *cluster.Gang) (due time.Time, overdue bool) {
	was := e.releasable.Has(gang)
	delete(e.releasable, gang)
	if !e.settings.Evict || e.settings.ReleaseBrokenAfter == 0 || !isBroken(gang) {
		return time.Time{}, false
	}
	if due = gang.Phase.Since.Add(e.settings.ReleaseBrokenAfter); e.state.Now.Before(due) {
		return due, false
	}
	if e.releasable.Add(gang); !was {
		e.budget.Changed(budget.Preempt)
	}
	return time.Time{}, !was
}

// IsReleasable reports whether a gang has been broken for too long.
func (e *Evictions) IsReleasable(gang *cluster.Gang) bool { return e.releasable.Has(gang) }

// ReleaseItself evicts what is left of a gang, if its whole minimum would then fit.
// Otherwise it returns when to ask again, or zero.
func (e *Evictions) ReleaseItself(who *reservations.Contender, p *plan.Plan, unplaced *members.Unplaced) (released bool, retryAt time.Time) {
	gang := who.Gang
	if e.wholes[gang.Key] > 0 {
		return false, time.Time{}
	}
	e.reservations.Show(e.reservations.ViewOf(who))
	running := cluster.Where(maps.Values(gang.Pods), func(pod *cluster.Pod) bool { return pod.Stage == cluster.Bound })
	picker, problem := e.newPicker(victims.Preemptor{Gang: gang}), unplaced.Anew()
	var nodes []string
	if problem != nil {
		nodes, _ = e.newSearch(who, problem, nil).run(running)
	}
	if nodes == nil || !picker.TakeItself() {
		return false, e.state.Now.Add(restartRetry)
	}
	itself := picker.Victims()
	if pod := e.faultUnder(gang); pod != nil && !isBroken(gang) {
		itself[0].Grounds = events.Relocated
		itself[0].Node, itself[0].Symptom = pod.Node, named(e.state.Nodes[pod.Node].Suspicion.Afflicting(pod.Pod))
	}
	e.add(gang, itself)
	p.Adopt()
	return true, time.Time{}
}
