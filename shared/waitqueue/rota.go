package waitqueue

import (
	"container/heap"
	"iter"

	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// counter is a desk, as the rota sees it.
type counter interface {
	// nextTicket returns the one whose turn would come next, or nil if there is none.
	nextTicket() *Ticket
}

// rota gives each turn to the queue that stands best, level by level down the hierarchy.
type rota[D counter] struct {
	scales   *quota.Scales
	top      branch[D]
	branches map[*cluster.Queue]*branch[D]
}

// branch is a heap of the branches below it, or else a desk.
type branch[D counter] struct {
	quota.Branch
	up    *branch[D]
	below []*branch[D]
	desk  D

	standing quota.Standing
	next     *Ticket
}

func newRota[D counter](scales *quota.Scales) *rota[D] {
	return &rota[D]{scales: scales, branches: map[*cluster.Queue]*branch[D]{}}
}

// add opens a queue's desk, unless it has no one to serve.
func (r *rota[D]) add(queue *cluster.Queue, desk D) {
	next := desk.nextTicket()
	if next == nil {
		return
	}
	b := r.branchOf(queue)
	if len(queue.Children) > 0 {
		own := &branch[D]{Branch: quota.Branch{Queue: queue, Own: true}, up: b}
		b.below = append(b.below, own)
		b = own
	}
	b.desk, b.next = desk, next
}

func (r *rota[D]) branchOf(queue *cluster.Queue) *branch[D] {
	if queue == nil {
		return &r.top
	}
	b := r.branches[queue]
	if b == nil {
		b = &branch[D]{Branch: quota.Branch{Queue: queue}, up: r.branchOf(queue.Up)}
		r.branches[queue] = b
		b.up.below = append(b.up.below, b)
	}
	return b
}

// all yields a desk for each turn. What the turn charges to the ledger counts for the next.
func (r *rota[D]) all() iter.Seq[D] {
	return func(yield func(D) bool) {
		r.sort(&r.top)
		for len(r.top.below) > 0 {
			b := &r.top
			for len(b.below) > 0 {
				b = b.below[0]
			}
			if !yield(b.desk) {
				return
			}
			for b.next = b.desk.nextTicket(); b.up != nil; b = b.up {
				r.resort(b)
			}
		}
	}
}

func (r *rota[D]) sort(b *branch[D]) {
	for _, below := range b.below {
		r.sort(below)
		r.weigh(below)
	}
	heap.Init(b)
	if len(b.below) > 0 {
		b.next = b.below[0].next
	}
}

// resort moves a branch that has just had a turn.
func (r *rota[D]) resort(b *branch[D]) {
	if b.next == nil {
		heap.Pop(b.up)
	} else {
		r.weigh(b)
		heap.Fix(b.up, 0)
	}
	b.up.next = nil
	if len(b.up.below) > 0 {
		b.up.next = b.up.below[0].next
	}
}

func (r *rota[D]) weigh(b *branch[D]) {
	if len(b.up.below) > 1 {
		b.standing = r.scales.Standing(b.Branch)
	}
}

func (b *branch[D]) Len() int      { return len(b.below) }
func (b *branch[D]) Swap(i, j int) { b.below[i], b.below[j] = b.below[j], b.below[i] }
func (b *branch[D]) Push(any)      { panic("branches are added before the heap is made") }

func (b *branch[D]) Pop() any {
	b.below = b.below[:len(b.below)-1]
	return nil
}

func (b *branch[D]) Less(i, j int) bool {
	if order := b.below[i].standing.Compare(b.below[j].standing); order != 0 {
		return order < 0
	}
	return b.below[i].next.Compare(b.below[j].next) < 0
}
