package allocator

import (
	"cmp"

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
		}
	}
	if changes.QueuePolicy {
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
		ticket := waitqueue.NewTicket(a.state, gang)
		ticket.Queue = gang.Destination()
		kept := func(limit quota.Limit) int64 {
			amount, _ := a.reservations.KeptQuota(&reservations.Contender{Ticket: &ticket}, limit)
			return amount
		}
		switch _, closed := a.snapshot.Ledger().Ceilings(ticket.Queue); {
		case cmp.Or(gang.Fault(), closed) != nil:
		case a.snapshot.Move(gang, ticket.Queue, kept):
			decisions = append(decisions, &events.Move{Group: gang.Group.Object, Queue: ticket.Queue})
		default:
			a.moves.lackQuota.Add(gang)
		}
	}
	a.moves.due = nil
	return decisions
}

// whyNotMoved returns the reason to give for a gang that is charged to another queue than its PodGroup names, or nil.
func whyNotMoved(gang *cluster.Gang) *events.Reason {
	if to := gang.Destination(); to != "" {
		return &events.Reason{Cause: events.NotMoved, Name: to, Detail: gang.Queue()}
	}
	return nil
}
