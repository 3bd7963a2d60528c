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

// moves are the gangs whose PodGroups name another queue than they are charged to.
type moves struct {
	// waiting has them all, and due those that are to be tried in the next cycle.
	waiting, due cluster.Set[*cluster.Gang]
	// lackQuota are those that freed quota could help.
	lackQuota cluster.Set[*cluster.Gang]
	// behind has, for those that give way to a gang in their new queue, that gang.
	behind map[*cluster.Gang]*cluster.Gang
}

func (m *moves) observe(changes *cluster.Changes) {
	for gang := range changes.Gangs {
		if gang.Destination() != "" {
			m.waiting.Add(gang)
			m.due.Add(gang)
		} else if len(m.waiting) > 0 {
			delete(m.waiting, gang)
			delete(m.due, gang)
			delete(m.lackQuota, gang)
			delete(m.behind, gang)
		}
	}
	for gang, first := range m.behind {
		if changes.Gangs.Has(first) || changes.Described.Has(first) {
			m.due.Add(gang)
		}
	}
	if changes.QueuePolicy || changes.Priorities {
		m.due.AddAll(m.waiting)
	} else if len(changes.FreedQueues)+len(changes.Reserved) > 0 || changes.NodeFacts {
		m.due.AddAll(m.lackQuota)
	}
}

// moveDecisions moves the gangs for which the queues that they name have room.
func (a *allocator) moveDecisions() (decisions []events.Event) {
	if len(a.snapshot.Limits().News().Loosened) > 0 {
		a.moves.due.AddAll(a.moves.lackQuota)
	}
	for _, gang := range cluster.Sorted(a.moves.due) {
		delete(a.moves.lackQuota, gang)
		delete(a.moves.behind, gang)
		switch why, first := a.againstMove(gang); {
		case first != nil:
			a.moves.behind[gang] = first
		case why == nil:
			a.snapshot.Move(gang, gang.Destination())
			decisions = append(decisions, &events.Move{Group: gang.Group.Object, Queue: gang.Destination()})
		case why.Cause == events.OverQuota || why.Cause == events.Guaranteed:
			a.moves.lackQuota.Add(gang)
		}
	}
	a.moves.due = nil
	return decisions
}

// againstMove returns why a gang cannot move now, or the gang that it gives way to, or neither.
func (a *allocator) againstMove(gang *cluster.Gang) (why *events.Reason, first *cluster.Gang) {
	ticket := waitqueue.NewTicket(a.state, gang)
	ticket.Queue = gang.Destination()
	if _, closed := a.snapshot.Ledger().Ceilings(ticket.Queue); cmp.Or(gang.Fault(), closed) != nil {
		return cmp.Or(gang.Fault(), closed), nil
	}
	if first = a.aheadOf(&ticket); first != nil {
		return nil, first
	}
	who := &reservations.Contender{Ticket: &ticket}
	ceiling, asked := a.snapshot.AgainstMove(gang, ticket.Queue, func(limit quota.Limit) int64 {
		amount, _ := a.reservations.KeptQuota(who, limit)
		return amount
	})
	if asked == 0 {
		return nil, nil
	}
	why = ceiling.Exceeded(asked)
	why.Owners = a.snapshot.Limits().Owners(ceiling.Limit)
	if _, keeper := a.reservations.KeptQuota(who, ceiling.Limit); keeper != nil {
		why.Detail = keeper.Key.String()
	}
	return why, nil
}

// aheadOf returns the oldest gang of the new queue that waits for quota which a move would take, and comes first by priority or by fifo.
func (a *allocator) aheadOf(mover *waitqueue.Ticket) (first *cluster.Gang) {
	queue, counting := a.state.Queues[mover.Queue], slices.Collect(a.state.Lineage(mover.Gang.Queue()))
	for other := range queue.Gangs {
		if other.Wait == nil || (first != nil && cluster.ByArrival(first, other) < 0) {
			continue
		}
		why := other.Wait.Why
		if why.Cause != events.OverQuota || why.Spare || why.Left == nil || mover.Gang.Used.Get(why.Left[0].Name) == 0 || slices.Contains(counting, a.state.Queues[why.Name]) {
			continue
		}
		if priority := a.state.Priority(other); priority > mover.Priority || (queue.FIFO && priority == mover.Priority) {
			first = other
		}
	}
	return first
}

// whyNotMoved returns the reason to give for a gang that is charged to another queue than its PodGroup names, or nil.
func whyNotMoved(gang *cluster.Gang) *events.Reason {
	if to := gang.Destination(); to != "" {
		return &events.Reason{Cause: events.NotMoved, Name: to, Detail: gang.Queue()}
	}
	return nil
}
