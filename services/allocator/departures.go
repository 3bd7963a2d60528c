package allocator

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// departures counts the members that have ended or gone while a placement is under way, by what is known of their binds.
type departures struct{ bound, unbound, unknown int }

// followDepartures strikes those members off the plan. One that was not seen bound
// counts as a failed bind, which no shell may live to report.
func (t *turn) followDepartures() {
	gang, plan := t.gang, &t.plan
	if len(plan.Members) == 0 || (len(t.losses) == 0 && !slices.ContainsFunc(plan.Members, t.hasDeparted)) {
		return
	}
	gone := t.countDepartures()
	plan.Members = slices.DeleteFunc(slices.Clone(plan.Members), t.hasDeparted)
	// Long after the placement, those that are not known to be unbound may have been bound, and the gang have trained.
	ran, late := gone.bound, t.state.Now.Sub(plan.At) > bindPatience
	if late {
		ran += gone.unknown
	}
	switch {
	case gang.Lacking(cluster.Tally.Placed).Least() <= ran || (late && gone.unbound == 0 && !t.binding() && plan.Trouble == nil):
		plan.Began = true
	case gone.unbound+gone.unknown > 0 && len(plan.Members) > 0 && !gang.Lacking(cluster.Tally.PlacedOrAssigned).Met():
		t.failBind("a member went before it was bound", "")
	}
}

func (t *turn) hasDeparted(member events.Assignment) bool {
	pod := t.gang.Pods[member.Pod]
	return pod == nil || (pod.Stage != cluster.Assigned && pod.Stage != cluster.Bound)
}

func (t *turn) countDepartures() (gone departures) {
	var lost cluster.Set[types.UID]
	for _, pod := range t.losses {
		lost.Add(pod.UID)
	}
	gone.bound = len(lost)
	for _, member := range t.plan.Members {
		switch pod := t.gang.Pods[member.Pod]; {
		case !t.hasDeparted(member) || lost.Has(member.Pod):
		case pod != nil && pod.Node != "":
			gone.bound++
		case pod != nil:
			gone.unbound++
		default:
			gone.unknown++
		}
	}
	return gone
}
