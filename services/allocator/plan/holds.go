package plan

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

const (
	// A running gang's room is held for this long for a lost pod's replacement to be created,
	replacementPatience = time.Minute
	// and for this long for replacements that exist to find all the room that they need. It is also
	// held for this long for a casualty to be deleted, which takes Kubernetes 300 s, and then for it to go.
	repairPatience = 10 * time.Minute
	// maxHoldBytes bounds what a placement remembers of lost pods.
	maxHoldBytes = 512 << 10
)

// ReopenHolds ends the gang's holds, and adds those for the pods that it has just lost to Lost.
// Holds are placed anew in every turn, so each moves or ends as soon as it no longer fits or serves.
func (p *Plan) ReopenHolds() {
	if p.repair.reopened = true; p.record.Repair != nil {
		p.repair.former = map[types.UID]*events.Hold{}
	}
	for _, hold := range p.record.Holds {
		switch {
		case hold.LostAt.IsZero():
			p.Promised = append(p.Promised, &hold)
		case hold.Replaces == "":
			p.Lost = append(p.Lost, &hold)
		case p.outlivesItsPod(hold) && !slices.ContainsFunc(p.news.Vacated, func(pod *events.Pod) bool { return pod.UID == hold.Replaces }):
			hold.Replaces, hold.LostAt = "", p.now
			p.Lost = append(p.Lost, &hold)
		default:
			p.repair.former[hold.Replaces] = &hold
		}
	}
	p.record.Holds = nil
	losses := p.news.Losses
	if p.Broken() || p.gang.Restarts() { // a casualty has a hold of its own until it goes, and any other pod keeps its room by being there
		losses = p.news.Vacated
	}
	for _, pod := range losses {
		p.noteLoss(pod)
	}
}

func (p *Plan) noteLoss(pod *events.Pod) {
	if cluster.CountPromised(p.gang.Promised(), pod.Role) > 0 {
		return
	}
	at := slices.IndexFunc(p.Lost, func(hold *events.Hold) bool {
		return hold.Role == pod.Role && events.Same(hold.Needs, pod.Needs) && p.inOneSubgroup(hold.Labels, pod.Labels)
	})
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
		hold.LostAt = p.now
		if former := p.repair.former[pod.UID]; former != nil && len(former.Nodes) > 0 {
			hold.Nodes = append(slices.Clip(hold.Nodes), former.Nodes[0])
		} else if pod.Mishap.Fault == "" {
			hold.Nodes = append(slices.Clip(hold.Nodes), pod.Node)
		}
	}
}

func (p *Plan) inOneSubgroup(a, b map[string]string) bool {
	policyOfA, nameOfA := p.gang.SubgroupOf(a)
	policyOfB, nameOfB := p.gang.SubgroupOf(b)
	return policyOfA == policyOfB && nameOfA == nameOfB
}

// HoldForRepair keeps, of the Lost holds, those that a running gang still needs for its minimum, and returns them to be placed.
func (p *Plan) HoldForRepair() (kept []*events.Hold) {
	gang := p.gang
	if len(p.Lost) == 0 || (gang.Tally[cluster.Bound] == 0 && !p.Broken() && !gang.Restarts()) || p.state.Stalled() || gang.Halted() {
		return nil
	}
	lacking, patience := p.wanted(), p.patience()
	if gang.Restarts() && !p.Broken() {
		for role, pods := range gang.Roles {
			lacking = lacking.Less(role, pods[cluster.Leaving])
		}
	}
	for _, hold := range p.Lost {
		hold.Count = min(hold.Count, mostOf(lacking, hold.Role))
		if hold.Count > 0 && p.waitUntil(cmp.Or(p.repair.next.LostAt, hold.LostAt).Add(patience)) {
			lacking, kept = lacking.Less(hold.Role, hold.Count), append(kept, hold)
		}
	}
	p.holds = append(p.holds, kept...)
	return kept
}

// patience is how long after a loss room is held. A job that restarts makes no pods until the old ones have gone, casualties among them.
func (p *Plan) patience() time.Duration {
	pods := p.gang.Members()
	if (p.gang.LackingNext(cluster.Tally.Placeable).Met() && pods.Placeable() >= p.repair.next.Members) || (p.Broken() && pods[cluster.Leaving]+len(p.repair.candidates) > 0) {
		return repairPatience
	}
	return replacementPatience
}

// wanted returns what room may be held for, if some more members are lost.
func (p *Plan) wanted(lost ...*cluster.Pod) cluster.Minimum {
	gang, gone := p.gang, slices.Concat(p.Reopened, lost)
	lacking := gang.LackingNext(cluster.Tally.PlacedOrAssigned, gone...)
	if gang.Growing() { // nothing is held for the new part of a minimum, which waits its turn
		lacking = gang.LackingOfFormer(cluster.Tally.PlacedOrAssigned, gone...)
	}
	lacking.Total = max(lacking.Total, p.repair.next.Members-gang.Members().PlacedOrAssigned()+len(gone))
	for _, pod := range p.added {
		lacking = lacking.Less(pod.Role, 1)
	}
	return lacking
}

// mostOf returns how many members of a role a minimum could have use for.
func mostOf(lacking cluster.Minimum, role string) int {
	return max(lacking.Total, lacking.Roles[role], lacking.InSubgroups)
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
	lacking := p.gang.LackingNext(cluster.Tally.PlacedOrAssigned, p.Reopened...)
	if p.repair.next.Members > 0 && lacking.Met() { // the replacements that have come for other members count as well
		lacking.Total = min(p.wanted().Total, p.gang.Tally[cluster.Waiting])
	}
	return lacking
}

// KeepsRoom reports whether the gang has holds, or pods that it is placing again. The wait queue's pools do not count that room.
func (p *Plan) KeepsRoom() bool { return len(p.holds)+len(p.Reopened) > 0 }
