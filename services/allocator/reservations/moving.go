package reservations

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/services/allocator/snapshot"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// moveOnlyForGain chooses between a gang's seats and the next nodes for them. It stays unless the seats will not
// do any more, or more of the next are free. Rivals change each other's prospects, and could chase each other for ever.
func (t *Table) moveOnlyForGain(r Request, problem placement.Problem, staying []*cluster.Pod, next []string) []string {
	problem.Members = t.preferSeats(r)
	seats := make([]string, len(problem.Members))
	for i, m := range problem.Members {
		seats[i] = m.Prefer
	}
	if slices.Equal(seats, next) || t.OfSeats(r.Ticket, r.Members, next).freeSeats() > t.OfSeats(r.Ticket, r.Members, seats).freeSeats() {
		return next
	}
	t.snapshot.WhatIf(func(w *snapshot.WhatIf) {
		w.Keep(staying...)
		for _, node := range slices.Compact(slices.Sorted(slices.Values(seats))) {
			if t.state.ExistingNode(node) != nil {
				w.Drain(node)
			}
		}
		if slices.Equal(w.Try(&problem).Nodes, seats) {
			next = seats
		}
	})
	return next
}

func (res *Reservation) freeSeats() int {
	return len(cluster.Where(slices.Values(res.Seats), func(seat events.Seat) bool { return seat.Free }))
}

// preferSeats returns a request's members, each preferring the seat that it has.
func (t *Table) preferSeats(r Request) []placement.Member {
	members, nodes := slices.Clone(r.Problem.Members), map[events.Seat][]string{}
	if old := t.of[r.Gang]; old != nil {
		for _, seat := range old.Seats {
			whose := events.Seat{Pod: seat.Pod, Role: seat.Role}
			nodes[whose] = append(nodes[whose], seat.Node)
		}
	}
	for i := range min(len(members), len(r.Members)) {
		whose := seatOf(r.Members[i])
		if members[i].Prefer = ""; len(nodes[whose]) > 0 {
			members[i].Prefer, nodes[whose] = nodes[whose][0], nodes[whose][1:]
		}
	}
	return members
}

// seatOf returns a member's seat, without a node.
func seatOf(m snapshot.Member) events.Seat {
	if m.Pod != nil {
		return events.Seat{Pod: m.Pod.UID}
	}
	return events.Seat{Role: m.Role}
}
