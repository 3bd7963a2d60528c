package placement

import (
	"iter"
	"math"
	"slices"
)

// attempt is a placement in the making. It takes room from the fleet as it goes, and can give it all back.
type attempt struct {
	*Problem
	fleet   *Fleet
	batches []*batch
	moves   []move

	quotaLeft []int64 // parallel to Quota
	quotaBit  bool
	// roles counts the gang's members on each node, if it has a Topology.
	roles neighbours
}

// batch is a Batch in the fleet's terms.
type batch struct {
	Batch
	index        int
	filter       *filter
	demand       []demand // parallel to Needs.Requests
	accelerators int64
	// size is the largest share of the fleet's total that one member takes of any resource.
	size float64
	// wanted is how many members the present pass means to place.
	wanted, placed int
}

type demand struct {
	column int
	amount int64
}

type move struct {
	batch *batch
	node  *node
	count int
}

func (f *Fleet) newAttempt(problem *Problem) *attempt {
	a := &attempt{Problem: problem, fleet: f}
	for _, limit := range problem.Quota {
		a.quotaLeft = append(a.quotaLeft, limit.Value)
	}
	for i, given := range problem.Batches {
		b := &batch{Batch: given, index: i, filter: f.filterFor(given.Needs.Rules)}
		for _, amount := range given.Needs.Requests {
			column, known := f.columns[amount.Name]
			if !known {
				column = len(f.columns) // past the end of every vector
			}
			b.demand = append(b.demand, demand{column, amount.Value})
			b.size = max(b.size, float64(amount.Value)/float64(max(1, f.total.at(column))))
			if slices.Contains(f.accelerators, column) {
				b.accelerators += amount.Value
			}
		}
		a.batches = append(a.batches, b)
	}
	if problem.Topology != nil {
		for _, resident := range problem.Residents {
			if n := f.nodes[resident.Node]; n != nil {
				a.roles.add(n, resident.Role, 1)
			}
		}
	}
	return a
}

// room is how many members of a batch, up to a limit, a node can take.
func (a *attempt) room(b *batch, n *node, limit int) int {
	if b.filter.verdicts[n.slot].obstacle != nil || slices.Contains(a.Avoid, n.fact.Name) {
		return 0
	}
	return b.fitInto(n.free, limit)
}

func (b *batch) fitInto(free vector, limit int) int {
	for _, d := range b.demand {
		have := free.at(d.column)
		if have < d.amount {
			return 0
		}
		if limit > 1 && d.amount > 0 {
			limit = int(min(int64(limit), have/d.amount))
		}
	}
	return limit
}

func (b *batch) takeFrom(free vector, count int) {
	for _, d := range b.demand {
		free[d.column] -= int64(count) * d.amount
	}
}

// affordable is how many members of a batch, up to a limit, the quota has room for.
func (a *attempt) affordable(b *batch, limit int) int {
	for i, quota := range a.Quota {
		if each := b.Needs.Requests.Get(quota.Name); each > 0 && a.quotaLeft[i]/each < int64(limit) {
			limit, a.quotaBit = int(a.quotaLeft[i]/each), true
		}
	}
	return limit
}

// put places members on a node that has room for them.
func (a *attempt) put(b *batch, n *node, count int) {
	if count > 0 {
		a.moves = append(a.moves, move{b, n, count})
		a.apply(b, n, count)
	}
}

func (a *attempt) undo() {
	for _, m := range a.moves {
		a.apply(m.batch, m.node, -m.count)
	}
	a.moves = a.moves[:0]
}

func (a *attempt) apply(b *batch, n *node, count int) {
	b.placed += count
	b.takeFrom(n.free, count)
	a.fleet.touch(n)
	for i, quota := range a.Quota {
		a.quotaLeft[i] -= int64(count) * b.Needs.Requests.Get(quota.Name)
	}
	if a.Topology != nil {
		a.roles.add(n, b.Role, count)
	}
}

// candidates yields the nodes that a batch's rules allow: those that it prefers
// first, and then in packing order. Room may be taken from them meanwhile.
func (a *attempt) candidates(b *batch) iter.Seq[*node] {
	return func(yield func(*node) bool) {
		a.fleet.Settle()
		if n := a.fleet.nodes[b.Prefer]; n != nil && !yield(n) {
			return
		}
		start := &node{rank: rank{cpu: math.MinInt64}}
		if b.accelerators > 0 {
			start.rank.tier, start.rank.accelerators = partlyUsed, b.accelerators
		}
		for _, score := range b.filter.bestScoresFirst() {
			more := true
			a.fleet.packed.Ascend(start, func(n *node) bool {
				if v := b.filter.verdicts[n.slot]; v.obstacle == nil && v.score == score {
					more = yield(n)
				}
				return more
			})
			if !more {
				return
			}
		}
	}
}

func (a *attempt) layout() Layout {
	layout := make(Layout, len(a.batches))
	for _, m := range a.moves {
		for range m.count {
			layout[m.batch.index] = append(layout[m.batch.index], m.node.fact.Name)
		}
	}
	return layout
}
