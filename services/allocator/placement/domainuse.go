package placement

import (
	"cmp"
	"slices"
)

// domainUse is how much of a domain other pods have left, of the resources that some batches are packed by.
type domainUse struct {
	empty bool
	// free is the sum, over those resources, of the part of the fleet's that is free here.
	free float64
}

// packedBy returns the accelerators that the batches request or, if there are none, the CPU.
func (a *attempt) packedBy(batches []*batch) (columns []int) {
	for _, b := range batches {
		for _, d := range b.demand {
			if slices.Contains(a.fleet.accelerators, d.column) && !slices.Contains(columns, d.column) {
				columns = append(columns, d.column)
			}
		}
	}
	if columns == nil {
		return []int{cpuColumn}
	}
	return columns
}

func (f *Fleet) useOf(s scope, columns []int) domainUse {
	use := domainUse{empty: true}
	for _, column := range columns {
		var size, free int64
		for _, n := range s.partition.domains[s.domain] {
			size, free = size+n.size.at(column), free+max(0, n.free.at(column))
			if column == cpuColumn {
				size -= n.foreignCPU // or DaemonSets would leave no domain empty
			}
		}
		use.empty, use.free = use.empty && free == size, use.free+float64(free)/float64(max(1, f.total[column]))
	}
	return use
}

// sortDomains puts first the domains that need the fewest suspect nodes, and then those that break into the fewest empty ones:
// themselves, and those of wider tiers around them. Among equals, the tightest fit goes first, and then the one with least free, tier by tier.
func (a *attempt) sortDomains(fits []domainFit, batches []*batch) {
	if len(fits) < 2 {
		return
	}
	columns, wider, known := a.packedBy(batches), a.fleet.tiersAbove(fits[0].partition), map[scope]domainUse{}
	free := make([]float64, 0, len(fits)*(1+len(wider)))
	for i := range fits {
		fit, from := &fits[i], len(free)
		add := func(use domainUse) {
			if free = append(free, use.free); use.empty {
				fit.empties++
			}
		}
		add(a.fleet.useOf(fit.scope, columns))
		for _, tier := range wider {
			around := scope{tier.partition, tier.of[fit.partition.domains[fit.domain][0].slot]}
			if around.domain == none {
				continue
			}
			if _, has := known[around]; !has {
				known[around] = a.fleet.useOf(around, columns)
			}
			add(known[around])
		}
		fit.free = free[from:]
	}
	slices.SortFunc(fits, func(x, y domainFit) int {
		if order := cmp.Or(cmp.Compare(x.onSuspects, y.onSuspects), cmp.Compare(x.empties, y.empties), cmp.Compare(x.total, y.total)); order != 0 {
			return order
		}
		return cmp.Or(slices.Compare(x.free, y.free), cmp.Compare(x.domain, y.domain))
	})
}

// tiersAbove returns those of the network that are wider than a partition. One that is no tier of it has none.
func (f *Fleet) tiersAbove(p *partition) []networkTier {
	if at := slices.IndexFunc(f.network.tiers, func(t networkTier) bool { return t.partition == p || t.upTo == p }); at >= 0 {
		return f.network.tiers[at+1:]
	}
	return nil
}
