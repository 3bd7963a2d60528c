package waitqueue

import (
	"cmp"
	"container/heap"

	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/quota"
)

// desk serves the gangs of one Volcano queue for one cycle: by priority, and within a priority every minimum before any spare member.
type desk[N any, G Gauge] struct {
	owner *Queue[N, G]
	name  string
	// ahead are the entries that have not been passed. spares are the passed ones that may place more members.
	ahead  []*Entry[N, G]
	spares core.Heap[spare[N, G]]
	active int
	// started counts the entries at the front that are known to have their minimum, and seen those of them that activateFirst has looked at.
	started, seen int
}

func (q *Queue[N, G]) deskOf(name string) *desk[N, G] {
	d := q.pass.desks[name]
	if d == nil {
		if q.pass.desks == nil {
			q.pass.desks = map[string]*desk[N, G]{}
		}
		d = &desk[N, G]{owner: q, name: name}
		q.pass.desks[name] = d
	}
	return d
}

// AwaitFirst reports whether the gang's queue is FIFO and an earlier gang lacks its minimum. If so, the gang gets a turn once it is first.
func (q *Queue[N, G]) AwaitFirst(e *Entry[N, G]) bool {
	first := q.deskOf(e.Queue).firstUnstarted()
	behind := first != nil && first.Compare(&e.Ticket) < 0
	e.behind = e.behind || behind
	return behind
}

// firstUnstarted returns, for a FIFO queue, the first gang that lacks its minimum.
func (d *desk[N, G]) firstUnstarted() *Entry[N, G] {
	if !d.owner.state.IsFIFO(d.name) {
		return nil
	}
	for entries := d.owner.byQueue[d.name]; d.started < len(entries); d.started++ {
		if !entries[d.started].HasMinimum {
			return entries[d.started]
		}
	}
	return nil
}

// activateFirst gives a turn to the gangs that are no longer behind another.
func (d *desk[N, G]) activateFirst() {
	d.firstUnstarted()
	entries := d.owner.byQueue[d.name]
	for _, e := range entries[d.seen:min(d.started+1, len(entries))] {
		if e.behind && e.cycle != d.owner.pass.cycle {
			d.owner.Activate(e)
		}
	}
	d.seen = d.started
}

// next returns the entry whose turn would come next, or nil if there is none.
func (d *desk[N, G]) next() *Entry[N, G] {
	p := &d.owner.pass
	if d.active == 0 && !p.anyHope() {
		return nil
	}
	for ; len(d.ahead) > 0; d.ahead = d.ahead[1:] {
		e := d.ahead[0]
		if len(d.spares) > 0 && d.spares[0].Priority > e.Priority {
			break
		}
		if !p.worthATurn(e) {
			continue
		}
		if !e.HasMinimum {
			return e
		}
		d.queueSpares(e)
	}
	if len(d.spares) > 0 {
		return d.spares[0].Entry
	}
	return nil
}

func (d *desk[N, G]) queueSpares(e *Entry[N, G]) {
	server := &d.owner.pass.server
	e.use = quota.Dominant(e.Gang.Used.Plus(server.Assumed(e.Gang), 1), server.Scales(e.Gang).Scarce(d.owner.state.Queues[d.name]))
	heap.Push(&d.spares, spare[N, G]{e})
}

func (d *desk[N, G]) serve() {
	p, e := &d.owner.pass, d.next()
	switch {
	case e == nil:
		return
	case e.HasMinimum:
		heap.Pop(&d.spares)
	default:
		d.ahead = d.ahead[1:]
	}
	if !p.worthATurn(e) {
		return
	}
	d.owner.Activate(e)
	p.server.Turn(e, len(p.desks) > 1 || len(d.spares) > 0)
	if e.active {
		d.queueSpares(e)
	}
	d.activateFirst()
}

// spare is an entry that may place more members.
type spare[N any, G Gauge] struct{ *Entry[N, G] }

// Before puts the highest priority first, and then the gang that has least.
func (s spare[N, G]) Before(other spare[N, G]) bool {
	return cmp.Or(cmp.Compare(other.Priority, s.Priority), cmp.Compare(s.use, other.use), s.Compare(&other.Ticket)) < 0
}
