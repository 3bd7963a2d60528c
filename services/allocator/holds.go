package allocator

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

// reopenHolds gives the gang's held room back. Holds are placed anew in every
// turn, so each moves or ends as soon as it no longer fits or serves.
func (t *turn) reopenHolds() {
	for _, hold := range t.plan.Holds {
		for _, node := range hold.Nodes {
			t.release(node, hold.Needs.Requests)
		}
		if hold.LostAt.IsZero() {
			t.launcher = &hold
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
	if pod.Launcher && t.gang.PromisedLauncher() != nil {
		return
	}
	at := slices.IndexFunc(t.lost, func(hold *events.Hold) bool { return hold.Role == pod.Role && events.Same(hold.Needs, pod.Needs) })
	if at < 0 {
		// The replacement's claims are not known; it will prefer the same node.
		hold := &events.Hold{Template: events.Template{Role: pod.Role, Labels: pod.Labels, Needs: pod.Needs}}
		if len(events.JSON(t.lost))+len(events.JSON(hold)) > maxHoldBytes {
			return
		}
		at, t.lost = len(t.lost), append(t.lost, hold)
	}
	if hold := t.lost[at]; hold.Count < maxAssigned {
		hold.Count, hold.Nodes, hold.LostAt = hold.Count+1, append(slices.Clip(hold.Nodes), pod.Node), t.state.Now
	}
}

// promiseLauncher returns the member that stands for a gated launcher with no pod yet.
func (t *turn) promiseLauncher(template *events.Template) (member, *events.Reason) {
	hold := &events.Hold{Template: *template, Count: 1}
	if t.launcher != nil {
		hold.Nodes = t.launcher.Nodes
	}
	launcher := promise(hold)[0]
	launcher.Required = true
	return launcher, t.resolveClaims(&launcher, holdID(t.gang, -1))
}

// holdForRepair keeps what room it can for the members that a running gang has lost, and for its launcher.
func (t *turn) holdForRepair() {
	gang := t.gang
	if len(t.lost) == 0 || !gang.Admitted() || gang.Tally[cluster.Bound] == 0 || t.plan.BackingOff() || t.overdue ||
		(gang.MPIJob != nil && gang.MPIJob.MPIJob != nil && !gang.MPIJob.Active) {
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
			t.unplaced, t.holds = append(t.unplaced, promise(hold)...), append(t.holds, hold)
		}
	}
	if len(t.unplaced) == 0 {
		return
	}
	if template := gang.PromisedLauncher(); template != nil {
		if launcher, why := t.promiseLauncher(template); why == nil {
			t.unplaced = append(t.unplaced, launcher)
		}
	}
	var err error
	if t.reach, err = t.fleet.ReachOf(gang.Group.Network); err == nil {
		t.divide()
		t.place(cluster.Minimum{}, true)
	}
}
