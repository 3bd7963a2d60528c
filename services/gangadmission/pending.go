package gangadmission

import (
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/line"
	"github.com/muster-scheduler/muster/shared/quota"
)

// place is a Pending group's place in the line.
type place = line.Place[waiter]

type waiter struct {
	// awake is set while the group is owed a look whatever quota there is.
	awake bool
	// stop is the limit that turned it away, if one did, and need is how much of that it takes.
	stop *stop
	need int64
	// behind is set while a queue that goes strictly in order keeps it back.
	behind bool
	// reviewed is set if more than freed quota could let it in: what it may evict or come before, or a shorter backlog.
	reviewed bool
}

// stop is a limit and the groups that wait for it.
type stop struct {
	quota.Limit
	line.Demand
	// left is what the limit allows, in a round in which that has grown, and else 0.
	left int64
}

// pending holds the groups that are not admitted, until something could let them in.
type pending struct {
	state *cluster.State
	line  *line.Line[waiter]
	stops map[quota.Limit]*stop

	// freed are the queues whose use has fallen, and contested those that spare members have begun to wait for.
	freed, contested cluster.Set[string]
	newPolicy        bool
	// reviewed counts the places that a review concerns.
	reviewed int
	review   line.Review
}

func newPending(state *cluster.State) *pending {
	return &pending{state: state, line: line.New[waiter](), stops: map[quota.Limit]*stop{}}
}

func (w *pending) observe(changes *cluster.Changes) {
	w.newPolicy = w.newPolicy || changes.QueuePolicy || changes.Priorities
	for queue := range changes.FreedQueues {
		w.freed.Add(queue.Name)
	}
	if w.reviewed > 0 && len(changes.Queues)+len(changes.Nodes)+len(changes.Gangs)+len(changes.Reserved) > 0 {
		w.review.Soon(w.state.Now)
	}
}

// woken returns the groups that have to be looked at anew.
func (w *pending) woken() (woken cluster.Set[*cluster.Gang]) {
	if !w.newPolicy && !w.review.Due(w.state.Now) && len(w.contested) == 0 {
		return nil
	}
	for p := range w.line.All() {
		if w.newPolicy || p.Note.reviewed || (p.Note.stop != nil && w.contested.Has(p.Note.stop.Queue)) {
			woken.Add(p.Gang)
		}
	}
	w.newPolicy, w.contested = false, nil
	w.review.Done()
	return woken
}

func (w *pending) awaitQuota(p *place, limit quota.Limit, need int64) {
	if w.stops[limit] == nil {
		w.stops[limit] = &stop{Limit: limit}
	}
	p.Note.stop, p.Note.need = w.stops[limit], need
	p.Note.stop.Count(p.Queue, need, +1)
}

func (w *pending) awaitReview(p *place) {
	p.Note.reviewed = true
	w.reviewed++
}

// forget ends all that a group waits for.
func (w *pending) forget(p *place) {
	if s := p.Note.stop; s != nil {
		s.Count(p.Queue, p.Note.need, -1)
		if s.Empty() {
			delete(w.stops, s.Limit)
		}
	}
	if p.Note.reviewed {
		w.reviewed--
	}
	p.Note = waiter{}
}

func (w *pending) leave(gang *cluster.Gang) {
	if p := w.line.Of(gang); p != nil {
		w.forget(p)
		w.line.Leave(gang)
	}
}

// grown returns the stops that freed quota may add to.
func (w *pending) grown() (stops cluster.Set[*stop]) {
	for name := range w.freed {
		for queue := range w.state.Lineage(name) {
			for _, amount := range queue.Capability {
				if s := w.stops[quota.Limit{Queue: queue.Name, Resource: amount.Name}]; s != nil {
					stops.Add(s)
				}
			}
		}
	}
	w.freed = nil
	return stops
}
