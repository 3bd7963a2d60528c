package allocator

import (
	"cmp"
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
)

const (
	// maxAssigned bounds the pods of one placement, so that it fits a message. Spare members beyond it follow later.
	maxAssigned = 8192
	// Where gangs compete, each helping of spare members is this part of those before. That bounds both the unfairness and the helpings.
	helpingDivisor = 16
)

// turn is one gang's part in a round.
type turn struct {
	*round
	gang *cluster.Gang
	// place is nil for a gang that has no members to place.
	place *place
	news
	// partial is set for a gang that takes room already. It goes first, and no reservation binds its minimum.
	partial, begun bool

	// plan becomes the gang's Placement if it differs. holds become its Holds.
	plan  events.Placement
	holds []*events.Hold
	// promised and lost are the holds that the gang had when the turn began.
	promised, lost []*events.Hold
	// reopened are pods that the state still shows as assigned, and that are to be placed again.
	reopened []*cluster.Pod
	// overdue is set for a gang whose binds have been failing for too long.
	overdue bool
	// evicted is set while the gang is being evicted whole.
	evicted *events.Reason
	// preempting is set if it will fit once its victims have gone.
	preempting *reservation

	// unplaced are the members that may be placed and have not been. taken sums those that have, and helped counts the spare ones.
	unplaced []member
	taken    events.Resources
	helped   int
	// whole is set once the minimum is bound or assigned.
	whole      bool
	failed     *failed
	why        *events.Reason
	claimFault *events.Reason
	// usesCatalogue is set if claims or the network bear on the outcome.
	usesCatalogue bool

	topology *placement.Topology
	reach    *placement.Reach
	warning  error
}

// news is what has happened to a gang since its last turn, and cannot be read from the state.
type news struct {
	refusals []*events.Refusal
	losses   []*events.Pod
}

func (r *round) newTurn(gang *cluster.Gang) *turn {
	r.waiting.forget(gang)
	t := &turn{round: r, gang: gang, news: r.news[gang]}
	r.turns[gang] = t
	if gang.Placement != nil {
		t.plan = *gang.Placement
		t.followVictims()
		t.followPlan()
	}
	t.partial = t.hasMembersToPlace() && (len(gang.Holds())+len(t.reopened) > 0 || idles(gang))
	return t
}

// idles reports whether a gang takes room and cannot yet use it. Promised members count even
// if nothing is held for them, as after the loss of the log.
func idles(gang *cluster.Gang) bool {
	return gang.Tally[cluster.Bound]+gang.Tally[cluster.Assigned] > 0 && (!gang.Started() || len(gang.Promised()) > 0)
}

// hasMembersToPlace costs nothing, since it is asked again for every pod of a gang that arrives or is being bound.
func (t *turn) hasMembersToPlace() bool {
	if !t.gang.Admitted() {
		return false
	}
	return len(t.gang.Holds())+len(t.reopened)+len(t.losses) > 0 ||
		(t.gang.Tally[cluster.Waiting] > 0 || len(t.gang.Promised()) > 0) && t.gang.Lacking(placeable).Met()
}

// begin places the minimum. The turn ends there unless there are spare members to place.
func (t *turn) begin() {
	t.begun = true
	t.served = append(t.served, t)
	t.waiting.markPartial(t.place, t.partial)
	t.releaseIfBroken()
	t.evicted = t.evictions.reasonOf(t.gang)
	if len(t.plan.Claims) == 0 || t.plan.BackingOff() { // or else everything stays as it is until the claims are ready
		t.placeMinimum()
	}
	if t.place != nil {
		t.place.Note.spare, t.place.Note.entitled = t.whole || len(t.plan.Claims) > 0, nil
	}
	t.waiting.markPartial(t.place, t.partial && !t.whole)
	room := maxAssigned - len(t.plan.Members)
	if !t.whole || room <= 0 || len(t.unplaced) == 0 {
		t.end()
		return
	}
	t.unplaced = t.unplaced[:min(len(t.unplaced), room)]
	if len(t.taken) > 0 && !t.partial {
		t.reserve(t.gang, nil) // it has what it was waiting for
	}
}

func (t *turn) placeMinimum() {
	// Past its patience a gang only waits for the binds in flight. They may yet make it whole, so its holds stay.
	// So do those of a victim that still runs, which may yet be spared.
	lastChance := (t.overdue || t.evicted != nil) && !t.plan.BackingOff() && t.gang.Admitted()
	if !lastChance {
		t.reopenHolds()
	}
	for _, pod := range t.reopened {
		t.release(pod.Assignment.Node, pod.Needs.Requests)
		t.seat(pod.UID, placement.Occupant{})
		t.stalePods.Add(pod.UID)
	}
	if !t.gang.Admitted() {
		return
	}
	t.topology, t.warning = placement.ParseTopology(t.gang.Group.Topology)
	if t.why = t.whyNotReady(); t.why == nil && t.place != nil {
		t.why = t.completeMinimum()
	}
	if t.whole = t.why == nil; !t.whole && !t.displace() {
		t.holdForRepair()
	}
}

