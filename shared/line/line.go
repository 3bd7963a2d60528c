// Package line keeps waiting gangs in order inside their queues, and gives the
// queues their turns fairly. Admission and allocation each have a line.
package line

import (
	"cmp"
	"iter"
	"maps"
	"slices"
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
	if gang.Phase != nil {
		ticket.Arrived = gang.Phase.Arrived
	}
	return ticket
}

// Compare puts the higher priority first, and then the older gang.
func (t *Ticket) Compare(other *Ticket) int {
	if order := cmp.Or(cmp.Compare(other.Priority, t.Priority), t.Created.Compare(other.Created), t.Arrived.Compare(other.Arrived)); order != 0 {
		return order
	}
	return cmp.Or(strings.Compare(t.Gang.Key.Namespace, other.Gang.Key.Namespace), strings.Compare(t.Gang.Key.Name, other.Gang.Key.Name))
}

// Place is a gang's place in a line, and what a service notes about it.
type Place[N any] struct {
	Ticket
	Note N
}

// Line has at most one place for each gang.
type Line[N any] struct {
	byQueue map[string][]*Place[N]
	byGang  map[*cluster.Gang]*Place[N]
}

// New returns an empty line.
func New[N any]() *Line[N] {
	return &Line[N]{byQueue: map[string][]*Place[N]{}, byGang: map[*cluster.Gang]*Place[N]{}}
}

// Of returns a gang's place, or nil.
func (l *Line[N]) Of(gang *cluster.Gang) *Place[N] { return l.byGang[gang] }

// In returns a queue's places, in order. The list holds until a gang joins or leaves.
func (l *Line[N]) In(queue string) []*Place[N] { return l.byQueue[queue] }

// Queues yields the names of the queues that have places, in no order.
func (l *Line[N]) Queues() iter.Seq[string] { return maps.Keys(l.byQueue) }

// All yields the places, in no order.
func (l *Line[N]) All() iter.Seq[*Place[N]] { return maps.Values(l.byGang) }

// Join gives the ticket's gang a new place.
func (l *Line[N]) Join(ticket Ticket) *Place[N] {
	l.Leave(ticket.Gang)
	place := &Place[N]{Ticket: ticket}
	l.byGang[ticket.Gang], l.byQueue[ticket.Queue] = place, slices.Insert(l.byQueue[ticket.Queue], l.find(&ticket), place)
	return place
}

// Leave takes a gang's place away, if it has one.
func (l *Line[N]) Leave(gang *cluster.Gang) {
	place := l.byGang[gang]
	if place == nil {
		return
	}
	delete(l.byGang, gang)
	places, at := l.byQueue[place.Queue], l.find(&place.Ticket)
	at += slices.Index(places[at:], place) // a gang that has gone may have a twin of the same name and age
	l.byQueue[place.Queue] = slices.Delete(places, at, at+1)
	if len(places) == 1 {
		delete(l.byQueue, place.Queue)
	}
}

func (l *Line[N]) find(ticket *Ticket) int {
	at, _ := slices.BinarySearchFunc(l.byQueue[ticket.Queue], ticket, func(place *Place[N], t *Ticket) int { return place.Compare(t) })
	return at
}
