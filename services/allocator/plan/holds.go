package plan

import (
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

const (
	// A running gang's room is held for this long for a lost pod's replacement to be created,
	replacementPatience = time.Minute
	// and for this long for replacements that exist to find all the room that they need.
	repairPatience = 10 * time.Minute
	// maxHoldBytes bounds what a placement remembers of lost pods.
	maxHoldBytes = 512 << 10
)

// ReopenHolds ends the gang's holds, and adds those for the pods that it has just lost to Lost.
// Holds are placed anew in every turn, so each moves or ends as soon as it no longer fits or serves.
func (p *Plan) ReopenHolds() {
	for _, hold := range p.record.Holds {
		if hold.LostAt.IsZero() {
			p.Promised = append(p.Promised, &hold)
		} else {
			p.Lost = append(p.Lost, &hold)
		}
	}
	p.record.Holds = nil
	for _, pod := range p.news.Losses {
		p.noteLoss(pod)
	}
}

func (p *Plan) noteLoss(pod *events.Pod) {
	if cluster.CountPromised(p.gang.Promised(), pod.Role) > 0 {
		return
	}
	at := slices.IndexFunc(p.Lost, func(hold *events.Hold) bool { return hold.Role == pod.Role && events.Same(hold.Needs, pod.Needs) })
	if at < 0 {
		// The replacement's claims are not known; it will prefer the same node.
		hold := &events.Hold{Template: events.Template{Role: pod.Role, Labels: pod.Labels, Needs: pod.Needs}}
		if len(events.JSON(p.Lost))+len(events.JSON(hold)) > maxHoldBytes {
			return
		}
		at = len(p.Lost)
		p.Lost = append(p.Lost, hold)
	}
	if hold := p.Lost[at]; hold.Count < MaxMembers {
		hold.Count++
		if hold.LostAt = p.now; pod.Mishap.Fault == "" {
			hold.Nodes = append(slices.Clip(hold.Nodes), pod.Node)
		}
	}
}

// HoldForRepair keeps, of the Lost holds, those that a running gang still needs for its minimum, and returns them to be placed.
func (p *Plan) HoldForRepair() (kept []*events.Hold) {
	gang := p.gang
	if len(p.Lost) == 0 || gang.Tally[cluster.Bound] == 0 || p.state.Stalled() || (gang.MPI() != nil && !gang.MPI().Active) {
		return nil
	}
	patience := replacementPatience
	if gang.LackingNext(cluster.Tally.Placeable).Met() {
		patience = repairPatience
	}
	lacking := p.Lacking()
	if gang.Growing() { // nothing is held for the new part of a minimum, which waits its turn
		lacking = gang.LackingOfFormer(cluster.Tally.PlacedOrAssigned, p.Reopened...)
	}
	for _, hold := range p.Lost {
		hold.Count = min(hold.Count, max(lacking.Total, lacking.Roles[hold.Role], lacking.InSubgroups))
		if hold.Count > 0 && p.waitUntil(hold.LostAt.Add(patience)) {
			lacking, kept = lacking.Less(hold.Role, hold.Count), append(kept, hold)
		}
	}
	p.holds = append(p.holds, kept...)
	return kept
}

// BacksOffForNoPod reports whether a running gang backs off and has only promised members left to place, as when its
// launcher's pod was deleted while its claims were being made ready. Nothing is left to be refused, so their room is held.
func (p *Plan) BacksOffForNoPod() bool {
	gang := p.gang
	return p.state.GaveUp() && gang.Tally[cluster.Bound] > 0 && gang.Tally.Unbound() == 0 && len(gang.Promised()) > 0 && gang.Started()
}

// KeepsHolds reports whether the holds stay as they are. The binds in flight may yet make an overdue gang
// whole, and pods that come for room which was held during a back-off can take it only after that.
func (p *Plan) KeepsHolds() bool {
	gang := p.gang
	return p.state == Overdue || (p.state.GaveUp() && gang.Placement.BackingOff() && gang.Tally[cluster.Bound] > 0 && gang.Tally.Unbound() > 0)
}

// LostPromised reports whether a pod has just gone from the placement of a gang with promises. Its room is free until the gang's turn.
func (p *Plan) LostPromised() bool {
	return p.gang.Placement != nil && len(p.gang.Promised()) > 0 && slices.ContainsFunc(p.gang.Placement.Members, p.hasDeparted)
}

// Lacking returns what the gang's next minimum lacks beside the members that were bound or being bound when the cycle began.
func (p *Plan) Lacking() cluster.Minimum {
	return p.gang.LackingNext(cluster.Tally.PlacedOrAssigned, p.Reopened...)
}

// KeepsRoom reports whether the gang has holds, or pods that it is placing again. The wait queue's pools do not count that room.
func (p *Plan) KeepsRoom() bool { return len(p.holds)+len(p.Reopened) > 0 }
