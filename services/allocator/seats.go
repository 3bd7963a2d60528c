package allocator

import (
	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
)

// seatMembers returns a reservation of the nodes that a plan gives the members. The fleet must be as the gang sees it.
func (t *turn) seatMembers(members []member, nodes []string) *reservation {
	h := &reservation{Reservation: events.Reservation{Group: t.gang.Group.Object}, Ticket: t.place.Ticket, rooms: map[string]events.Resources{}}
	free := 0
	for i, m := range members {
		node := nodes[i]
		if node == "" {
			continue
		}
		h.rooms[node], h.Amounts = h.rooms[node].Plus(m.Needs.Requests, 1), h.Amounts.Plus(m.Needs.Requests, 1)
		seat := events.Seat{Role: m.Role, Node: node, Free: t.fleet.Has(node, h.rooms[node])}
		if m.pod != nil {
			seat.Pod, seat.Role = m.pod.UID, ""
		}
		if h.Seats = append(h.Seats, seat); seat.Free {
			free++
		}
		if h.ground == "" || !seat.Free {
			h.ground = node
		}
		// A guest has no labels, so that no pod is drawn to a member that is not there.
		if len(m.Needs.Peers.Ports)+len(m.Needs.Peers.AntiAffinity) > 0 {
			h.guests = append(h.guests, placement.Occupant{Template: &events.Template{Needs: m.Needs}, Namespace: t.gang.Key.Namespace, Node: node})
		}
	}
	for queue := range t.state.Lineage(t.place.Queue) {
		if len(queue.Capability) > 0 {
			h.queues = append(h.queues, queue.Name)
		}
	}
	t.noteGain(h, free)
	return h
}

// noteGain carries on from the gang's last reservation unless this one has more.
func (t *turn) noteGain(h *reservation, free int) {
	h.Gained, h.Most = t.state.Now, free
	if old := t.reserved(); old != nil && old.Limit == h.Limit && old.Most >= free {
		h.Gained, h.Most = old.Gained, old.Most
	}
}

// reserved returns the gang's reservation, or nil. A new core knows only the log's.
func (t *turn) reserved() *events.Reservation {
	if h := t.reservations.of[t.gang]; h != nil {
		return &h.Reservation
	}
	if t.reservations.changed.Has(t.gang) {
		return nil
	}
	return t.gang.Reservation
}