// completeMinimum places what the minimum lacks, or returns the reason why it cannot.
func (t *turn) completeMinimum() *events.Reason {
	if !t.partial && !t.place.Note.spare && t.isBehind() {
		return t.notFirst()
	}
	lacking, needed, why := t.gatherMinimum()
	if why != nil || !needed {
		return why
	}
	why = t.solve(t.fleet.PlaceMinimum, lacking, len(t.unplaced))
	if t.failed != nil && t.claimsShare() {
		why = t.solve(t.fleet.PlaceMinimum, lacking, len(t.unplaced))
	}
	return why
}

// gatherMinimum lists the unplaced members. It returns what the minimum lacks and whether it needs any of them, or else why it cannot be made.
func (t *turn) gatherMinimum() (lacking cluster.Minimum, needed bool, why *events.Reason) {
	gang := t.gang
	members, keptBack := t.gatherPods()
	t.unplaced = members
	if len(keptBack) > 0 && !gang.Lacking(placeable, keptBack...).Met() {
		return lacking, false, t.claimFault
	}
	lacking = gang.Lacking(cluster.Tally.PlacedOrAssigned, t.reopened...)
	inherit(t.unplaced, t.lost)
	lacking = t.redeemPromises(lacking)
	if why = t.addPromised(); why != nil || len(t.unplaced) == 0 {
		return lacking, false, why
	}
	if why = tooVaried(t.unplaced); why != nil {
		return lacking, false, why
	}
	t.warning = cmp.Or(t.warning, t.unknownRoles())
	t.usesCatalogue = t.usesCatalogue || gang.Group.Network != nil || len(gang.Group.Subgroups) > 0
	var err error
	if t.reach, err = t.fleet.ReachOf(gang.Group.Network); err != nil {
		return lacking, false, invalid("networkTopology", err)
	}
	if needed, why = t.formSubgroups(); why == nil && lacking.Total > maxAssigned {
		why = &events.Reason{Cause: events.TooLarge, Name: "pods", Need: lacking.Total, Have: maxAssigned}
	}
	return lacking, needed || !lacking.Met() || slices.ContainsFunc(t.unplaced, func(m member) bool { return m.Required }), why
}

// isBehind reports whether the queue goes strictly in order, and an earlier gang lacks its minimum.
func (t *turn) isBehind() bool {
	first := t.deskOf(t.place.Queue).firstUnstarted()
	return first != nil && first.Compare(&t.place.Ticket) < 0
}

func (t *turn) notFirst() *events.Reason {
	t.place.Note.behind = true
	return &events.Reason{Cause: events.NotFirst, Name: t.place.Queue}
}

// placeSpares places a helping of the spare members if others compete for the room, and else all that fit.
func (t *turn) placeSpares(contested bool) {
	if t.isBehind() {
		t.why = t.notFirst()
		t.end()
		return
	}
	t.formSubgroups() // the last helping may have made some subgroups whole
	count := len(t.unplaced)
	if contested {
		count = t.helping(1 + t.helped/helpingDivisor)
	}
	t.helped += count
	if all := count == len(t.unplaced); !all {
		if t.solve(t.fleet.PlaceSpares, cluster.Minimum{}, count) == nil {
			return
		}
		t.formSubgroups()
	}
	t.why = t.solve(t.fleet.PlaceSpares, cluster.Minimum{}, len(t.unplaced))
	t.displace()
	t.end()
}

// end settles what the gang waits for, reserves and evicts.
func (t *turn) end() {
	next := t.preempting
	if t.place != nil {
		t.rest(t.place)
		t.await()
		switch {
		case next != nil || len(t.plan.Claims) > 0:
		case t.failed != nil:
			next = t.starve()
		case t.awaitsQuota():
			next = t.starveForQuota()
		}
	}
	t.reserve(t.gang, next)
	t.settleVictims()
	if !t.whole {
		return
	}
	if len(t.plan.Claims) > 0 {
		t.why = nil // the turn after this plan is recorded says that it waits for claims
	} else if t.why = cmp.Or(t.why, t.claimFault); t.why != nil {
		t.why.Spare = true
	}
}

func (t *turn) placementDecision() events.Event {
	old, plan := t.gang.Placement, t.plan
	plan.Began = t.hasBegun()
	for _, hold := range t.holds {
		plan.Holds = append(plan.Holds, *hold)
		plan.Group = t.gang.Group.Object
	}
	for _, hold := range plan.Holds {
		for _, node := range hold.Nodes {
			t.waiting.watchHold(t.gang, node)
		}
	}
	switch {
	case plan.Empty() && old == nil:
		return nil
	case plan.Empty():
		return &events.Placement{Group: old.Group}
	case old != nil && old.Group == plan.Group && old.At.Equal(plan.At) && slices.Equal(old.Members, plan.Members) &&
		old.Began == plan.Began && len(old.Claims) == len(plan.Claims) && events.Same(old.Holds, plan.Holds) && events.Same(old.Trouble, plan.Trouble) &&
		slices.EqualFunc(old.Victims, plan.Victims, events.Victim.Equal):
		return nil
	}
	return &plan
}
