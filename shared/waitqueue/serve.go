package waitqueue

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// Server is the service's side of Serve.
type Server[N any, G Gauge] struct {
	// Scales returns those by which a gang's queue is weighed when it is next in that queue.
	Scales func(*cluster.Gang) *quota.Scales
	// Supply is how much a pool has now. Version is above 0, and changes whenever any supply may have.
	Supply  func(*Pool[G]) int64
	Version func() int
	// Worth reports whether a gang that is not active should have a turn. Unless Rescan is set, it is asked only while some pool has enough for some gang.
	Worth  func(*Entry[N, G]) bool
	Rescan bool
	// Turn serves a gang, which stays active until it is Deactivated. One that has its minimum and is
	// still active gets further turns, for its spare members; contested says that others may want the room too.
	Turn func(e *Entry[N, G], contested bool)
	// Assumed is what a gang has been given in this cycle. Only a service that places spare members needs it.
	Assumed func(*cluster.Gang) events.Resources
}

// pass is one cycle's way through the queue.
type pass[N any, G Gauge] struct {
	cycle  int
	server Server[N, G]
	desks  map[string]*desk[N, G]
	active int
	// hopeful are the grown pools that had enough for some gang, at this version of the server.
	hopeful []*Pool[G]
	version int
}

// Activate makes a gang owed a turn in this cycle.
func (q *Queue[N, G]) Activate(e *Entry[N, G]) { q.setActive(e, true, +1) }

// Deactivate ends a gang's turns in this cycle.
func (q *Queue[N, G]) Deactivate(e *Entry[N, G]) { q.setActive(e, false, -1) }

func (q *Queue[N, G]) setActive(e *Entry[N, G], active bool, sign int) {
	if e.active != active {
		e.active = active
		q.pass.active += sign
		q.deskOf(e.Queue).active += sign
	}
}

// Serve ends a cycle. It gives out turns until no gang is left that is owed one or could use one.
func (q *Queue[N, G]) Serve(server Server[N, G]) {
	p := &q.pass
	q.pools.markGrown(q.state)
	p.server, p.hopeful = server, slices.Clone(q.pools.grown)
	for _, d := range p.desks {
		d.activateFirst()
	}
	q.openDesks()
	turns := newRota[N, G](server.Scales)
	for name, d := range p.desks {
		d.ahead = q.byQueue[name]
		turns.add(q.state.Queues[name], d)
	}
	for d := range turns.all() {
		if d.serve(); p.active == 0 && !p.anyHope() {
			break
		}
	}
	for _, pool := range q.pools.grown {
		pool.grown = false
	}
	q.pools.grown, *p = nil, pass[N, G]{cycle: p.cycle}
}

// openDesks adds the queues in which a gang that is not active may be worth a turn.
func (q *Queue[N, G]) openDesks() {
	p := &q.pass
	if p.server.Rescan {
		for name := range q.byQueue {
			q.deskOf(name)
		}
		return
	}
	p.anyHope()
	for _, pool := range p.hopeful {
		pool.needs.Scan(func(need int64, queues cluster.Counts[string]) bool {
			if need > p.supply(pool) {
				return false
			}
			for name := range queues {
				q.deskOf(name)
			}
			return true
		})
	}
}

// anyHope reports whether any gang that is not active could still be worth a turn.
func (p *pass[N, G]) anyHope() bool {
	if version := p.server.Version(); p.version != version {
		p.version = version
		p.hopeful = slices.DeleteFunc(p.hopeful, func(pool *Pool[G]) bool {
			least, _, wanted := pool.needs.Min()
			return !wanted || p.supply(pool) < max(1, least)
		})
	}
	return p.server.Rescan || len(p.hopeful) > 0
}

func (p *pass[N, G]) supply(pool *Pool[G]) int64 {
	if version := p.server.Version(); pool.version != version {
		pool.version, pool.supply = version, p.server.Supply(pool)
	}
	return pool.supply
}

func (p *pass[N, G]) worthATurn(e *Entry[N, G]) bool {
	return e.active || (p.server.Worth(e) && e.cycle != p.cycle)
}

// CouldFit reports, during Serve, whether something that a gang waits for has grown and each of its pools now has enough.
func (q *Queue[N, G]) CouldFit(e *Entry[N, G]) bool {
	return e.AnyPoolGrew() && e.Supplied(q.pass.supply)
}
