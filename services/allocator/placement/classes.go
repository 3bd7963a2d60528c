package placement

import (
	"encoding/binary"
	"slices"
	"strconv"
)

// class is a set of nodes that are equivalent for this gang. The search needs to try only one unused node of each class.
type class struct {
	nodes []*node
	used  int
	// maxFits is maxFit on an unused node of the class, by batch index.
	maxFits []int
}

// classify sorts nodes into classes, in packing order, with suspect nodes last.
func (a *attempt) classify(nodes []*node, resources []resource) (classes []*class) {
	a.fleet.Settle()
	slices.SortFunc(nodes, suspectsLast)
	hasClaims := slices.ContainsFunc(a.batches, func(b *batch) bool { return b.Claims != nil })
	known := map[string]*class{}
	var traits []byte
	maxFits := make([]int, len(a.batches))
	for _, n := range nodes {
		traits = strconv.AppendBool(traits[:0], n.fact.Standing.TriedLast)
		for _, b := range a.batches {
			maxFits[b.index] = a.maxFit(b, n, len(b.members))
			traits = binary.AppendVarint(traits, int64(maxFits[b.index]))
		}
		for _, r := range resources {
			traits = binary.AppendVarint(traits, usable(n, r, maxFits))
		}
		traits = a.appendCaps(a.appendDomains(traits, n), n)
		if hasClaims {
			traits = append(traits, n.fact.Name...) // nodes may differ in volumes or devices, so each is a class of its own
		}
		c := known[string(traits)]
		if c == nil {
			c = &class{maxFits: slices.Clone(maxFits)}
			known[string(traits)], classes = c, append(classes, c)
		}
		c.nodes = append(c.nodes, n)
	}
	return classes
}

// usable returns how much of a node's free resource the gang could use. It is capped at what the members
// that fit would request, and rounded down to a multiple of the greatest common divisor of their requests.
func usable(n *node, r resource, maxFits []int) int64 {
	var most, unit int64
	for i, each := range r.each {
		if maxFits[i] > 0 && each > 0 {
			most, unit = most+int64(maxFits[i])*each, gcd(unit, each)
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

// appendDomains adds a node's topology domains to its traits. A domain of a single node, such as a hostname,
// is described by its pod count instead of its number, so that such nodes can still share a class.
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
