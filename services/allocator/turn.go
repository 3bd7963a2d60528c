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
	// partial is set for a gang that takes room already. It goes first, since that room idles until it is whole.
	partial  bool
	priority int32

	// plan becomes the gang's Placement if it differs.
	plan events.Placement
	// refused are pods that the state still shows as assigned, and that need a node again.
	refused []*cluster.Pod
	// overdue is set for a gang whose binds have been failing for too long.
	overdue bool
	// unplaced are the members that may be placed and have not been.
	unplaced []members
	// whole is set once the minimum is bound or assigned.
	whole bool
	why   *events.Reason

	topology *placement.Topology
	warning  error
}

func (r *round) newTurn(gang *cluster.Gang) *turn {
	r.waiting.remove(gang)
	t := &turn{round: r, gang: gang}
	if gang.Placement != nil {
		t.plan = *gang.Placement
	}
	t.followBinds()
	if t.hasMembersToPlace() {
		t.priority = r.state.Priority(gang)
		t.partial = len(gang.Holds()) > 0 || (gang.Tally[cluster.Bound]+gang.Tally[cluster.Assigned] > 0 && !gang.Started())
	}
	return t
}

// hasMembersToPlace costs nothing, since it is asked again for every pod of a gang that arrives or is being bound.
func (t *turn) hasMembersToPlace() bool {
	if !t.gang.Admitted() {
		return false
	}
	return len(t.gang.Holds()) > 0 || len(t.refused) > 0 ||
		(t.gang.Tally[cluster.Waiting] > 0 || t.gang.PromisedLauncher() != nil) && t.gang.Lacking(placeable).Met()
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
	gang := t.gang
	heldNode := t.releaseHolds()
	if !gang.Admitted() {
		delete(t.incomplete, gang)
		return
	}
	t.topology, t.warning = placement.ParseTopology(gang.Group.Topology)
	if t.why = t.whyNotReady(); t.why != nil {
		return
	}
	lacking := t.gatherMembers(heldNode)
	if len(t.unplaced) > 0 && t.warning == nil {
		t.warning = t.unknownRoles()
	}
	if lacking.Total > maxAssigned {
		t.why = &events.Reason{Cause: events.TooLarge, Need: lacking.Total, Have: maxAssigned}
	} else if !lacking.Met() || slices.ContainsFunc(t.unplaced, func(m members) bool { return m.Required }) {
		t.why = t.place(lacking, false)
	}
	t.whole = t.why == nil
}

func (t *turn) placeSpares() {
	room := maxAssigned - len(t.plan.Members)
	if !t.whole || len(t.unplaced) == 0 || room <= 0 {
		return
	}
	for i := range t.unplaced {
		t.unplaced[i].Count = min(t.unplaced[i].Count, room)
		room -= t.unplaced[i].Count
	}
	if t.why = t.place(cluster.Minimum{}, true); t.why != nil {
		t.why.Spare = true
	}
}

// gatherMembers fills unplaced, and returns what the minimum lacks beyond the required members.
func (t *turn) gatherMembers(heldNode string) cluster.Minimum {
	gang := t.gang
	lacking := gang.Lacking(cluster.Tally.PlacedOrAssigned, t.refused...)
	pods := slices.Clone(t.refused)
	if gang.Tally[cluster.Waiting] > 0 {
		for _, pod := range gang.Pods {
			if pod.Stage == cluster.Waiting {
				pods = append(pods, pod)
			}
		}
	}
	t.unplaced = batchesOf(pods)
	if needs := gang.PromisedLauncher(); needs != nil {
		launcher := promisedLauncher(needs)
		launcher.Prefer = heldNode
		t.unplaced = append(t.unplaced, launcher)
	} else if i := slices.IndexFunc(t.unplaced, func(m members) bool { return m.Count == 1 && m.pods[0].Launcher }); i >= 0 && heldNode != "" {
		// The launcher's pod has come. It inherits the hold if it fits there, and no other gang can come between.
		heir := &t.unplaced[i]
		heir.Required, heir.Prefer = true, heldNode
		lacking.Total--
		if lacking.Roles[heir.Role] > 1 {
			lacking.Roles[heir.Role]--
		} else {
			delete(lacking.Roles, heir.Role)
		}
	}
	return lacking
}

// releaseHolds gives the gang's held room back, and returns its node. A hold is
// placed anew in every turn, so it moves or ends as soon as it no longer fits or serves.
func (t *turn) releaseHolds() (node string) {
	for _, hold := range t.plan.Holds {
		t.release(hold.Node, hold.Requests)
		node = hold.Node
	}
	t.plan.Holds = nil
	for _, pod := range t.refused {
		t.release(pod.Assignment.Node, pod.Needs.Requests)
	}
	return node
}

func (t *turn) release(node string, requests events.Resources) {
	t.fleet.Release(node, requests)
	t.account(node, requests, -1)
}

// account notes room that was taken from the fleet, or given back, ahead of the log.
func (t *turn) account(node string, requests events.Resources, times int) {
	t.staleNodes.Add(node)
	clear(t.failures)
	if t.gang.Group != nil {
		t.ledger.Charge(t.gang.Group.Queue, requests, times)
	}
}

func (t *turn) placementDecision() events.Event {
	old := t.gang.Placement
	if t.plan.Empty() {
		if old == nil {
			return nil
		}
		return &events.Placement{Group: old.Group}
	}
	if old != nil && slices.Equal(old.Members, t.plan.Members) && events.Same(old.Holds, t.plan.Holds) &&
		events.Same(old.Trouble, t.plan.Trouble) && old.Group == t.plan.Group {
		return nil
	}
	plan := t.plan
	return &plan
}
