package placement

import (
	"math"
	"slices"

	"github.com/muster-scheduler/muster/shared/cluster"
)

// What a search is charged, so that a step takes about the same time whatever the gang.
const (
	lookSteps  = 1    // passing over a node
	trySteps   = 8    // checking whether a state is new
	moveSteps  = 40   // making a move and bounding it, for each batch and rule
	claimSteps = 2000 // trying out one member's claims
)

// search places one member at a time, and backtracks. Three things keep it small:
// it tries one node of each class, it knows a state that it has seen before in
// any order or on like nodes, and it counts whether the rest can still fit.
type search struct {
	*attempt
	// order is that in which batches are placed. With interleave, any may come next.
	order      []*batch
	interleave bool
	resources  []resource

	classes []*class
	seats   []*seat // the nodes in use, in order of first use
	// state is the sum of the seats' hashes, which no order changes.
	state uint64
	seen  cluster.Set[uint64]

	// capacity sums each batch's hopes. supply sums each resource over the nodes whose last hopeful batch is at a given place in order.
	capacity []int
	supply   [][]int64
}

// seat is a node that the search has put members on.
type seat struct {
	node  *node
	hopes []int
	// content is a sum over its class and members.
	content uint64
}

// search reports whether it made the minimum. If not, nothing is placed, and ranOut says whether a placement might exist.
func (a *attempt) search() bool {
	before := a.steps
	survey := a.survey()
	a.steps = before
	if a.ruledOut(survey) {
		return false
	}
	if a.steps += len(survey.nodes) * (moveSteps + len(a.batches)*trySteps); a.steps > a.Budget {
		a.ranOut = true
		return false
	}
	s := &search{attempt: a, order: a.hardestFirst(a.batches), resources: a.resources(), capacity: make([]int, len(a.batches))}
	// Where one member's place can open or close the way for another, the order of placing matters.
	s.interleave = slices.ContainsFunc(a.batches, func(b *batch) bool { return len(b.loose) > 0 }) ||
		len(where(a.batches, func(b *batch) bool { return b.Claims != nil })) > 1
	for range s.order {
		s.supply = append(s.supply, make([]int64, len(s.resources)))
	}
	s.classes = a.classify(survey.nodes, s.resources)
	for _, c := range s.classes {
		s.count(c.nodes[0], c.hopes, len(c.nodes))
	}
	return s.extend(0)
}

// count adds what so many like nodes can take to the totals.
func (s *search) count(n *node, hopes []int, times int) {
	last := -1
	for i, b := range s.order {
		s.capacity[b.index] += times * hopes[b.index]
		if hopes[b.index] > 0 {
			last = i
		}
	}
	if last < 0 {
		return
	}
	for i, r := range s.resources {
		s.supply[last][i] += int64(times) * usable(n, r, hopes)
	}
}

// extend tries to complete the minimum with the batches from the given place in order on.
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
		if b.left() > 0 && (s.interleave || s.wants(b)) && s.affordable(b, 1) > 0 && s.placeOne(b, next) {
			return true
		}
	}
	return false
}

// placeOne tries the batch's next member on the nodes in use, newest first, and then on a fresh one of each class.
func (s *search) placeOne(b *batch, next int) bool {
	for i := len(s.seats) - 1; i >= 0 && s.spend(lookSteps); i-- {
		if seat := s.seats[i]; seat.hopes[b.index] > 0 && s.try(b, seat, next) {
			return true
		}
	}
	for i := 0; i < len(s.classes) && s.spend(lookSteps); i++ {
		c := s.classes[i]
		if c.used == len(c.nodes) || c.hopes[b.index] == 0 {
			continue
		}
		fresh := &seat{node: c.nodes[c.used], hopes: c.hopes, content: scramble(^uint64(i))}
		c.used++
		s.seats = append(s.seats, fresh)
		s.state += scramble(fresh.content)
		if s.try(b, fresh, next) {
			return true
		}
		s.seats = s.seats[:len(s.seats)-1]
		s.state -= scramble(fresh.content)
		c.used--
	}
	return false
}

func (s *search) try(b *batch, at *seat, next int) bool {
	before, stateBefore, moves := *at, s.state, len(s.moves)
	content := at.content + scramble(uint64(b.index))
	state := s.state - scramble(at.content) + scramble(content)
	if !s.spend(trySteps) || s.seen.Has(state) || s.room(b, at.node, 1) == 0 {
		return false
	}
	s.seen.Add(state)
	s.spend(moveSteps * (len(s.batches) + len(b.effects)))
	s.count(at.node, at.hopes, -1)
	s.put(b, at.node, 1)
	// Only this node's hopes are renewed. The others can only have fallen, so they remain bounds.
	at.hopes, at.content, s.state = make([]int, len(s.batches)), content, state
	for _, other := range s.batches {
		if before.hopes[other.index] > 0 {
			at.hopes[other.index] = s.hope(other, at.node, before.hopes[other.index])
		}
	}
	s.count(at.node, at.hopes, +1)
	if s.extend(next) {
		return true
	}
	s.count(at.node, at.hopes, -1)
	s.undo(moves)
	*at, s.state = before, stateBefore
	s.count(at.node, at.hopes, +1)
	return false
}

func (s *search) spend(steps int) bool {
	s.steps += steps
	s.ranOut = s.ranOut || s.steps > s.Budget
	return s.steps <= s.Budget
}

// promising reports whether counting allows the batches from a place in order on to complete the minimum.
func (s *search) promising(from int) bool {
	more := make([]int, len(s.batches))
	for _, b := range s.order[from:] {
		more[b.index] = s.affordable(b, min(b.left(), s.capacity[b.index]))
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

// leastMore is a lower bound on how much more of a resource the minimum needs, if each batch can add at most so many members.
func (s *search) leastMore(r resource, more []int) (least int64) {
	var parts int64
	for i, required := range s.requirements {
		need, spare, cheapest := required.count, 0, int64(math.MaxInt64)
		for _, b := range required.batches {
			need, spare = need-b.placed, spare+more[b.index]
			if more[b.index] > 0 {
				cheapest = min(cheapest, r.each[b.index])
			}
		}
		if need <= 0 {
			continue
		}
		// Every member costs the cheapest price, and those that the other batches cannot replace cost their own.
		cost := int64(need) * cheapest
		for _, b := range required.batches {
			if forced := more[b.index] - (spare - need); forced > 0 {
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

// scramble is the finaliser of SplitMix64: sums of its results collide by chance alone.
func scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
