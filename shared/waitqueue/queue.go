// Package waitqueue knows which gangs wait, in what order and for what, so that a change
// wakes only the gangs that it could help. Admission and the allocator each have one Queue.
//
// A cycle uses it in three steps:
//
//  1. Woken returns the gangs that are owed a turn whatever room there is.
//  2. Each of them Leaves, or Joins and is Activated.
//  3. Serve gives turns, fairly between queues, to those and to the unschedulable gangs that freed room could help.
//
// Every turn starts with Reset. A gang that is still unschedulable then says anew what it awaits.
package waitqueue

import (
	"iter"
	"maps"
	"math"
	"slices"

	"github.com/muster-scheduler/muster/shared/cluster"
)

// Entry is a gang's place in the queue. N is what the service notes about it, and G how it measures room on nodes.
type Entry[N any, G Gauge] struct {
	Ticket
	Note N
	// HasMinimum is set once the gang waits only for its spare members, or for nothing.
	HasMinimum bool

	wants []want[G]
	// active is set while it is owed a turn, and behind while a FIFO queue keeps it back.
	active, behind bool
	// cycle is the one of its last turn.
	cycle int
	// use orders the gangs of one priority that have spare members to place.
	use float64
}

// Queue has at most one entry for each gang.
type Queue[N any, G Gauge] struct {
	state   *cluster.State
	byQueue map[string][]*Entry[N, G]
	byGang  map[*cluster.Gang]*Entry[N, G]
	// priorities counts the entries of each.
	priorities cluster.Counts[int32]
	// partial gangs take room and lack their minimum. They are woken as soon as any of their pools grows.
	partial cluster.Set[*Entry[N, G]]

	pools   pools[G]
	wakeups wakeups
	pass    pass[N, G]
}

// New returns an empty queue.
func New[N any, G Gauge](state *cluster.State) *Queue[N, G] {
	return &Queue[N, G]{
		state: state, byQueue: map[string][]*Entry[N, G]{}, byGang: map[*cluster.Gang]*Entry[N, G]{}, priorities: cluster.Counts[int32]{},
		pools: pools[G]{byKey: map[poolKey]*Pool[G]{}, ofQueue: cluster.Index[string, *Pool[G]]{}},
		wakeups: wakeups{
			onNode: cluster.Index[string, *cluster.Gang]{}, nodesOf: map[*cluster.Gang][]string{}, onPods: map[*cluster.Gang][]func() bool{},
		},
	}
}

// Of returns a gang's entry, or nil.
func (q *Queue[N, G]) Of(gang *cluster.Gang) *Entry[N, G] { return q.byGang[gang] }

// All yields the entries, in no order.
func (q *Queue[N, G]) All() iter.Seq[*Entry[N, G]] { return maps.Values(q.byGang) }

// Empty reports whether no gang has an entry.
func (q *Queue[N, G]) Empty() bool { return len(q.byGang) == 0 }

// Lowest is the lowest priority that waits, or the highest that there can be if none does.
func (q *Queue[N, G]) Lowest() int32 {
	lowest := int32(math.MaxInt32)
	for priority := range q.priorities {
		lowest = min(lowest, priority)
	}
	return lowest
}

// IsOutranked reports whether a gang of a higher priority in the same queue lacks its minimum.
func (q *Queue[N, G]) IsOutranked(e *Entry[N, G]) bool {
	for _, other := range q.byQueue[e.Queue] {
		if other.Priority <= e.Priority || !other.HasMinimum {
			return other.Priority > e.Priority
		}
	}
	return false
}

// Join gives the ticket's gang a new entry.
func (q *Queue[N, G]) Join(ticket Ticket) *Entry[N, G] {
	q.Leave(ticket.Gang)
	e := &Entry[N, G]{Ticket: ticket, cycle: q.pass.cycle}
	q.byGang[e.Gang], q.byQueue[e.Queue] = e, slices.Insert(q.byQueue[e.Queue], q.find(&ticket), e)
	q.priorities.Add(e.Priority, +1)
	return e
}

// Leave takes away the entry of a gang that has been Reset, if it has one.
func (q *Queue[N, G]) Leave(gang *cluster.Gang) {
	e := q.byGang[gang]
	if e == nil {
		return
	}
	delete(q.byGang, gang)
	delete(q.partial, e)
	q.priorities.Add(e.Priority, -1)
	entries, at := q.byQueue[e.Queue], q.find(&e.Ticket)
	at += slices.Index(entries[at:], e) // a gang that has gone may have a twin of the same name and age
	q.byQueue[e.Queue] = slices.Delete(entries, at, at+1)
	if len(entries) == 1 {
		delete(q.byQueue, e.Queue)
	}
}

func (q *Queue[N, G]) find(ticket *Ticket) int {
	at, _ := slices.BinarySearchFunc(q.byQueue[ticket.Queue], ticket, func(e *Entry[N, G], t *Ticket) int { return e.Compare(t) })
	return at
}

// Reset ends all that a gang waits for.
func (q *Queue[N, G]) Reset(gang *cluster.Gang) {
	q.wakeups.forget(gang)
	if e := q.byGang[gang]; e != nil {
		q.pools.unsubscribe(e.Queue, e.wants)
		e.wants, e.behind, e.cycle = nil, false, q.pass.cycle
		q.deskOf(e.Queue) // whoever was behind it may be first now
	}
}

// SetPartial says whether a gang takes room and lacks its minimum.
func (q *Queue[N, G]) SetPartial(e *Entry[N, G], partial bool) {
	if partial {
		q.partial.Add(e)
	} else {
		delete(q.partial, e)
	}
}

// IsPartial returns what SetPartial said last.
func (q *Queue[N, G]) IsPartial(e *Entry[N, G]) bool { return q.partial.Has(e) }
