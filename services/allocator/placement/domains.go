package placement

import (
	"cmp"
	"iter"
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// addNetworkRules confines the gang, and each subgroup, to one domain where its Reach demands it.
func (a *attempt) addNetworkRules() {
	a.confine(a.batches, a.Reach, a.residentNodes())
	for _, part := range a.subgroups {
		a.confine(part.batches, part.Policy.Reach, part.Nodes)
	}
}

func (a *attempt) residentNodes() []string {
	nodes := make([]string, len(a.Residents))
	for i, resident := range a.Residents {
		nodes[i] = resident.Node
	}
	return nodes
}

func (a *attempt) confine(batches []*batch, reach *Reach, residents []string) {
	if reach == nil || reach.within == nil {
		return
	}
	members := a.newTally(reach.within)
	for _, name := range residents {
		if n := a.fleet.nodes[name]; n != nil {
			members.add(n, 1)
		}
	}
	rule, outside := &affinityRule{tallies: []*tally{members}, batches: batches}, events.Obstacle{Constraint: events.OutsideDomain}
	for _, b := range batches {
		b.monotonic = append(b.monotonic, domainCheck(reach.within, outside), rule.check(true, outside))
		b.effects = append(b.effects, members.add)
	}
	a.colocate(rule)
}

// domainFit is a domain, and how many members of each batch fit in it.
type domainFit struct {
	scope
	space []int
	// total is the sum of space: the less, the tighter the fit.
	total int
	// onSuspects is how many members would have to go to suspect nodes.
	onSuspects int
	// empties counts the empty ones among it and the wider domains around it, and free says what each of those has left.
	empties int
	free    []float64
}

// domainFits returns the domains in which any member of the batches fits, in the order of sortDomains.
func (a *attempt) domainFits(batches []*batch, p *partition) []domainFit {
	fits, space := make([]domainFit, len(p.domains)), make([]int, len(p.domains)*len(batches))
	for domain := range fits {
		fits[domain] = domainFit{scope: scope{p, int32(domain)}, space: space[domain*len(batches):][:len(batches)]}
	}
	for i, b := range batches {
		var suspect cluster.Counts[int32]
		for _, n := range a.nodesFor(b) {
			if domain := p.of[n.slot]; domain != none {
				count := a.maxFitWithoutClaims(b, n, plenty)
				fits[domain].space[i] += count
				fits[domain].total += count
				if a.shuns(b, n) {
					suspect.Add(domain, count)
				}
			}
		}
		for domain, count := range suspect {
			space := fits[domain].space[i]
			fits[domain].onSuspects += max(0, min(b.left(), space)-(space-count))
		}
	}
	fits = slices.DeleteFunc(fits, func(fit domainFit) bool { return fit.total == 0 })
	a.sortDomains(fits, batches)
	return fits
}

// tightest restricts the batches to one network domain after another: the narrowest tier first, and within
// a tier in the order of sortDomains. It skips a domain that does not contain all the residents, or that enough
// rejects. The batches' scopes are restored after each domain.
func (a *attempt) tightest(batches []*batch, reach *Reach, residents []string, enough func(space []int) bool) iter.Seq[scope] {
	return func(yield func(scope) bool) {
		if reach == nil {
			return
		}
		for _, tier := range reach.tiers {
			p := tier.partition
			for _, fit := range a.domainFits(batches, p) {
				away := func(name string) bool { n := a.fleet.nodes[name]; return n != nil && p.of[n.slot] != fit.domain }
				if !enough(fit.space) || slices.ContainsFunc(residents, away) || !fit.inside(batches[0].scope) {
					continue
				}
				restore := setScope(batches, fit.scope)
				more := yield(fit.scope)
				restore()
				if !more {
					return
				}
			}
		}
	}
}

func (s scope) inside(outer scope) bool {
	return outer.partition == nil || !slices.ContainsFunc(s.partition.domains[s.domain], func(n *node) bool {
		return outer.partition.of[n.slot] != outer.domain
	})
}

// setScope changes the scope of batches, which must all have the same one.
func setScope(batches []*batch, to scope) (restore func()) {
	set := func(s scope) {
		for _, b := range batches {
			b.scope = s
		}
	}
	from := batches[0].scope
	set(to)
	return func() { set(from) }
}

// placeFirst places the first member of batches that must share a domain, and so chooses that domain.
// It takes the first that fits them all, or else the one with the most room.
func (a *attempt) placeFirst(b *batch) bool {
	batches := b.colocation.batches
	fits := a.domainFits(batches, b.colocation.tallies[0].partition)
	var fitting, rest []domainFit
	for _, fit := range fits {
		holdsAll := true
		for i, other := range batches {
			holdsAll = holdsAll && fit.space[i] >= other.wanted-other.placed
		}
		if holdsAll {
			fitting = append(fitting, fit)
		} else {
			rest = append(rest, fit)
		}
	}
	slices.SortStableFunc(rest, func(x, y domainFit) int { return cmp.Compare(y.total, x.total) })
	for _, fit := range append(fitting, rest...) {
		nodes := slices.Clone(fit.partition.domains[fit.domain])
		a.fleet.Settle()
		slices.SortFunc(nodes, suspectsLast)
		if i := slices.IndexFunc(nodes, func(n *node) bool { return a.fitNow(b, n, 1) > 0 }); i >= 0 {
			a.put(b, nodes[i], 1)
			return true
		}
	}
	return false
}
