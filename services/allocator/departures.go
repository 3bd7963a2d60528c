package allocator

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// departures counts the members of a placement that have ended or gone, by what is known of their binds.
type departures struct{ bound, unbound, unknown int }

// followDepartures strikes those members off. One that was not seen bound
// counts as a failed bind, which no shell may live to report.
func (t *turn) followDepartures() {
	gang, plan := t.gang, &t.plan
	if !slices.ContainsFunc(plan.Members, t.hasDeparted) {
		return
	}
	gone := t.countDepartures()
	plan.Members = slices.DeleteFunc(slices.Clone(plan.Members), t.hasDeparted)
	if gone.unbound+gone.unknown == 0 || len(plan.Members) == 0 || gang.Lacking(cluster.Tally.PlacedOrAssigned).Met() {
		return
	}
	// Long after the placement, the gang may have trained in between unless it is certain to have lacked a member.
	neverWhole := (gone.unbound > 0 || t.binding()) && gang.Lacking(cluster.Tally.Placed).Total > gone.bound+gone.unknown
	if neverWhole || t.state.Now.Sub(plan.At) <= bindPatience {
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
	for _, member := range t.plan.Members {
		switch pod := t.gang.Pods[member.Pod]; {
		case !t.hasDeparted(member):
		case lost.Has(member.Pod) || (pod != nil && pod.Node != ""):
			gone.bound++
		case pod != nil:
			gone.unbound++
		default:
			gone.unknown++
		}
	}
	return gone
}
