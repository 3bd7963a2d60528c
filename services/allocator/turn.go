package allocator

import (
	"cmp"
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// maxAssigned bounds the pods of one placement, so that it fits a message. Spare members beyond it follow later.
const maxAssigned = 8192

// turn is one gang's part in a round.
type turn struct {
	*round
	gang *cluster.Gang
	news
	// partial is set for a gang that takes room already. It goes first, since that room idles until it is whole.
	partial  bool
	priority int32

	// plan becomes the gang's Placement if it differs. holds become its Holds.
	plan  events.Placement
	holds []*events.Hold
	// promised and lost are the holds that the gang had when the turn began.
	promised, lost []*events.Hold
	// reopened are pods that the state still shows as assigned, and that are to be placed again.
	reopened []*cluster.Pod
	// overdue is set for a gang whose binds have been failing for too long.
	overdue bool

	// unplaced are the members that may be placed and have not been.
	unplaced []member
	// whole is set once the minimum is bound or assigned.
	whole      bool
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
	r.waiting.remove(gang)
	t := &turn{round: r, gang: gang, news: r.news[gang]}
	if gang.Placement != nil {
		t.plan = *gang.Placement
		t.followPlan()
	}
	if t.hasMembersToPlace() {
		t.priority = r.state.Priority(gang)
		t.partial = len(gang.Holds())+len(t.reopened) > 0 || (gang.Tally[cluster.Bound]+gang.Tally[cluster.Assigned] > 0 && !gang.Started())
	}
	return t
}

// hasMembersToPlace costs nothing, since it is asked again for every pod of a gang that arrives or is being bound.
func (t *turn) hasMembersToPlace() bool {
	if !t.gang.Admitted() {
		return false
	}
	return len(t.gang.Holds())+len(t.reopened)+len(t.losses) > 0 ||
		(t.gang.Tally[cluster.Waiting] > 0 || len(t.gang.Promised()) > 0) && t.gang.Lacking(placeable).Met()
}

func (t *turn) compareRank(other *turn) int {
	if t.partial != other.partial {
		if t.partial {
			return -1
		}
		return 1
	}
	return cmp.Compare(other.priority, t.priority)
}

func (t *turn) placeMinimum() {
	if len(t.plan.Claims) > 0 && !t.plan.BackingOff() {
		return // everything stays as it is until the claims are ready
	}
	t.reopenHolds()
	for _, pod := range t.reopened {
		t.release(pod.Assignment.Node, pod.Needs.Requests)
		t.seat(pod.UID, placement.Occupant{})
		t.stalePods.Add(pod.UID)
	}
	if !t.gang.Admitted() {
		return
	}
	t.topology, t.warning = placement.ParseTopology(t.gang.Group.Topology)
	if t.why = t.whyNotReady(); t.why == nil {
		t.why = t.completeMinimum()
	}
	if t.whole = t.why == nil; !t.whole {
		t.holdForRepair()
	}
}

// completeMinimum places what the minimum lacks, or returns the reason why it cannot.
func (t *turn) completeMinimum() *events.Reason {
	gang := t.gang
	members, keptBack := t.gatherPods()
	if t.unplaced = members; len(keptBack) > 0 && !gang.Lacking(placeable, keptBack...).Met() {
		return t.claimFault
	}
	lacking := gang.Lacking(cluster.Tally.PlacedOrAssigned, t.reopened...)
	inherit(t.unplaced, t.lost)
	lacking = t.redeemPromises(lacking)
	if why := t.addPromised(); why != nil {
		return why
	}
	if len(t.unplaced) == 0 {
		return nil
	}
	t.warning = cmp.Or(t.warning, t.unknownRoles())
	t.usesCatalogue = t.usesCatalogue || gang.Group.Network != nil || len(gang.Group.Subgroups) > 0
	var err error
	if t.reach, err = t.fleet.ReachOf(gang.Group.Network); err != nil {
		return invalid("networkTopology", err)
	}
	subgroupsNeeded, why := t.divide()
	switch {
	case why != nil:
		return why
	case lacking.Total > maxAssigned:
		return &events.Reason{Cause: events.TooLarge, Name: "pods", Need: lacking.Total, Have: maxAssigned}
	case lacking.Met() && !subgroupsNeeded && !slices.ContainsFunc(t.unplaced, func(m member) bool { return m.Required }):
		return nil
	}
	return t.place(lacking, false)
}

func (t *turn) placeSpares() {
	if !t.whole {
		return
	}
	if t.unplaced = t.unplaced[:max(0, min(len(t.unplaced), maxAssigned-len(t.plan.Members)))]; len(t.unplaced) > 0 {
		t.divide() // the minimum has just made some subgroups whole
		t.why = t.place(cluster.Minimum{}, true)
	}
	if len(t.plan.Claims) > 0 {
		t.why = nil // the turn after this plan is recorded says that it waits for claims
	} else if t.why = cmp.Or(t.why, t.claimFault); t.why != nil {
		t.why.Spare = true
	}
}

func (t *turn) placementDecision() events.Event {
	old, plan := t.gang.Placement, t.plan
	for _, hold := range t.holds {
		plan.Holds, plan.Group = append(plan.Holds, *hold), t.gang.Group.Object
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
		len(old.Claims) == len(plan.Claims) && events.Same(old.Holds, plan.Holds) && events.Same(old.Trouble, plan.Trouble):
		return nil
	}
	return &plan
}
