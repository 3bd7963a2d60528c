package placement

import (
	"cmp"
	"slices"
)

// greedy tries to make the minimum, taking members in the given order, and never moving one that it has placed.
func (a *attempt) greedy(order func(x, y *batch) int) bool {
	for _, b := range a.batches {
		b.wanted = b.placed
	}
	// 1. Subgroups are placed whole, so start with those that have members placed or that their policy needs.
	var untried []*subgroup
	for _, part := range a.subgroups {
		if part.whole() || len(part.Nodes) > 0 || a.needsMore(part.Policy) {
			a.placeSubgroup(part)
		} else {
			untried = append(untried, part)
		}
	}
	free := func(b *batch) bool { return b.subgroup == nil || b.subgroup.whole() }

	// 2. Choose the other members, and place the hardest first, so that easy ones do not take their room.
	a.fill(order, func(b *batch) int { return b.wanted }, func(b *batch, count int) int {
		if !free(b) {
			return 0
		}
		b.wanted += count
		return count
	})
	a.placeWanted(a.batches)

	// 3. Make up for the members that did not fit with members of other batches.
	standIn := func(b *batch, count int) int {
		if !free(b) || b.placed < b.wanted {
			return 0
		}
		return a.place(b, count)
	}
	a.fill(order, placed, standIn)
	for _, part := range untried {
		if a.met() {
			break
		}
		if slices.ContainsFunc(part.batches, a.helpsMinimum) && a.placeSubgroup(part) {
			a.fill(order, placed, standIn)
		}
	}
	return a.met()
}

// placeWanted places the wanted number of each batch. It repeats while it makes progress, because placing
// one batch can satisfy another's affinity or even out its spread.
func (a *attempt) placeWanted(batches []*batch) {
	batches = a.hardestFirst(batches)
	for again := true; again; {
		again = false
		for _, b := range batches {
			if b.placed < b.wanted && a.place(b, b.wanted-b.placed) > 0 && len(batches) > 1 {
				again = again || slices.ContainsFunc(batches, func(other *batch) bool { return len(other.orderDependent) > 0 })
			}
		}
	}
}

func (a *attempt) hardestFirst(batches []*batch) []*batch {
	choices := func(b *batch) int { return min(b.filter.allowed, len(a.nodesFor(b))) }
	return slices.SortedStableFunc(slices.Values(batches), func(x, y *batch) int {
		if order := a.Topology.compare(x.Role, y.Role); order != 0 && a.usePreferences {
			return order
		}
		return cmp.Or(cmp.Compare(choices(x), choices(y)), cmp.Compare(y.size, x.size))
	})
}

// placeSubgroup makes a subgroup whole in the tightest domain that holds it, or places none of it.
func (a *attempt) placeSubgroup(part *subgroup) bool {
	keep := len(a.moves)
	want := func(count int) {
		for _, b := range part.batches {
			b.wanted = b.placed + max(0, min(count, b.left()))
			count -= b.wanted - b.placed
		}
	}
	try := func() bool {
		want(part.Need - sum(part.batches, placed))
		a.placeWanted(part.batches)
		for _, b := range part.batches {
			a.place(b, min(b.left(), part.Need-sum(part.batches, placed)))
		}
		whole := part.whole()
		if !whole {
			a.undo(keep)
		}
		want(0)
		return whole
	}
	if part.whole() {
		return true
	}
	roomy := func(space []int) bool {
		total := 0
		for i, b := range part.batches {
			total += min(space[i], b.left())
		}
		return total >= part.Need
	}
	for range a.tightest(part.batches, part.Policy.Reach, part.Nodes, roomy) {
		if try() {
			return true
		}
	}
	return try()
}

// place places up to count members of a batch, and returns how many it did.
func (a *attempt) place(b *batch, count int) int {
	if count <= 0 {
		return 0
	}
	count, before := a.fitByQuota(b, count), b.placed
	if count > 0 && b.colocation != nil && b.colocation.isEmpty() {
		if !a.placeFirst(b) {
			return 0
		}
		count--
	}
	switch pref := a.Topology.preferenceOf(b.Role); {
	case count == 0:
	case a.usePreferences && !pref.indifferent():
		a.placeByTopology(b, count, pref)
	case a.usePreferences && len(b.preferences) > 0:
		a.placeByScore(b, count)
	default:
		a.pack(b, count)
	}
	return b.placed - before
}

// pack fills the fullest nodes first.
func (a *attempt) pack(b *batch, left int) {
	var again []*node // the nodes that only an order-dependent check rejected
	visit := func(n *node) bool {
		fits := a.fitNow(b, n, left)
		a.put(b, n, fits)
		left -= fits
		return fits > 0
	}
	progress := false
	for n := range a.candidates(b) {
		progress = visit(n) || progress
		if left == 0 {
			return
		}
		if len(b.orderDependent) > 0 && a.maxFitWithoutClaims(b, n, 1) > 0 {
			again = append(again, n)
		}
	}
	for progress {
		progress = false
		for _, n := range again {
			if a.fitByChecks(b.orderDependent, n, 1) == 0 {
				continue
			}
			progress = visit(n) || progress
			if left == 0 {
				return
			}
		}
	}
}

// keepPlaces puts members on the nodes that they Prefer, as long as they still fit there.
func (a *attempt) keepPlaces() {
	for again := true; again; {
		again = false
		for _, b := range a.batches {
			for b.left() > 0 {
				n := a.fleet.nodes[a.Members[b.members[b.placed]].Prefer]
				if n == nil || a.fitByQuota(b, 1) == 0 || a.fitNow(b, n, 1) == 0 {
					break
				}
				a.put(b, n, 1)
				again = true
			}
		}
	}
}
