package actions

import (
	"cmp"
	"sync"
	"time"

	"github.com/tidwall/btree"
	"golang.org/x/time/rate"
)

const (
	// slowAfter is when a write stops being prompt, and counts only against its own namespace.
	slowAfter = 500 * time.Millisecond
	// slowMemory is how long a namespace counts as slow after such a write. It outlasts the pause before a retry.
	slowMemory = 10 * time.Second
	// minSlowShare is what a slow namespace may have under way, however many others are slow.
	minSlowShare = 2
	// pollInterval is how often a pool looks again while it gives way, or is ahead of its pace.
	pollInterval = 10 * time.Millisecond
)

// pool bounds the writes of one urgency that are under way, and shares them out among namespaces.
//
// Namespaces whose writes are prompt share size slots. One that has less than its share of those does not wait
// for a slot, until twice as many are taken. A write that turns slow gives its slot back, and makes its namespace
// slow. Such writes still take seats at the API server, so the slow namespaces divide slowSize among them.
type pool struct {
	// mu is held by whoever calls a method of the pool, its tickets or its slots.
	mu             *sync.Mutex
	size, slowSize int
	pace           *rate.Limiter
	// givesWay reports whether a namespace's work should wait for more urgent work.
	givesWay func(namespace string) bool

	open  bool
	lanes map[string]*lane
	// shared counts the slots that namespaces hold which were not slow when they took them.
	shared         int
	turns, tickets uint64
	polling        bool
}

// lane is one namespace's part of a pool.
type lane struct {
	waiting *btree.BTreeG[*ticket]
	// prompt and slow count its writes under way.
	prompt, slow int
	slowUntil    time.Time
	lastTurn     uint64
}

func (l *lane) running() int              { return l.prompt + l.slow }
func (l *lane) isBusy() bool              { return l.running()+l.waiting.Len() > 0 }
func (l *lane) isSlow(now time.Time) bool { return l.slow > 0 || now.Before(l.slowUntil) }

func (l *lane) first() *ticket {
	t, _ := l.waiting.Min()
	return t
}

func (l *lane) goesBefore(other *lane) bool {
	return cmp.Or(cmp.Compare(l.running(), other.running()), cmp.Compare(l.lastTurn, other.lastTurn),
		cmp.Compare(l.first().arrival, other.first().arrival)) < 0
}

func newPool(mu *sync.Mutex, size, slowSize int, pace *rate.Limiter) *pool {
	return &pool{mu: mu, size: size, slowSize: slowSize, pace: pace, givesWay: func(string) bool { return false }, lanes: map[string]*lane{}}
}

func (p *pool) enqueue(namespace string, t *ticket) {
	l := p.lanes[namespace]
	if l == nil {
		l = &lane{waiting: btree.NewBTreeGOptions((*ticket).before, btree.Options{NoLocks: true})}
		p.lanes[namespace] = l
	}
	p.tickets++
	t.line, t.serial = l.waiting, p.tickets
	l.waiting.Set(t)
	p.dispatch()
}

// dispatch admits every ticket that may start now.
func (p *pool) dispatch() {
	for p.open {
		l := p.next()
		if l == nil {
			return
		}
		if !p.pace.Allow() {
			p.poll()
			return
		}
		t, _ := l.waiting.PopMin()
		t.admit(p.take(l))
	}
}

// next returns the lane whose turn it is, if any may start a write.
func (p *pool) next() (best *lane) {
	now := time.Now()
	share, slowShare := p.shares(now)
	for namespace, l := range p.lanes {
		switch {
		case l.waiting.Len() == 0:
		case l.isSlow(now) && (l.running() >= slowShare || l.prompt >= p.size):
		case !l.isSlow(now) && p.shared >= p.size && (l.prompt >= share || p.shared >= 2*p.size):
		case now.Before(l.first().yieldsUntil) && p.givesWay(namespace):
			p.poll()
		case best == nil || l.goesBefore(best):
			best = l
		}
	}
	return best
}

// shares also forgets the lanes that have nothing left to remember.
func (p *pool) shares(now time.Time) (share, slowShare int) {
	var prompt, slow int
	for namespace, l := range p.lanes {
		switch {
		case l.isBusy() && l.isSlow(now):
			slow++
		case l.isBusy():
			prompt++
		case !l.isSlow(now):
			delete(p.lanes, namespace)
		}
	}
	return max(1, p.size/max(1, prompt)), max(minSlowShare, p.slowSize/max(1, slow))
}

func (p *pool) poll() {
	if !p.polling {
		p.polling = true
		p.after(pollInterval, func() { p.polling = false })
	}
}

// after makes a change later, and admits whoever that lets in.
func (p *pool) after(wait time.Duration, change func()) *time.Timer {
	return time.AfterFunc(wait, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		change()
		p.dispatch()
	})
}

// slot is the right to have one request under way.
type slot struct {
	pool   *pool
	lane   *lane
	ageing *time.Timer
	// shared is 1 if it was taken from the pool's shared slots.
	shared         int
	slow, released bool
}

func (p *pool) take(l *lane) *slot {
	s := &slot{pool: p, lane: l}
	if !l.isSlow(time.Now()) {
		s.shared = 1
	}
	p.turns++
	p.shared, l.prompt, l.lastTurn = p.shared+s.shared, l.prompt+1, p.turns
	s.ageing = p.after(slowAfter, func() {
		if !s.released {
			p.shared, l.prompt, l.slow = p.shared-s.shared, l.prompt-1, l.slow+1
			s.slow = true
		}
	})
	return s
}

// release may be repeated.
func (s *slot) release() {
	if s.released {
		return
	}
	s.released = true
	s.ageing.Stop()
	if s.slow {
		s.lane.slow, s.lane.slowUntil = s.lane.slow-1, time.Now().Add(slowMemory)
	} else {
		s.pool.shared, s.lane.prompt = s.pool.shared-s.shared, s.lane.prompt-1
	}
	s.pool.dispatch()
}
