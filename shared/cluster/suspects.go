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

// SilentTogether returns all the nodes that are SilentWithMany, in less than quadratic time.
func (s *State) SilentTogether() (many Set[*Node]) {
	nodes := slices.SortedFunc(maps.Keys(s.Silent), func(a, b *Node) int { return a.SilentSince.Compare(b.SilentSince) })
	from, to := 0, 0
	for _, node := range nodes {
		for node.SilentSince.Sub(nodes[from].SilentSince) > silenceWindow {
			from++
		}
		for to < len(nodes) && nodes[to].SilentSince.Sub(node.SilentSince) <= silenceWindow {
			to++
		}
		if s.areMany(to - from) {
			many.Add(node)
		}
	}
	return many
}
