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
		ticket := waitqueue.NewTicket(a.state, gang)
		ticket.Queue = gang.Destination()
		kept := func(limit quota.Limit) int64 {
			amount, _ := a.reservations.KeptQuota(&reservations.Contender{Ticket: &ticket}, limit)
			return amount
		}
		if _, closed := a.snapshot.Ledger().Ceilings(ticket.Queue); cmp.Or(gang.Fault(), closed) != nil {
			continue
		}
		switch first := a.aheadOf(&ticket); {
		case first != nil:
			a.moves.behind[gang] = first
		case a.snapshot.Move(gang, ticket.Queue, kept):
			decisions = append(decisions, &events.Move{Group: gang.Group.Object, Queue: ticket.Queue})
		default:
			a.moves.lackQuota.Add(gang)
		}
	}
	a.moves.due = nil
	return decisions
}

// aheadOf returns a gang of the new queue that waits for quota which a move would take, and comes first by priority or by fifo.
// Which one of several it is decides nothing.
func (a *allocator) aheadOf(mover *waitqueue.Ticket) *cluster.Gang {
	queue, counting := a.state.Queues[mover.Queue], slices.Collect(a.state.Lineage(mover.Gang.Queue()))
	for other := range queue.Gangs {
		if other.Wait == nil {
			continue
		}
		why := other.Wait.Why
		if why.Cause != events.OverQuota || why.Spare || why.Left == nil || mover.Gang.Used.Get(why.Left[0].Name) == 0 || slices.Contains(counting, a.state.Queues[why.Name]) {
			continue
		}
		if priority := a.state.Priority(other); priority > mover.Priority || (queue.FIFO && priority == mover.Priority) {
			return other
		}
	}
	return nil
}

// whyNotMoved returns the reason to give for a gang that is charged to another queue than its PodGroup names, or nil.
func whyNotMoved(gang *cluster.Gang) *events.Reason {
	if to := gang.Destination(); to != "" {
		return &events.Reason{Cause: events.NotMoved, Name: to, Detail: gang.Queue()}
	}
	return nil
}
