package allocator

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// departures are the members that have failed or gone while a placement is under way, by what is known of their binds.
type departures struct {
	// lacking is what the minimum would lack if those that were seen bound were still there.
	lacking          cluster.Minimum
	unbound, unknown int
}

// followDepartures strikes those members off the plan. One that was not seen bound
// counts as a failed bind, which no shell may live to report.
func (t *turn) followDepartures() {
	gang, plan := t.gang, &t.plan
	if len(plan.Members) == 0 || (len(t.losses) == 0 && !slices.ContainsFunc(plan.Members, t.hasDeparted)) {
		return
	}
	gone := t.countDepartures()
	plan.Members = slices.DeleteFunc(slices.Clone(plan.Members), t.hasDeparted)
	// Long after the placement, the unknown ones may have been bound, and the gang have trained.
	mayHaveTrained := t.planIsOld() && (gone.lacking.Least() <= gone.unknown || (gone.unbound == 0 && !t.binding() && plan.Trouble == nil))
	switch {
	case plan.Began || gone.lacking.Met() || mayHaveTrained:
		plan.Began = true
	case gone.unbound+gone.unknown > 0 && len(plan.Members) > 0 && !gang.Lacking(cluster.Tally.PlacedOrAssigned).Met():
		t.failBind("a member went before it was bound", "")
	}
}

// planIsOld reports whether the listed members may have run for long, unseen by a watch that has stalled.
func (t *turn) planIsOld() bool { return t.state.Now.Sub(t.plan.At) > bindPatience }

func (t *turn) hasDeparted(member events.Assignment) bool {
	pod := t.gang.Pods[member.Pod]
	return pod == nil || pod.Stage == cluster.Failed || pod.Stage == cluster.Leaving
}

func (t *turn) countDepartures() departures {
	gone := departures{lacking: t.gang.Lacking(cluster.Tally.Placed)}
	var lost cluster.Set[types.UID]
	for _, pod := range t.losses {
		lost.Add(pod.UID)
		gone.lacking = gone.lacking.Less(pod.Role, 1)
	}
	for _, member := range t.plan.Members {
		switch pod := t.gang.Pods[member.Pod]; {
		case !t.hasDeparted(member) || lost.Has(member.Pod):
		case pod == nil:
			gone.unknown++
		case pod.Node == "":
			gone.unbound++
		default:
			gone.lacking = gone.lacking.Less(pod.Role, 1)
		}
	}
	return gone
}

// hasBegun is what the plan's Began is to be. It changes only once something threatens
// the gang, which spares most placements a second record.
func (t *turn) hasBegun() bool {
	threatened := t.plan.Trouble != nil || t.gang.Tally[cluster.Succeeded] > 0
	return len(t.plan.Members) > 0 && (t.plan.Began || (threatened && t.gang.Group != nil && t.gang.Started()))
}
