package actions

import (
	"cmp"
	"container/heap"
	"time"
)

// ticket is a place in the line for a slot.
type ticket struct {
	rank    int
	arrival uint64
	// yieldsUntil is when it stops giving way to more urgent work.
	yieldsUntil time.Time
	// admit is called with the pool's lock held.
	admit func(*slot)

	line  *tickets // nil unless it waits
	index int
}

func (t *ticket) withdraw() {
	if t.line != nil {
		heap.Remove(t.line, t.index)
	}
}

// tickets is a heap, with the first in line on top.
type tickets []*ticket

func (h *tickets) Len() int { return len(*h) }

func (h *tickets) Less(i, j int) bool {
	a, b := (*h)[i], (*h)[j]
	return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.arrival, b.arrival)) < 0
}

func (h *tickets) Swap(i, j int) {
	all := *h
	all[i], all[j] = all[j], all[i]
	all[i].index, all[j].index = i, j
}

func (h *tickets) Push(x any) {
	t := x.(*ticket)
	t.line, t.index = h, len(*h)
	*h = append(*h, t)
}

func (h *tickets) Pop() any {
	all, last := *h, len(*h)-1
	t := all[last]
	t.line, all[last], *h = nil, nil, all[:last]
	return t
}
