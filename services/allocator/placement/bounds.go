package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// survey is how many members would fit if each batch were the only one to be placed.
type survey struct {
	// nodes are those on which a member of any batch could fit.
	nodes []*node
	// capacity is the sum of maxFit over all nodes, for each batch.
	capacity []int
}

func (a *attempt) survey() survey {
	s := survey{capacity: make([]int, len(a.batches))}
	useful := make([]bool, len(a.fleet.slots))
	for _, b := range a.batches {
		for _, n := range a.nodesFor(b) {
			if count := a.maxFit(b, n, len(b.members)); count > 0 {
				s.capacity[b.index] += count
				if !useful[n.slot] {
					useful[n.slot] = true
					s.nodes = append(s.nodes, n)
				}
			}
		}
	}
	return s
}

// ruledOut reports whether counting alone proves that the minimum cannot be placed. It checks each
// batch's capacity, the total of each resource, and each groupLimit.
func (a *attempt) ruledOut(s survey) bool {
	most := func(b *batch) int { return min(s.capacity[b.index], len(b.members)) }
	if !a.enough(most) {
		return true
	}
	for _, r := range a.resources() {
		var free int64
		for _, n := range s.nodes {
			free += max(0, n.free.at(r.column))
		}
		if a.leastCost(func(b *batch) int64 { return r.each[b.index] }) > free {
			return true
		}
	}
	// Computed once for each batch: it can be in many limits, and each node costs a run of all its monotonic checks.
	spaces := make([][]int32, len(a.batches))
	spaceOf := func(b *batch) []int32 {
		if spaces[b.index] == nil {
			for _, n := range a.nodesFor(b) {
				spaces[b.index] = append(spaces[b.index], int32(a.maxFitWithoutClaims(b, n, len(b.members))))
			}
		}
		return spaces[b.index]
	}
	return slices.ContainsFunc(a.limits, func(limit groupLimit) bool {
		need := a.neededFrom(limit.batches, most)
		return need > 0 && need > a.mostUnder(limit, spaceOf)
	})
}

// neededFrom returns the fewest members that the minimum needs from a group of batches, if every other batch places its most.
func (a *attempt) neededFrom(group []*batch, most func(*batch) int) int {
	inGroup := among(group)
	others := func(b *batch) int {
		if inGroup(b) {
			return 0
		}
		return most(b)
	}
	last, parts := len(a.requirements)-1, 0
	for _, r := range a.requirements[:last] {
		parts += max(0, r.count-sum(r.batches, others))
	}
	total := a.requirements[last]
	return max(parts, total.count-sum(total.batches, others)+sum(where(group, func(b *batch) bool { return b.Required }), func(b *batch) int { return len(b.members) }))
}

// mostUnder returns the most members that a limit allows. spaceOf says how many of a batch fit on each node of nodesFor.
func (a *attempt) mostUnder(limit groupLimit, spaceOf func(*batch) []int32) int {
	space, outside := make([]int, len(limit.partition.domains)), 0
	for _, b := range limit.batches {
		spaces := spaceOf(b)
		for i, n := range a.nodesFor(b) {
			if domain := limit.partition.of[n.slot]; domain == none {
				outside += int(spaces[i])
			} else {
				space[domain] += int(spaces[i])
			}
		}
	}
	return outside + limit.most(space)
}

// resource is one that the gang requests. each is the request of one member, by batch index.
type resource struct {
	name   corev1.ResourceName
	column int
	each   []int64
}

func (a *attempt) resources() (all []resource) {
	for _, b := range a.batches {
		for i, amount := range b.Needs.Requests {
			at := slices.IndexFunc(all, func(r resource) bool { return r.name == amount.Name })
			if at < 0 {
				at = len(all)
				all = append(all, resource{amount.Name, b.demand[i].column, make([]int64, len(a.batches))})
			}
			all[at].each[b.index] = amount.Value
		}
	}
	return all
}
