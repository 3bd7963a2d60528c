package allocator

import (
	"cmp"
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/line"
)

// agenda is a round's way through the line.
type agenda struct {
	desks map[string]*desk
	// owed counts the places that are awake.
	owed int
	// hopeful are the stirred pools that had enough for some gang, at hopeVersion.
	hopeful     []*pool
	hopeVersion int
	// reserving and evicting are set if gangs are woken for those, although they cannot fit.
	reserving, evicting bool
	// lowest is the lowest priority in the line.
	lowest int32
	// lowestRunning caches the lowest priority that takes room in each queue.
	lowestRunning map[*cluster.Queue]int32
	// contended caches the resources that the cluster has too little of.
	contended *events.Resources
}

// file gives each woken gang a turn and, if it has members to place, a place in the line.
// It returns the turns that do not wait for their queue's, in order.
func (r *round) file(woken []*cluster.Gang) (first []*turn) {
	r.desks = map[string]*desk{}
	r.version++
	var claimants []*turn // they take or reserve room already
	for _, gang := range woken {
		if old := r.waiting.line.Of(gang); old != nil {
			r.deskOf(old.Queue) // whoever was behind it may be first now
		}
		t := r.newTurn(gang)
		if !t.hasMembersToPlace() && !t.awaitsQuota() {
			r.waiting.leave(gang)
			first = append(first, t)
			continue
		}
		t.place = r.waiting.join(gang)
		t.place.Note.spare, t.place.Note.deadline = gang.Admitted() && gang.Lacking(cluster.Tally.PlacedOrAssigned, t.reopened...).Met(), deadlineOf(gang)
		t.restoreReservation()
		r.wake(t.place)
		if t.partial || gang.Reservation != nil {
			claimants = append(claimants, t)
		}
	}
	r.lowest = r.waiting.lowest()
	slices.SortFunc(claimants, func(x, y *turn) int {
		return cmp.Or(cmp.Compare(x.urgency(), y.urgency()), x.place.Compare(&y.place.Ticket))
	})
	return append(first, slices.DeleteFunc(claimants, (*turn).yieldsToNewcomer)...)
}

// urgency puts partial gangs first, then those that evict, and then those that starve.
func (t *turn) urgency() int {
	switch {
	case t.partial:
		return 0
	case t.gang.Reservation.Preempting:
		return 1
	}
	return 2
}

// yieldsToNewcomer reports whether another woken gang outranks this one's reservation, and so must have its turn before.
func (t *turn) yieldsToNewcomer() bool {
	res := t.reservations.of[t.gang]
	if t.partial || res == nil || res.Preempting {
		return false
	}
	for _, other := range t.turns {
		if other.place != nil && other != t && t.outranks(other.place, res) {
			return true
		}
	}
	return false
}

func (r *round) wake(p *place) {
	if !p.Note.awake {
		p.Note.awake = true
		r.owed++
		r.deskOf(p.Queue).awake++
	}
}

// rest undoes wake.
func (r *round) rest(p *place) {
	if p.Note.awake {
		p.Note.awake = false
		r.owed--
		r.deskOf(p.Queue).awake--
	}
}

func (r *round) deskOf(queue string) *desk {
	if r.desks[queue] == nil {
		r.desks[queue] = &desk{round: r, queue: queue}
	}
	return r.desks[queue]
}

// sweep serves the queues in turn, until no gang is left that is owed one or could use one.
func (r *round) sweep() {
	w := r.waiting
	r.viewBare()
	r.reserving, r.evicting = w.vacancy || w.reviewing, w.reviewing && r.settings.Evict
	w.stir()
	if w.reviewing && len(r.reservations.of) > 0 {
		for _, p := range w.byKey {
			w.mark(p) // whom a reservation binds changes with the queues' use
		}
	}
	w.vacancy, w.reviewing = false, false
	r.hopeful, r.hopeVersion = slices.Clone(w.stirred), -1
	for _, d := range r.desks {
		d.wakeFirst()
	}
	if r.reserving {
		for queue := range w.line.Queues() {
			r.deskOf(queue)
		}
	} else if r.anyHope() {
		for _, p := range r.hopeful {
			p.Queues(r.supply(p, 0), func(queue string) { r.deskOf(queue) })
		}
	}
	rota := line.NewRota[*desk](r.scales)
	for name, d := range r.desks {
		d.ahead = w.line.In(name)
		rota.Add(r.state.Queues[name], d)
	}
	for d := range rota.Turns() {
		d.serve()
		if r.owed == 0 && !r.anyHope() {
			break
		}
	}
	w.calm()
}

// anyHope reports whether any sleeping gang could still be worth a turn.
func (r *round) anyHope() bool {
	if r.hopeVersion != r.version {
		r.hopeVersion = r.version
		r.hopeful = slices.DeleteFunc(r.hopeful, func(p *pool) bool { return p.Empty() || r.supply(p, 0) < max(1, p.Least()) })
	}
	return r.reserving || len(r.hopeful) > 0
}

func (r *round) worthATurn(p *place) bool {
	switch {
	case p.Note.awake:
		return true
	case p.Note.lack == nil:
		return false
	}
	return (r.couldFit(p) || (r.reserving && r.couldReserve(p)) || (r.evicting && r.couldEvict(p))) && r.turns[p.Gang] == nil
}
