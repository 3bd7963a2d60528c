package plan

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
func (p *Plan) followDepartures() {
	gang, record := p.gang, &p.record
	if len(record.Members) == 0 || (len(p.news.Losses) == 0 && !slices.ContainsFunc(record.Members, p.hasDeparted)) {
		return
	}
	gone := p.countDepartures()
	record.Members = slices.DeleteFunc(slices.Clone(record.Members), p.hasDeparted)
	// Long after the placement, the unknown ones may have been bound, and the gang have trained.
	mayHaveTrained := p.isOld() && (gone.lacking.Least() <= gone.unknown || (gone.unbound == 0 && !p.bindsInFlight() && record.Trouble == nil))
	switch {
	case record.Began || gone.lacking.Met() || mayHaveTrained:
		record.Began = true
	case gone.unbound+gone.unknown > 0 && len(record.Members) > 0 && !gang.Lacking(cluster.Tally.PlacedOrAssigned).Met():
		p.bindFailed("a member went before it was bound", "")
	}
}

// isOld reports whether the listed members may have run for long, unseen by a watch that has stalled.
func (p *Plan) isOld() bool { return p.now.Sub(p.record.At) > bindPatience }

func (p *Plan) hasDeparted(member events.Assignment) bool {
	pod := p.gang.Pods[member.Pod]
	return pod == nil || pod.Stage == cluster.Failed || pod.Stage == cluster.Leaving
}

func (p *Plan) countDepartures() departures {
	gone := departures{lacking: p.gang.Lacking(cluster.Tally.Placed)}
	var lost cluster.Set[types.UID]
	for _, pod := range p.news.Losses {
		lost.Add(pod.UID)
		gone.lacking = gone.lacking.Less(pod.Role, 1)
	}
	for _, member := range p.record.Members {
		switch pod := p.gang.Pods[member.Pod]; {
		case !p.hasDeparted(member) || lost.Has(member.Pod):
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

// hasBegun is what the record's Began is to be. It is set only once something threatens
// the gang, which saves most placements a second record.
func (p *Plan) hasBegun() bool {
	threatened := p.record.Trouble != nil || p.gang.Tally[cluster.Succeeded] > 0
	return len(p.record.Members) > 0 && (p.record.Began || (threatened && p.gang.Group != nil && p.gang.Started()))
}
