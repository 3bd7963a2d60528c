package placement

import (
	"cmp"
	"slices"

	"github.com/muster-scheduler/muster/events"
)

// placer places up to count members of a batch, and returns how many it did.
type placer func(b *batch, count int) int

// greedy tries to make the minimum, taking members in the given order of preference.
func (a *attempt) greedy(preference []*batch, place placer) bool {
	// 1. Choose the members, and place the hardest first, so that easy ones do not take their room.
	for _, b := range a.batches {
		b.wanted = 0
	}
	a.fillMinimum(preference, func(b *batch) int { return b.wanted }, func(b *batch, count int) int {
		b.wanted += count
		return count
	})
	for _, b := range a.hardestFirst() {
		place(b, b.wanted)
	}
	// 2. Let others stand in for those that did not fit.
	return a.fillMinimum(preference, func(b *batch) int { return b.placed }, func(b *batch, count int) int {
		if b.placed < b.wanted {
			return 0
		}
		return place(b, count)
	})
}

// fillMinimum calls add for what the minimum lacks: required members, then each
// role's, then any. have counts a batch's members so far. It reports whether nothing is lacking.
func (a *attempt) fillMinimum(preference []*batch, have func(*batch) int, add placer) bool {
	fill := func(need int, counts func(*batch) bool) bool {
		for _, b := range preference {
			if counts(b) {
				need -= have(b)
			}
		}
		for _, b := range preference {
			if count := min(need, b.Count-have(b)); count > 0 && counts(b) {
				need -= add(b, count)
			}
		}
		return need <= 0
	}
	met := true
	for _, wanted := range a.requirements() {
		met = fill(wanted.count, wanted.counts) && met
	}
	return met
}

// requirement is one part of the minimum: so many members of the batches that count.
type requirement struct {
	count  int
	counts func(*batch) bool
}

func (a *attempt) requirements() []requirement {
	var all []requirement
	var roles []string
	for _, b := range a.batches {
		if b.Required {
			all = append(all, requirement{b.Count, func(other *batch) bool { return other == b }})
		} else if need := a.Minimum.Roles[b.Role]; need > 0 && !slices.Contains(roles, b.Role) {
			roles = append(roles, b.Role)
			all = append(all, requirement{need, func(other *batch) bool { return !other.Required && other.Role == b.Role }})
		}
	}
	return append(all, requirement{a.Minimum.Total, func(b *batch) bool { return !b.Required }})
}

// pack fills the fullest nodes first.
func (a *attempt) pack(b *batch, count int) int {
	count = a.affordable(b, count)
	left := count
	if left > 0 {
		for n := range a.candidates(b) {
			fits := a.room(b, n, left)
			a.put(b, n, fits)
			if left -= fits; left == 0 {
				break
			}
		}
	}
	return count - left
}

func (a *attempt) hardestFirst() []*batch {
	return slices.SortedStableFunc(slices.Values(a.batches), func(x, y *batch) int {
		return cmp.Or(a.Topology.compare(x.Role, y.Role), cmp.Compare(x.filter.allowed, y.filter.allowed), cmp.Compare(y.size, x.size))
	})
}

func (a *attempt) cheapestFirst() []*batch {
	return slices.SortedStableFunc(slices.Values(a.batches), func(x, y *batch) int { return cmp.Compare(x.size, y.size) })
}

// hasChoice reports whether more than one set of members could make the minimum.
func (a *attempt) hasChoice() bool {
	return len(a.batches) > 1 && slices.ContainsFunc(a.batches, func(b *batch) bool { return b.wanted < b.Count })
}

// leastOverQuota returns a resource of which even the cheapest minimum needs more than the quota has left.
func (a *attempt) leastOverQuota() *events.Amount {
	for _, quota := range a.Quota {
		cost := func(b *batch) int64 { return b.Needs.Requests.Get(quota.Name) }
		cheapest := slices.SortedStableFunc(slices.Values(a.batches), func(x, y *batch) int { return cmp.Compare(cost(x), cost(y)) })
		chosen, least := make([]int, len(a.batches)), int64(0)
		a.fillMinimum(cheapest, func(b *batch) int { return chosen[b.index] }, func(b *batch, count int) int {
			chosen[b.index] += count
			least += int64(count) * cost(b)
			return count
		})
		if least > quota.Value {
			return &events.Amount{Name: quota.Name, Value: least}
		}
	}
	return nil
}
