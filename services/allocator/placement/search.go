package placement

import (
	"math"
	"slices"

	"github.com/muster-scheduler/muster/shared/cluster"
)

// The cost of each operation in steps, chosen so that a step takes about the same time for any gang.
const (
	lookSteps  = 1    // passing over a node
	trySteps   = 8    // checking whether a state is new
	moveSteps  = 40   // making a move and bounding it, for each batch and rule
	claimSteps = 2000 // trying out one member's claims
)

// search places one member at a time, and backtracks. It prunes in three ways: it tries only one unused
// node of each class; it skips a state that it has reached before, in another order or on equivalent
// nodes; and it gives up a branch when counting shows that the rest of the minimum cannot fit.
type search struct {
	*attempt
	// order is the order in which batches are placed. With interleave, any batch may come next.
	order      []*batch
	interleave bool
	resources  []resource

	classes []*class
	used    []*usedNode // the nodes in use, in order of first use
	// state hashes the partial placement. It is a sum over the used nodes, so it does not depend on the order of the moves.
	state uint64
	seen  cluster.Set[uint64]

	// capacity is the sum of maxFit over all nodes, by batch index. supply[i][r] is the usable amount of
	// resource r on the nodes for which order[i] is the last batch that fits, so supply[i:] is what order[i:] can use.
	capacity []int
	supply   [][]int64
}

// usedNode is a node that the search has put members on.
type usedNode struct {
	node    *node
	maxFits []int
	// content hashes the node's class and the members on it, in any order.
	content uint64
}

// search reports whether it made the minimum. If not, nothing is placed, and ranOut says whether a placement might exist.
func (a *attempt) search() bool {
	before := a.steps
	survey := a.survey()
	a.steps = before
	if a.ruledOut(survey) || a.capsRuleOut(survey) {
		return false
	}
	if a.steps += len(survey.nodes) * (moveSteps + len(a.batches)*trySteps); a.steps > a.Budget {
		a.ranOut = true
		return false
	}
	s := &search{attempt: a, order: a.hardestFirst(a.batches), resources: a.resources(), capacity: make([]int, len(a.batches))}
	// The order of placing matters if one member can make a node feasible for another, or if batches compete for volumes or devices.
	s.interleave = slices.ContainsFunc(a.batches, func(b *batch) bool { return len(b.orderDependent) > 0 }) ||
		len(where(a.batches, func(b *batch) bool { return b.Claims != nil })) > 1
	for range s.order {
		s.supply = append(s.supply, make([]int64, len(s.resources)))
	}
	s.classes = a.classify(survey.nodes, s.resources)
	for _, c := range s.classes {
		s.count(c.nodes[0], c.maxFits, len(c.nodes))
	}
	return s.extend(0)
}

// count adds a node to capacity and supply, the given number of times. A negative number removes it.
func (s *search) count(n *node, maxFits []int, times int) {
	last := -1
	for i, b := range s.order {
		s.capacity[b.index] += times * maxFits[b.index]
		if maxFits[b.index] > 0 {
			last = i
		}
	}
	if last < 0 {
		return
	}
	for i, r := range s.resources {
		s.supply[last][i] += int64(times) * usable(n, r, maxFits)
	}
}

// extend tries to complete the minimum with the batches in order[from:].
func (s *search) extend(from int) bool {
	if s.met() {
		return true
	}
	for at := from; at < len(s.order); at++ {
		next := at
		if s.interleave {
			next = 0
		}
		if (at == from || !s.interleave) && !s.promising(next) {
			return false
		}
		b := s.order[at]
		if b.left() > 0 && (s.interleave || s.helpsMinimum(b)) && s.fitByQuota(b, 1) > 0 && s.placeOne(b, next) {
			return true
		}
	}
	return false
}

