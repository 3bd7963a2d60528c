package allocator

import (
	"cmp"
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

// reopenHolds gives the gang's held room back. Holds are placed anew in every
// turn, so each moves or ends as soon as it no longer fits or serves.
func (t *turn) reopenHolds() {
	for _, hold := range t.plan.Holds {
		for _, node := range hold.Nodes {
			t.release(node, hold.Needs.Requests)
		}
		if hold.LostAt.IsZero() {
			t.promised = append(t.promised, &hold)
		} else {
			t.lost = append(t.lost, &hold)
		}
	}
	if len(t.plan.Holds) > 0 {
		t.unseatHolds(t.gang)
		t.staleHolds.Add(t.gang)
	}
	t.plan.Holds = nil
	for _, pod := range t.losses {
		t.noteLoss(pod)
	}
}

func (t *turn) noteLoss(pod *events.Pod) {
	if cluster.CountPromised(t.gang.Promised(), pod.Role) > 0 {
		return
	}
	at := slices.IndexFunc(t.lost, func(hold *events.Hold) bool { return hold.Role == pod.Role && events.Same(hold.Needs, pod.Needs) })
	if at < 0 {
		// The replacement's claims are not known; it will prefer the same node.
		hold := &events.Hold{Template: events.Template{Role: pod.Role, Labels: pod.Labels, Needs: pod.Needs}}
		if len(events.JSON(t.lost))+len(events.JSON(hold)) > maxHoldBytes {
			return
		}
		at = len(t.lost)
		t.lost = append(t.lost, hold)
	}
	if hold := t.lost[at]; hold.Count < maxAssigned {
		hold.Count++
		hold.Nodes = append(slices.Clip(hold.Nodes), pod.Node)
		hold.LostAt = t.state.Now
	}
}

// redeemPromises lets the pods that have come for promised members inherit their holds, so that
// no other gang can come between. It returns what the minimum lacks beside them.
func (t *turn) redeemPromises(lacking cluster.Minimum) cluster.Minimum {
	promises := t.gang.Promised()
	for _, hold := range t.promised {
		still := cluster.CountPromised(promises, hold.Role)
		for i := 0; i < len(t.unplaced) && len(hold.Nodes) > still; i++ {
			if m := &t.unplaced[i]; m.Role == hold.Role {
				m.Prefer, m.Required, hold.Nodes = hold.Nodes[0], true, hold.Nodes[1:]
				lacking = lacking.Less(m.Role, 1)
			}
		}
	}
	return lacking
}

// addPromised adds the members that have no pods yet, or returns the reason why one cannot be placed.
func (t *turn) addPromised() *events.Reason {
	var members []member
	for _, promised := range t.gang.Promised() {
		if promised.Count > maxAssigned {
			return &events.Reason{Cause: events.TooLarge, Name: "pods", Need: promised.Count, Have: maxAssigned}
		}
		hold := &events.Hold{Template: *promised.Template, Count: promised.Count}
		if at := slices.IndexFunc(t.promised, func(old *events.Hold) bool { return old.Role == hold.Role }); at >= 0 {
			hold.Nodes = t.promised[at].Nodes
		}
		members = append(members, promise(hold)...)
	}
	for i := range members {
		members[i].Required = true
		if why := t.resolveClaims(&members[i], holdID(t.gang, -1-i)); why != nil {
			return why
		}
	}
	t.unplaced = append(t.unplaced, members...)
	return nil
}

// holdForRepair keeps what room it can for the members that a running gang has lost, and for its promised ones.
func (t *turn) holdForRepair() {
	gang := t.gang
	if len(t.lost) == 0 || !gang.Admitted() || gang.Tally[cluster.Bound] == 0 || t.plan.BackingOff() || t.overdue || t.evicted != nil ||
		(gang.MPI() != nil && !gang.MPI().Active) {
		return
	}
	patience := replacementPatience
	if gang.Lacking(placeable).Met() {
		patience = repairPatience
	}
	lacking := gang.Lacking(cluster.Tally.PlacedOrAssigned, t.reopened...)
	t.unplaced = nil
	for _, hold := range t.lost {
		hold.Count = min(hold.Count, max(lacking.Total, lacking.Roles[hold.Role]))
		if end := hold.LostAt.Add(patience); hold.Count > 0 && t.state.Now.Before(end) {
			t.waiting.alarms.Set(gang, end)
			lacking = lacking.Less(hold.Role, hold.Count)
			t.unplaced = append(t.unplaced, promise(hold)...)
			t.holds = append(t.holds, hold)
		}
	}
	if len(t.unplaced) == 0 {
		return
	}
	t.addPromised()
	var err error
	if t.reach, err = t.fleet.ReachOf(gang.Group.Network); err == nil {
		t.formSubgroups()
		minimum := t.failed
		t.solve(t.fleet.PlaceSpares, cluster.Minimum{}, len(t.unplaced))
		t.failed = cmp.Or(minimum, t.failed)
	}
}
