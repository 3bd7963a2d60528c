package placement

import (
	"github.com/muster-scheduler/muster/shared/noderules"
)

// shuns reports whether a batch tries a node last. A gang so small that it fits the rest of a node which has
// recovered risks little there, and would otherwise break into a clean one that a large gang can use.
func (a *attempt) shuns(b *batch, n *node) bool {
	standing := n.fact.Standing
	if !standing.Recovered || standing.AvoidedFor != "" || !a.Whole || len(a.batches) > 1 || a.fleet.rankOf(n).tier != partlyUsed {
		return standing.TriedLast
	}
	return b.fitInto(n.free, len(b.members)) < len(b.members)
}

// standing is the filter's score of a node, without the weight of a fault that the batch does not mind.
func (a *attempt) standing(b *batch, n *node) int64 {
	score := b.filter.verdicts[n.slot].Score
	if n.fact.Standing.TriedLast && !a.shuns(b, n) {
		score += noderules.SuspectWeight
	}
	return score
}

// suspectsLast is otherwise the packing order.
func suspectsLast(x, y *node) int {
	switch last := x.fact.Standing.TriedLast; {
	case last == y.fact.Standing.TriedLast:
		return x.rank.compare(y.rank)
	case last:
		return +1
	}
	return -1
}
