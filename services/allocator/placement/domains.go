package placement

import (
	"cmp"
	"iter"
	"slices"

	"github.com/muster-scheduler/muster/events"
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
	rule, outside := &attraction{tallies: []*tally{members}, followers: batches}, events.Obstacle{Constraint: events.OutsideDomain}
	for _, b := range batches {
		b.firm = append(b.firm, labelled(reach.within, outside), rule.check(true, outside))
		b.effects = append(b.effects, members.add)
	}
	a.gather(rule)
}

// offer is a domain, and how many members of each of some batches it has space for.
type offer struct {
	scope
	space []int
	// total is the sum of space: the less, the tighter the fit.
	total int
}

// offers returns the domains with any space for the batches, tightest first.
func (a *attempt) offers(batches []*batch, p *partition) []offer {
	offers, space := make([]offer, len(p.domains)), make([]int, len(p.domains)*len(batches))
	for domain := range offers {
		offers[domain] = offer{scope: scope{p, int32(domain)}, space: space[domain*len(batches):][:len(batches)]}
	}
	for i, b := range batches {
		for _, n := range a.nodesFor(b) {
			if domain := p.of[n.slot]; domain != none {
				count := a.space(b, n, plenty)
				offers[domain].space[i] += count
				offers[domain].total += count
			}
		}
	}
	offers = slices.DeleteFunc(offers, func(o offer) bool { return o.total == 0 })
	slices.SortFunc(offers, func(x, y offer) int { return cmp.Or(cmp.Compare(x.total, y.total), cmp.Compare(x.domain, y.domain)) })
	return offers
}

// tightest confines the batches to one domain after another, narrowest tier and
// tightest fit first, skipping those that lack a resident or are plainly too small.
// It restores their scopes when it ends.
func (a *attempt) tightest(batches []*batch, reach *Reach, residents []string, enough func(space []int) bool) iter.Seq[scope] {
	return func(yield func(scope) bool) {
		if reach == nil {
			return
		}
		for _, tier := range reach.tiers {
			p := tier.partition
			for _, o := range a.offers(batches, p) {
				away := func(name string) bool { n := a.fleet.nodes[name]; return n != nil && p.of[n.slot] != o.domain }
				if !enough(o.space) || slices.ContainsFunc(residents, away) || !o.inside(batches[0].scope) {
					continue
				}
				restore := setScope(batches, o.scope)
				more := yield(o.scope)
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

// setScope confines batches that all have the same scope.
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

// anchor places the first member of a gathering in the tightest domain that has space for all, or else in the roomiest.
func (a *attempt) anchor(b *batch) bool {
	followers := b.gathering.followers
	offers := a.offers(followers, b.gathering.tallies[0].partition)
	var fitting, rest []offer
	for _, o := range offers {
		holdsAll := true
		for i, follower := range followers {
			holdsAll = holdsAll && o.space[i] >= follower.wanted-follower.placed
		}
		if holdsAll {
			fitting = append(fitting, o)
		} else {
			rest = append(rest, o)
		}
	}
	slices.Reverse(rest)
	for _, o := range append(fitting, rest...) {
		nodes := slices.Clone(o.partition.domains[o.domain])
		a.fleet.Settle()
		slices.SortFunc(nodes, func(x, y *node) int { return x.rank.compare(y.rank) })
		if i := slices.IndexFunc(nodes, func(n *node) bool { return a.room(b, n, 1) > 0 }); i >= 0 {
			a.put(b, nodes[i], 1)
			return true
		}
	}
	return false
}
