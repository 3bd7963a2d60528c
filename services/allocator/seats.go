package allocator

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// seatMembers returns a reservation of the nodes that a plan gives the members. The fleet must be as the gang sees it.
func (t *turn) seatMembers(members []member, nodes []string) *reservation {
	res, free := t.newReservation(""), 0
	for i, m := range members {
		if nodes[i] == "" {
			continue
		}
		seat := events.Seat{Role: m.Role, Node: nodes[i]}
		if m.pod != nil {
			seat.Pod, seat.Role = m.pod.UID, ""
		}
		if seat.Free = t.fleet.Has(seat.Node, res.rooms[seat.Node].Plus(m.Needs.Requests, 1)); seat.Free {
			free++
		}
		res.add(seat, &m.Needs)
	}
	t.noteGain(res, free)
	return res
}

// keepQuota returns a reservation of some of one queue's quota.
func (t *turn) keepQuota(queue string, amount events.Amount) *reservation {
	res := t.newReservation(queue)
	res.Amounts = events.Resources{amount}
	t.noteGain(res, 0)
	return res
}

// newReservation keeps quota in the queue that limit names, or else in every one above the gang.
func (t *turn) newReservation(limit string) *reservation {
	res := &reservation{Reservation: events.Reservation{Group: t.gang.Group.Object, Limit: limit}, Ticket: t.place.Ticket, rooms: map[string]events.Resources{}}
	for queue := range t.state.Lineage(t.place.Queue) {
		if len(queue.Capability) > 0 && (limit == "" || limit == queue.Name) {
			res.queues = append(res.queues, queue.Name)
		}
	}
	return res
}

func (res *reservation) add(seat events.Seat, needs *events.Needs) {
	res.Seats = append(res.Seats, seat)
	res.Amounts = res.Amounts.Plus(needs.Requests, 1)
	res.rooms[seat.Node] = res.rooms[seat.Node].Plus(needs.Requests, 1)
	if res.ground == "" || !seat.Free {
		res.ground = seat.Node
	}
	// A guest has no labels, so that no pod is drawn to a member that is not there.
	if len(needs.Peers.Ports)+len(needs.Peers.AntiAffinity) > 0 {
		res.guests = append(res.guests, placement.Occupant{Template: &events.Template{Needs: *needs}, Namespace: res.Group.Namespace, Node: seat.Node})
	}
}

// noteGain carries on from the gang's last reservation unless this one has more.
func (t *turn) noteGain(res *reservation, free int) {
	res.Gained, res.Most = t.state.Now, free
	if old := t.reservations.of[t.gang]; old != nil && old.Limit == res.Limit && old.Most >= free {
		res.Gained, res.Most = old.Gained, old.Most
	}
}

// restoreReservation takes over the log's, which is all that a new core knows.
func (t *turn) restoreReservation() {
	logged := t.gang.Reservation
	if logged == nil || t.reservations.of[t.gang] != nil || (logged.Limit == "" && len(t.reservations.seated) == maxSeated) {
		return
	}
	res, promises := t.newReservation(logged.Limit), t.gang.Promised()
	for _, seat := range logged.Seats {
		if pod := t.gang.Pods[seat.Pod]; pod != nil {
			res.add(seat, &pod.Needs)
		} else if at := slices.IndexFunc(promises, func(p cluster.Promise) bool { return seat.Pod == "" && p.Role == seat.Role }); at >= 0 {
			res.add(seat, &promises[at].Needs)
		}
	}
	res.Reservation = *logged
	t.reserve(t.gang, res)
}
