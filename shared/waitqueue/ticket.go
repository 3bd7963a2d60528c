package waitqueue

import (
	"cmp"
	"strings"
	"time"

	"github.com/muster-scheduler/muster/shared/cluster"
)

// Ticket is what orders a gang inside its queue. It is a copy, so that the order holds while the state changes.
type Ticket struct {
	Gang             *cluster.Gang
	Queue            string
	Priority         int32
	Created, Arrived time.Time
}

// NewTicket returns the ticket of a gang that has a PodGroup.
func NewTicket(state *cluster.State, gang *cluster.Gang) Ticket {
	ticket := Ticket{Gang: gang, Queue: gang.Group.Queue, Priority: state.Priority(gang), Created: gang.Group.Created, Arrived: state.Now}
	if gang.Phase == nil {
		return ticket
	}
	// The allocator may see that a gang goes to the back before admission has said so.
	switch place := gang.Phase.Place; {
	case !place.Requeued.IsZero():
		ticket.Arrived = place.Requeued
	case !place.Lapsed && !state.Outgrown(gang):
		ticket.Arrived = gang.Phase.Arrived
		return ticket
	}
	ticket.Created = ticket.Arrived.Truncate(time.Second) // as Kubernetes has it for the others
	return ticket
}

// Compare puts the higher priority first, and then the older gang.
func (t *Ticket) Compare(other *Ticket) int {
	if order := cmp.Or(cmp.Compare(other.Priority, t.Priority), t.Created.Compare(other.Created), t.Arrived.Compare(other.Arrived)); order != 0 {
		return order
	}
	return cmp.Or(strings.Compare(t.Gang.Key.Namespace, other.Gang.Key.Namespace), strings.Compare(t.Gang.Key.Name, other.Gang.Key.Name))
}
