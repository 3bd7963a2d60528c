package reservations

import (
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/snapshot"
	"github.com/muster-scheduler/muster/shared/waitqueue"
)

// A reservation of more than fewSeats is planned and recorded less often, by so much for each further seat.
const (
	fewSeats      = 128
	replanPerSeat = time.Millisecond
	recordPerSeat = 10 * time.Millisecond
)

// Reservation is the working copy of one in the log, which may lag behind a large one.
type Reservation struct {
	events.Reservation
	waitqueue.Ticket
	room snapshot.Reserved
	// awaited is the node of a seat that is not free yet, if it has one. It stands for the kind of node that the gang lacks.
	awaited string
	// awaiting are the needs of that seat's member.
	awaiting *events.Needs
	// queues are those whose quota it keeps.
	queues []string
	// calledOff is set once a preemptor's plan has failed, until its turn ends.
	calledOff bool

	planned, recorded time.Time
	cache             cache
}

// CallOff takes a preemptor's precedence from it. Its seats stay until the table is given the next reservation.
func (res *Reservation) CallOff() { res.calledOff = true }

// IsPreemptor reports whether the gang waits for victims. The reservation may be nil.
func (res *Reservation) IsPreemptor() bool { return res != nil && res.Preempting && !res.calledOff }

// starves reports whether the gang is one that has waited to start, and so has rivals and a share to keep to.
func (res *Reservation) starves() bool { return !res.Preempting && !res.Repairing }

func (res *Reservation) after(at time.Time, perSeat time.Duration) time.Time {
	return at.Add(time.Duration(max(0, len(res.Seats)-fewSeats)) * perSeat)
}

// OfSeats returns a reservation of the nodes that a plan gives some members. The snapshot must be as the gang sees it.
func (t *Table) OfSeats(ticket *waitqueue.Ticket, members []snapshot.Member, nodes []string) *Reservation {
	res := t.newReservation(ticket, "")
	for i, m := range members {
		if nodes[i] == "" {
			continue
		}
		seat := seatOf(m)
		seat.Node, seat.Free = nodes[i], t.snapshot.Nodes().Has(nodes[i], res.room.ByNode[nodes[i]].Plus(m.Needs.Requests, 1))
		res.addSeat(seat, &m.Needs)
	}
	t.noteGain(res)
	return res
}

// OfQuota returns a reservation of some of one queue's quota.
func (t *Table) OfQuota(ticket *waitqueue.Ticket, queue string, amount events.Amount) *Reservation {
	res := t.newReservation(ticket, queue)
	res.Amounts = events.Resources{amount}
	t.noteGain(res)
	return res
}

// newReservation keeps quota in the queue that limit names, or else in every one above the gang.
func (t *Table) newReservation(ticket *waitqueue.Ticket, limit string) *Reservation {
	gang := ticket.Gang
	res := &Reservation{Reservation: events.Reservation{Group: gang.Group.Object, Limit: limit}, Ticket: *ticket, room: snapshot.Reserved{For: gang.Key}}
	for queue := range t.state.Lineage(ticket.Queue) {
		if (len(queue.Capability) > 0 || t.snapshot.Limits().Guards(queue)) && (limit == "" || limit == queue.Name) {
			res.queues = append(res.queues, queue.Name)
		}
	}
	return res
}

func (res *Reservation) addSeat(seat events.Seat, needs *events.Needs) {
	res.Seats = append(res.Seats, seat)
	res.Amounts = res.Amounts.Plus(needs.Requests, 1)
	res.room.Add(seat.Node, needs)
	if res.awaited == "" || !seat.Free {
		res.awaited, res.awaiting = seat.Node, new(*needs)
	}
}

// noteGain carries on from the gang's last reservation, unless this one has more free seats than that ever had.
func (t *Table) noteGain(res *Reservation) {
	free := res.freeSeats()
	res.Gained, res.Most = t.state.Now, free
	if old := t.of[res.Gang]; old != nil && old.Limit == res.Limit && old.Most >= free {
		res.Gained, res.Most = old.Gained, old.Most
	}
}
