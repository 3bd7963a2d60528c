package waitqueue

import (
	"container/heap"
	"iter"

	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/quota"
)

// rota gives each turn to the queue that stands best, level by level down the hierarchy.
type rota[N any, G Gauge] struct {
	scales   func(*cluster.Gang) *quota.Scales
	top      branch[N, G]
	branches map[*cluster.Queue]*branch[N, G]
}

// branch is a heap of the branches below it, or else a desk.
type branch[N any, G Gauge] struct {
	quota.Branch
	up    *branch[N, G]
	below core.Heap[*branch[N, G]]
	desk  *desk[N, G]

	standing quota.Standing
	next     *Entry[N, G]
}

func newRota[N any, G Gauge](scales func(*cluster.Gang) *quota.Scales) *rota[N, G] {
	return &rota[N, G]{scales: scales, branches: map[*cluster.Queue]*branch[N, G]{}}
}

// add opens a queue's desk, unless it has no one to serve.
func (r *rota[N, G]) add(queue *cluster.Queue, desk *desk[N, G]) {
	next := desk.next()
	if next == nil {
		return
	}
	b := r.branchOf(queue)
	if len(queue.Children) > 0 {
		own := &branch[N, G]{Branch: quota.Branch{Queue: queue, Own: true}, up: b}
		b.below = append(b.below, own)
		b = own
	}
	b.desk, b.next = desk, next
}

func (r *rota[N, G]) branchOf(queue *cluster.Queue) *branch[N, G] {
	if queue == nil {
		return &r.top
	}
	b := r.branches[queue]
	if b == nil {
		b = &branch[N, G]{Branch: quota.Branch{Queue: queue}, up: r.branchOf(queue.Up)}
		r.branches[queue] = b
		b.up.below = append(b.up.below, b)
	}
	return b
}

// all yields a desk for each turn. What the turn charges to the ledger counts for the next.
func (r *rota[N, G]) all() iter.Seq[*desk[N, G]] {
	return func(yield func(*desk[N, G]) bool) {
		r.sort(&r.top)
		for len(r.top.below) > 0 {
			b := &r.top
			for len(b.below) > 0 {
				b = b.below[0]
			}
			if !yield(b.desk) {
				return
			}
			for b.next = b.desk.next(); b.up != nil; b = b.up {
				r.resort(b)
			}
		}
	}
}

func (r *rota[N, G]) sort(b *branch[N, G]) {
	for _, below := range b.below {
		r.sort(below)
		r.weigh(below)
	}
	heap.Init(&b.below)
	if len(b.below) > 0 {
		b.next = b.below[0].next
	}
}

// resort moves a branch that has just had a turn.
func (r *rota[N, G]) resort(b *branch[N, G]) {
	if b.next == nil {
		heap.Pop(&b.up.below)
	} else {
		r.weigh(b)
		heap.Fix(&b.up.below, 0)
	}
	b.up.next = nil
	if len(b.up.below) > 0 {
		b.up.next = b.up.below[0].next
	}
}

func (r *rota[N, G]) weigh(b *branch[N, G]) {
	if len(b.up.below) > 1 {
		b.standing = r.scales(b.next.Gang).Standing(b.Branch)
	}
}

func (b *branch[N, G]) Before(other *branch[N, G]) bool {
	if order := b.standing.Compare(other.standing); order != 0 {
		return order < 0
	}
	return b.next.Compare(&other.next.Ticket) < 0
}
