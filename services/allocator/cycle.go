package allocator

import (
	"cmp"
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/reservations"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
	"github.com/muster-scheduler/muster/shared/waitqueue"
)

// cycle is the turns of one Decide.
type cycle struct {
	turns map[*cluster.Gang]*turn
	// served lists them in the order in which they began.
	served []*turn
	// lowest is the lowest priority in the wait queue.
	lowest int32
}

// enqueue gives each woken gang a turn and, if it has members to place, an entry in the wait queue.
// It returns, in order, the turns that do not wait for their queue's.
func (a *allocator) enqueue(woken cluster.Set[*cluster.Gang]) (first []*turn) {
	var holders []*turn // they take or reserve room already
	lowestBefore := a.queue.Lowest()
	for _, gang := range cluster.Sorted(woken) {
		t := a.newTurn(gang)
		if !t.hasMembersToPlace && !a.awaitsQuota(gang) {
			a.leave(gang)
			first = append(first, t)
			continue
		}
		t.entry = a.join(gang)
		t.entry.HasMinimum, t.entry.Note.lifetime = gang.Admitted() && t.plan.Lacking().Met(), gang.WaitingLifetime()
		a.reservations.Restore(&t.entry.Ticket)
		a.queue.Activate(t.entry)
		if t.partial || t.plan.UnderRepair() || gang.Reservation != nil {
			holders = append(holders, t)
		}
	}
	clear(a.inbox.news)
	if a.cycle.lowest = a.queue.Lowest(); a.cycle.lowest > lowestBefore && !a.reservations.Empty() {
		a.queue.ReviewSoon() // a reservation may have nobody left to keep room from
	}
	slices.SortFunc(holders, func(x, y *turn) int {
		return cmp.Or(cmp.Compare(x.urgency(), y.urgency()), x.entry.Compare(&y.entry.Ticket))
	})
	return append(first, slices.DeleteFunc(holders, a.yieldsToNewcomer)...)
}

// join gives a gang an entry, or leaves it the one that it has.
func (a *allocator) join(gang *cluster.Gang) *entry {
	ticket := waitqueue.NewTicket(a.state, gang)
	if old := a.queue.Of(gang); old != nil && old.Ticket == ticket {
		return old
	}
	a.leave(gang)
	if !a.queue.Empty() && ticket.Priority < a.queue.Lowest() {
		a.inbox.vacancy = true // the others now have someone to keep room from
	}
	return a.queue.Join(ticket)
}

func (a *allocator) leave(gang *cluster.Gang) {
	a.queue.Leave(gang)
	a.budget.Forget(gang)
}

// urgency puts gangs below their minimum first, then announced pods and those that may lose members, then preemptors, and then those that starve.
func (t *turn) urgency() int {
	switch {
	case t.retakes:
		return -1
	case t.partial && (!t.gang.Started() || len(t.gang.Promised()) > 0):
		return 0
	case t.partial || t.plan.UnderRepair():
		return 1
	case t.gang.Reservation.Preempting:
		return 2
	}
	return 3
}

// yieldsToNewcomer reports whether another woken gang outranks a starving one's reservation, and so must have its turn before.
// Announced pods likewise come after the higher priorities of their queue.
func (a *allocator) yieldsToNewcomer(t *turn) bool {
	if t.plan.UnderRepair() {
		return false
	}
	if t.partial && a.lacksOnlyAnnounced(t.gang) {
		return a.queue.IsOutranked(t.entry)
	}
	res := a.reservations.Of(t.gang)
	if t.partial || res == nil || res.Preempting {
		return false
	}
	for _, other := range a.cycle.turns {
		if other.entry != nil && other != t && a.reservations.Outranks(&other.entry.Ticket, res) {
			return true
		}
	}
	return false
}

// serve has the wait queue give out the turns. After a vacancy, or in a review, a gang that cannot fit may get one to reserve or to preempt.
func (a *allocator) serve(review bool) {
	reserving, preempting := a.inbox.vacancy || review, review && a.settings.Evict
	a.inbox.vacancy = false
	a.reservations.Show(reservations.View{})
	if review && !a.reservations.Empty() {
		a.queue.AllFreed() // whom a reservation binds changes with the queues' use
	}
	a.queue.Serve(waitqueue.Server[note, *reservations.Gauge]{
		Version: a.reservations.Version, Rescan: reserving, Turn: a.takeTurn,
		Scales: func(gang *cluster.Gang) *quota.Scales { return a.snapshot.Pool(gang).Scales },
		Supply: func(p *pool) int64 {
			if p.Limit.IsGuarantee() && !review {
				// Nearly every gang may wait here, and few can pass a reservation. Those are left to the review.
				return a.snapshot.Ceiling(p.Limit).Beside(a.reservations.KeptFromMost(p.Limit)).Left
			}
			return a.supply(p, reservations.View{})
		},
		Assumed: func(gang *cluster.Gang) events.Resources { return a.snapshot.Assumed(gang).Amounts },
		Worth: func(e *entry) bool {
			lack := e.Note.lack
			return lack != nil && (a.couldFit(e) || (reserving && e.Note.repairs && a.reservations.WorthARepairPlan(e.Gang)) ||
				(reserving && a.starves(e) && a.reservations.WorthAPlan(&e.Ticket, lack, a.cycle.lowest)) || (preempting && a.evictions.WorthAPlan(&e.Ticket, lack.Least)))
		},
	})
}

// takeTurn places a gang's minimum or, from its second turn on, some of its spare members.
func (a *allocator) takeTurn(e *entry, contested bool) {
	t := a.cycle.turns[e.Gang]
	if t == nil {
		t = a.newTurn(e.Gang)
		t.entry = e
	}
	if t.begun {
		a.placeSpares(t, contested)
	} else {
		a.begin(t)
	}
}

func (a *allocator) collect(decide func(*turn) events.Event) (decisions []events.Event) {
	for _, t := range a.cycle.served {
		if decision := decide(t); decision != nil {
			decisions = append(decisions, decision)
		}
	}
	return decisions
}

// endCycle sees to the gangs that the parts have let off or put off.
func (a *allocator) endCycle() {
	a.queue.Requeue(a.evictions.Dropped())
	a.queue.ReviewBy(a.evictions.Denied())
	if at := a.budget.Denied(); !at.IsZero() {
		a.queue.ReviewBy(at.Add(waitqueue.ReviewDelay))
	}
	a.cycle = cycle{}
}
