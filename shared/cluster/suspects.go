package cluster

import (
	"cmp"
	"maps"
	"slices"
)

// Suspects lists the nodes that are avoided, and then those that are tried last, each by name. It looks at every node.
func (s *State) Suspects() []*Node {
	nodes := Where(maps.Values(s.Nodes), func(node *Node) bool { return node.Suspicion != nil })
	slices.SortFunc(nodes, func(a, b *Node) int {
		return cmp.Or(cmp.Compare(a.Suspicion.Rank(), b.Suspicion.Rank()), len(a.Name)-len(b.Name), cmp.Compare(a.Name, b.Name))
	})
	return nodes
}
