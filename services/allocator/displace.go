package allocator

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/victims"
	"github.com/muster-scheduler/muster/shared/core"
)

// displace plans the evictions that let in what the turn's last attempt left out. It reports whether the gang now waits for victims.
func (t *turn) displace() bool {
	if !t.settings.Evict || t.failed == nil || len(t.plan.Claims) > 0 {
		return false
	}
	if own := t.reservations.of[t.gang]; len(t.reservations.seated) == maxSeated && (own == nil || own.Limit != "") {
		return false // the review that follows the end of another reservation tries again
	}
	note := &t.place.Note
	if !note.ripens.IsZero() && !t.state.Now.Before(note.ripens) {
		note.ripens, note.evictions = time.Time{}, failedPlan{}
	}
	t.wakeAt(note.ripens)
	t.view(t.place)
	looks := 0
	if t.victimsAwaited() > 0 {
		t.preempting, looks = t.keepClearing()
	}
	if note.preempting && t.preempting == nil {
		if len(t.taken) == 0 && len(t.plan.Victims) > 0 {
			t.evictions.setBack(t.gang, t.state.Now) // the room has gone to another
		}
		note.preempting = false
		t.view(t.place)
	}
	if t.preempting == nil && t.hasGrounds(t.place, t.failed.Failure.Least) && !t.state.NeverPreempts(t.gang) && t.evictions.trusts(t.waiting, t.gang) &&
		(len(t.plan.Victims) > 0 || t.evictions.allows(t.waiting, &note.evictions)) {
		// The minimum is all or nothing. Of spare members, fewer may do.
		for count := len(t.unplaced); t.preempting == nil && count > 0; count /= 2 {
			var more int
			t.preempting, more = t.planEviction(t.unplaced[:t.helping(count)])
			looks += more
			if !t.whole {
				break
			}
		}
		t.evictions.spend(t.state.Now, &note.evictions, looks, t.preempting == nil)
	}
	if t.preempting == nil {
		return false
	}
	t.why = &events.Reason{Cause: events.Preempting, Need: t.victimsAwaited()}
	return true
}

// awaitedVictims returns, in no order, the gang's victims. If it has none, it returns those of lower
// priorities in its queue, which would start in the room only to be evicted in their turn.
func (t *turn) awaitedVictims() (awaited []events.Victim) {
	if len(t.plan.Victims) > 0 || t.whole {
		return t.plan.Victims
	}
	for taker, all := range t.evictions.listed {
		if taker.Group != nil && taker.Group.Queue == t.place.Queue && t.state.Priority(taker) < t.place.Priority {
			awaited = append(awaited, all...)
		}
	}
	if len(awaited) > 0 && t.state.NeverPreempts(t.gang) {
		return nil
	}
	return awaited
}

func (t *turn) victimsAwaited() (pods int) {
	for _, victim := range t.awaitedVictims() {
		pods += len(victim.Pods)
	}
	return pods
}

// victimsHaveGone does not wait for those that are overdue.
func (t *turn) victimsHaveGone() bool {
	for _, victim := range t.awaitedVictims() {
		for _, uid := range victim.Pods {
			pod := t.state.Pods[uid]
			if pod != nil && pod.Location() != "" && (!pod.Deleting || t.state.Now.Before(pod.GoneBy.Add(overdueAfter))) {
				return false
			}
		}
	}
	return true
}

// seated returns the members that the gang's victims make room for, preferring the seats that they had.
func (t *turn) seated() []member {
	seats := map[types.UID]string{}
	if old := t.reservations.of[t.gang]; old != nil {
		for _, seat := range old.Seats {
			seats[seat.Pod] = seat.Node
		}
	}
	var members []member
	for _, m := range t.unplaced {
		if m.pod != nil && seats[m.pod.UID] != "" {
			m.Prefer = seats[m.pod.UID]
		} else if t.whole {
			continue
		}
		members = append(members, m)
	}
	return members
}

// keepClearing returns a reservation if the seated members still fit once the pods that are leaving have gone.
func (t *turn) keepClearing() (res *reservation, looks int) {
	members := t.seated()
	if len(members) == 0 {
		return nil, 0
	}
	c := t.newClearing(members)
	return t.awaitVictims(members, c.plan(nil)), c.looks
}

// planEviction adds the victims that make room for the members, and returns a reservation of that room.
func (t *turn) planEviction(members []member) (res *reservation, looks int) {
	least := t.failed.Failure.Least
	if t.whole {
		least = nil
		for _, m := range members {
			least = least.Plus(m.Needs.Requests, 1)
		}
		if !t.hasGrounds(t.place, least) {
			return nil, len(members)
		}
	}
	c := t.newClearing(members)
	picker := t.newPicker(victims.Claim{Gang: t.gang, Priority: t.place.Priority, Amounts: t.contested(least), SparesOnly: t.whole})
	nodes := c.plan(picker)
	t.wakeAt(picker.Ripens)
	if nodes != nil && len(picker.Taken()) > 0 {
		t.addVictims(picker.Victims())
	}
	return t.awaitVictims(members, nodes), c.looks + picker.Looks
}

// awaitVictims reserves the nodes of a clearing that has worked. A gang with no victims waits like any other, and gets nil.
func (t *turn) awaitVictims(members []member, nodes []string) *reservation {
	if nodes == nil || t.victimsAwaited() == 0 {
		return nil
	}
	res := t.seatMembers(members, nodes)
	res.Preempting = true
	return res
}

// wakeAt sets a turn for when time alone may change a plan.
func (t *turn) wakeAt(at time.Time) {
	if !at.IsZero() {
		t.waiting.alarms.Set(t.gang, at)
		t.place.Note.ripens = core.Earlier(t.place.Note.ripens, at)
	}
}
