package placement

import (
	"encoding/binary"
	"slices"
)

// class is a set of nodes that this gang cannot tell apart, so that a search need only ever try the next unused one.
type class struct {
	nodes []*node
	used  int
	// hopes are each batch's on an unused node.
	hopes []int
}

// classify sorts nodes into classes, in packing order.
func (a *attempt) classify(nodes []*node, resources []resource) (classes []*class) {
	a.fleet.Settle()
	slices.SortFunc(nodes, func(x, y *node) int { return x.rank.compare(y.rank) })
	hasClaims := slices.ContainsFunc(a.batches, func(b *batch) bool { return b.Claims != nil })
	known := map[string]*class{}
	var traits []byte
	hopes := make([]int, len(a.batches))
	for _, n := range nodes {
		traits = traits[:0]
		for _, b := range a.batches {
			hopes[b.index] = a.hope(b, n, len(b.members))
			traits = binary.AppendVarint(traits, int64(hopes[b.index]))
		}
		for _, r := range resources {
			traits = binary.AppendVarint(traits, usable(n, r, hopes))
		}
		traits = a.appendDomains(traits, n)
		if hasClaims {
			traits = append(traits, n.fact.Name...) // what a node has for claims is not known here
		}
		c := known[string(traits)]
		if c == nil {
			c = &class{hopes: slices.Clone(hopes)}
			known[string(traits)], classes = c, append(classes, c)
		}
		c.nodes = append(c.nodes, n)
	}
	return classes
}

// usable leaves out what the gang could never use of a node's resource: an excess, and a remainder smaller than any request.
func usable(n *node, r resource, hopes []int) int64 {
	var most, unit int64
	for i, each := range r.each {
		if hopes[i] > 0 && each > 0 {
			most, unit = most+int64(hopes[i])*each, gcd(unit, each)
		}
	}
	if most == 0 {
		return 0
	}
	return min(most, n.free[r.column]/unit*unit)
}

func gcd(x, y int64) int64 {
	for y != 0 {
		x, y = y, x%y
	}
	return x
}

// appendDomains describes where a node lies. A domain of one node has no identity beyond its counts.
func (a *attempt) appendDomains(traits []byte, n *node) []byte {
	for _, t := range a.tallies {
		domain := int64(t.of[n.slot])
		if domain != none && len(t.domains[domain]) == 1 {
			domain = none - 1 - int64(t.at(n))
		}
		traits = binary.AppendVarint(traits, domain)
	}
	for _, s := range a.skews {
		if s.counted[n.slot] {
			traits = append(traits, 1)
		} else {
			traits = append(traits, 0)
		}
	}
	return traits
}
