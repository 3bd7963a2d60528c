// Package reservations is the table of who keeps which room from whom.
//
// A reservation names nodes, or a queue's quota, that may still be in use. A gang makes one when it
// starves, or while its victims leave. It binds only the gangs that come after its own, so it is in no
// total: each gang is shown the snapshot with the reservations that bind it.
package reservations

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/budget"
	"github.com/muster-scheduler/muster/services/allocator/restraints"
	"github.com/muster-scheduler/muster/services/allocator/snapshot"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/waitqueue"
)

const (
	// maxOnNodes is how many reservations may have seats: one for each bit of a View. Half are kept for preemptors.
	maxOnNodes = 64
	// recheckQuotaAfter is how often, at most, a gang that keeps quota is seen to still be able to fit.
	recheckQuotaAfter = 5 * time.Second
)

// Table has at most one reservation for each gang.
type Table struct {
	state      *cluster.State
	snapshot   *snapshot.Snapshot
	budget     *budget.Budget
	restraints *restraints.Book
	holdAfter  time.Duration

	of      map[*cluster.Gang]*Reservation
	onNodes []*Reservation
	byQueue map[string][]*Reservation
	// unrecorded are the gangs whose reservation may differ from the log's, and changedNodes those that Replans has yet to see.
	unrecorded   cluster.Set[*cluster.Gang]
	changedNodes cluster.Set[string]
	edits        int
	// growing are the gangs that wait to grow.
	growing cluster.Set[*cluster.Gang]
	// hindered are those whose plan failed beside other reservations. Those move, and which of them bind a gang changes with the queues' use.
	hindered cluster.Set[*cluster.Gang]
	// givenUp are the outlasting pods of all overdrafts.
	givenUp cluster.Set[types.UID]
}

// Freed is what the end or change of a reservation leaves to other gangs.
type Freed struct {
	Nodes, Queues []string
	// Repelled is set if its members kept other pods away, and Vacancy if another gang may now reserve in its place.
	Repelled, Vacancy bool
}

// New returns an empty table. A gang starves once it has waited for holdAfter.
func New(state *cluster.State, room *snapshot.Snapshot, work *budget.Budget, book *restraints.Book, holdAfter time.Duration) *Table {
	t := &Table{
		state: state, snapshot: room, budget: work, restraints: book, holdAfter: holdAfter,
		of: map[*cluster.Gang]*Reservation{}, byQueue: map[string][]*Reservation{},
	}
	for _, gang := range state.Gangs {
		t.followGrowth(gang)
	}
	t.listGivenUp()
	return t
}

// Observe notes what may alter a reservation, or let a gang that could not make one do so.
// It reports whether a gang has begun or ceased to wait to grow, which bears on the plans of others.
func (t *Table) Observe(changes *cluster.Changes) (growthChanged bool) {
	if t.outlastingEnded(changes) || changes.Overdrafts || changes.LastingFreed || changes.NodeFacts || changes.QueuePolicy || len(changes.Edits) > 0 {
		t.budget.Changed(budget.Reserve)
	}
	for gang := range changes.Gangs {
		t.budget.GangChanged(budget.Reserve, gang) // it may ask for less now
		growthChanged = t.followGrowth(gang) || growthChanged
		if growthChanged || (t.growing.Has(gang) && len(changes.FreedNodes) > 0) {
			t.budget.Changed(budget.Reserve)
		}
	}
	if len(changes.Queues)+len(changes.Reserved) > 0 {
		for gang := range t.hindered {
			t.budget.GangChanged(budget.Reserve, gang)
		}
		t.hindered = nil
	}
	if len(t.onNodes) > 0 {
		for node := range changes.Nodes {
			t.changedNodes.Add(node.Name)
		}
	}
	return growthChanged
}

// Of returns a gang's reservation, or nil.
func (t *Table) Of(gang *cluster.Gang) *Reservation { return t.of[gang] }

// Empty reports whether no gang has a reservation.
func (t *Table) Empty() bool { return len(t.of) == 0 }

// HasSpaceFor reports whether the table could take seats for a gang.
func (t *Table) HasSpaceFor(gang *cluster.Gang) bool {
	return len(t.onNodes) < maxOnNodes || (t.of[gang] != nil && t.of[gang].Limit == "")
}

// Version rises whenever room is assumed, forgotten or reserved.
func (t *Table) Version() int { return t.snapshot.Version() + t.edits }

