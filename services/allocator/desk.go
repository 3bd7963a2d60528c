package allocator

import (
	"cmp"
	"container/heap"

	"github.com/muster-scheduler/muster/shared/line"
	"github.com/muster-scheduler/muster/shared/quota"
)

// desk serves one queue: by priority, and within a priority every minimum before any spare member.
type desk struct {
	*round
	queue string
	// ahead is the part of the line that has not been passed. spares are the passed gangs that may place more.
	ahead  []*place
	spares spares
	awake  int
	// started counts the places at the front of the line that are known to have their minimum, and cleared those of them that wakeFirst has seen.
	started, cleared int
}

func (d *desk) Next() *line.Ticket {
	if p := d.next(); p != nil {
		return &p.Ticket
	}
	return nil
}

func (d *desk) next() *place {
	if d.awake == 0 && !d.anyHope() {
		return nil
	}
	for ; len(d.ahead) > 0; d.ahead = d.ahead[1:] {
		p := d.ahead[0]
		if len(d.spares) > 0 && d.spares[0].Priority > p.Priority {
			break
		}
		if !d.worthATurn(p) {
			continue
		}
		if !p.Note.spare {
			return p
		}
		d.queueSpares(p)
	}
	if len(d.spares) > 0 {
		return d.spares[0]
	}
	return nil
}

func (d *desk) queueSpares(p *place) {
	used := p.Gang.Used
	if t := d.turns[p.Gang]; t != nil {
		used = used.Plus(t.taken, 1)
	}
	p.Note.use = quota.Dominant(used, d.scales.Scarce(d.state.Queues[d.queue]))
	heap.Push(&d.spares, p)
}

// serve places one minimum, or some of one gang's spare members.
func (d *desk) serve() {
	p := d.next()
	switch {
	case p == nil:
		return
	case p.Note.spare:
		heap.Pop(&d.spares)
	default:
		d.ahead = d.ahead[1:]
	}
	if !d.worthATurn(p) {
		return
	}
	t := d.turns[p.Gang]
	if t == nil {
		t = d.newTurn(p.Gang)
		t.place = p
		d.wake(p)
	}
	if !t.begun {
		t.begin()
	} else {
		t.placeSpares(len(d.desks) > 1 || len(d.spares) > 0)
	}
	if p.Note.awake {
		d.queueSpares(p)
	}
	d.wakeFirst()
}

// firstUnstarted returns, for a queue that goes strictly in order, the first gang that lacks its minimum.
func (d *desk) firstUnstarted() *place {
	if !d.state.IsFIFO(d.queue) {
		return nil
	}
	for places := d.waiting.line.In(d.queue); d.started < len(places); d.started++ {
		if !places[d.started].Note.spare {
			return places[d.started]
		}
	}
	return nil
}

// wakeFirst wakes the gangs that are no longer behind another.
func (d *desk) wakeFirst() {
	d.firstUnstarted()
	places := d.waiting.line.In(d.queue)
	for _, p := range places[d.cleared:min(d.started+1, len(places))] {
		if p.Note.behind && d.turns[p.Gang] == nil {
			d.wake(p)
		}
	}
	d.cleared = d.started
}

// spares is a heap: the highest priority first, and then the gang that has least.
type spares []*place

func (s *spares) Len() int      { return len(*s) }
func (s *spares) Swap(i, j int) { (*s)[i], (*s)[j] = (*s)[j], (*s)[i] }
func (s *spares) Push(p any)    { *s = append(*s, p.(*place)) }

func (s *spares) Pop() any {
	*s = (*s)[:len(*s)-1]
	return nil
}

func (s *spares) Less(i, j int) bool {
	x, y := (*s)[i], (*s)[j]
	return cmp.Or(cmp.Compare(y.Priority, x.Priority), cmp.Compare(x.Note.use, y.Note.use), x.Compare(&y.Ticket)) < 0
}