// placeOne tries the batch's next member on the nodes in use, newest first, and then on a fresh one of each class.
func (s *search) placeOne(b *batch, next int) bool {
	for i := len(s.used) - 1; i >= 0 && s.spend(lookSteps); i-- {
		if at := s.used[i]; at.maxFits[b.index] > 0 && s.try(b, at, next) {
			return true
		}
	}
	for i := 0; i < len(s.classes) && s.spend(lookSteps); i++ {
		c := s.classes[i]
		if c.used == len(c.nodes) || c.maxFits[b.index] == 0 {
			continue
		}
		fresh := &usedNode{node: c.nodes[c.used], maxFits: c.maxFits, content: scramble(^uint64(i))}
		c.used++
		s.used = append(s.used, fresh)
		s.state += scramble(fresh.content)
		if s.try(b, fresh, next) {
			return true
		}
		s.used = s.used[:len(s.used)-1]
		s.state -= scramble(fresh.content)
		c.used--
	}
	return false
}

func (s *search) try(b *batch, at *usedNode, next int) bool {
	before, stateBefore, moves := *at, s.state, len(s.moves)
	content := at.content + scramble(uint64(b.index))
	state := s.state - scramble(at.content) + scramble(content)
	if !s.spend(trySteps) || s.seen.Has(state) || s.fitNow(b, at.node, 1) == 0 {
		return false
	}
	s.seen.Add(state)
	s.spend(moveSteps * (len(s.batches) + len(b.effects)))
	s.count(at.node, at.maxFits, -1)
	s.put(b, at.node, 1)
	// Only this node's maxFits are recomputed. Those of other nodes can only have fallen, so they remain upper bounds.
	at.maxFits, at.content, s.state = make([]int, len(s.batches)), content, state
	for _, other := range s.batches {
		if before.maxFits[other.index] > 0 {
			at.maxFits[other.index] = s.maxFit(other, at.node, before.maxFits[other.index])
		}
	}
	s.count(at.node, at.maxFits, +1)
	if s.extend(next) {
		return true
	}
	s.count(at.node, at.maxFits, -1)
	s.undo(moves)
	*at, s.state = before, stateBefore
	s.count(at.node, at.maxFits, +1)
	return false
}

func (s *search) spend(steps int) bool {
	s.steps += steps
	s.ranOut = s.ranOut || s.steps > s.Budget
	return s.steps <= s.Budget
}

// promising reports whether the batches in order[from:] could still complete the minimum, by counting alone.
func (s *search) promising(from int) bool {
	more := make([]int, len(s.batches))
	for _, b := range s.order[from:] {
		more[b.index] = s.fitByQuota(b, min(b.left(), s.capacity[b.index]))
	}
	if !s.enough(func(b *batch) int { return b.placed + more[b.index] }) {
		return false
	}
	for i, r := range s.resources {
		var supply int64
		for _, row := range s.supply[from:] {
			supply += row[i]
		}
		if s.leastMore(r, more) > supply {
			return false
		}
	}
	return true
}

// leastMore returns a lower bound on how much more of a resource the minimum needs. more is the most members that each batch can add.
func (s *search) leastMore(r resource, more []int) (least int64) {
	var parts int64
	for i, required := range s.requirements {
		need, available, cheapest := required.count, 0, int64(math.MaxInt64)
		for _, b := range required.batches {
			need, available = need-b.placed, available+more[b.index]
			if more[b.index] > 0 {
				cheapest = min(cheapest, r.each[b.index])
			}
		}
		if need <= 0 {
			continue
		}
		// Charge every member the smallest request. Then add the difference for those that must come from a batch with a larger one.
		cost := int64(need) * cheapest
		for _, b := range required.batches {
			if forced := more[b.index] - (available - need); forced > 0 {
				cost += int64(forced) * (r.each[b.index] - cheapest)
			}
		}
		if i < len(s.requirements)-1 {
			parts += cost
		}
		least = max(parts, cost)
	}
	return least
}

// scramble is the finaliser of SplitMix64. It mixes well enough that a sum of its results can serve as the hash of a multiset.
func scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