// Set replaces a gang's reservation. Nil ends it.
func (t *Table) Set(gang *cluster.Gang, next *Reservation) (freed Freed) {
	old := t.of[gang]
	if old == nil && next == nil && gang.Reservation == nil {
		return freed
	}
	t.unrecorded.Add(gang)
	t.edits++
	if old != nil {
		freed = t.remove(old, next)
	}
	if next == nil {
		return freed
	}
	t.of[gang], next.planned = next, t.state.Now
	if old != nil {
		next.recorded = old.recorded
	}
	if len(next.Seats) > 0 {
		t.onNodes = append(t.onNodes, next)
	}
	for _, queue := range next.queues {
		t.byQueue[queue] = append(t.byQueue[queue], next)
	}
	return freed
}

// remove returns what the next reservation, if any, does not keep.
func (t *Table) remove(old, next *Reservation) (freed Freed) {
	isOld := func(res *Reservation) bool { return res == old }
	delete(t.of, old.Gang)
	t.onNodes = slices.DeleteFunc(t.onNodes, isOld)
	if next == nil || next.Preempting != old.Preempting || next.Repairing != old.Repairing || next.Ticket != old.Ticket || next.Limit != old.Limit || next.Ceiling != old.Ceiling {
		next, freed.Vacancy = &Reservation{}, true
		t.budget.Changed(budget.Reserve)
	}
	for _, queue := range old.queues {
		if t.byQueue[queue] = slices.DeleteFunc(t.byQueue[queue], isOld); len(t.byQueue[queue]) == 0 {
			delete(t.byQueue, queue)
		}
		if !next.Amounts.Covers(old.Amounts) {
			freed.Queues = append(freed.Queues, queue)
		}
	}
	for node, amounts := range old.room.ByNode {
		if !next.room.ByNode[node].Covers(amounts) {
			freed.Nodes, freed.Repelled = append(freed.Nodes, node), len(old.room.Repelling) > 0
		}
	}
	return freed
}

// Restore takes over a gang's reservation from the log, which is all that a new core knows.
func (t *Table) Restore(ticket *waitqueue.Ticket) {
	gang, logged := ticket.Gang, ticket.Gang.Reservation
	if logged == nil || t.of[gang] != nil || (logged.Limit == "" && !t.HasSpaceFor(gang)) {
		return
	}
	res, promises, holds := t.newReservation(ticket, logged.Limit), gang.Promised(), gang.Holds()
	for _, seat := range logged.Seats {
		if pod := gang.Pods[seat.Pod]; pod != nil {
			res.addSeat(seat, &pod.Needs)
		} else if at := slices.IndexFunc(promises, func(p cluster.Promise) bool { return seat.Pod == "" && p.Role == seat.Role }); at >= 0 {
			res.addSeat(seat, &promises[at].Needs)
		} else if at := slices.IndexFunc(holds, func(h events.Hold) bool { return seat.Pod == "" && h.Role == seat.Role }); at >= 0 {
			res.addSeat(seat, &holds[at].Needs)
		}
	}
	res.Reservation = *logged
	t.Set(gang, res)
}

// Replans tells due when each gang should have a turn because its seats may be gone, of no more use, or free sooner elsewhere.
// grew says whether room that a gang waits for has grown. A review concerns them all.
func (t *Table) Replans(review bool, grew func(*cluster.Gang) bool, due func(*cluster.Gang, time.Time)) {
	for _, res := range t.onNodes {
		touched := review || grew(res.Gang)
		for node := range t.changedNodes {
			touched = touched || res.room.ByNode[node] != nil
		}
		if touched {
			due(res.Gang, res.after(res.planned, replanPerSeat))
		}
	}
	t.changedNodes = nil
	if review {
		for gang, res := range t.of {
			if res.Limit != "" {
				due(gang, res.planned.Add(recheckQuotaAfter))
			}
		}
	}
}

// Decisions returns the reservations to record. It tells later when a gang whose record is put off needs a turn.
func (t *Table) Decisions(later func(*cluster.Gang, time.Time)) (decisions []events.Event) {
	for _, gang := range cluster.Sorted(t.unrecorded) {
		old, res := gang.Reservation, t.of[gang]
		switch {
		case res == nil && old != nil:
			decisions = append(decisions, &events.Reservation{Group: old.Group})
		case res == nil || (old != nil && old.Equal(&res.Reservation)):
		case old != nil && old.Preempting == res.Preempting && t.state.Now.Before(res.after(res.recorded, recordPerSeat)):
			later(gang, res.after(res.recorded, recordPerSeat))
		default:
			res.recorded = t.state.Now
			decisions = append(decisions, new(res.Reservation))
		}
	}
	t.unrecorded = nil
	return decisions
}
