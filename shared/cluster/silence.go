package cluster

import (
	"maps"
	"slices"
	"time"
)

// silenceWindow is how close in time nodes must fall silent to count as one event.
const silenceWindow = 5 * time.Minute

// SilentWithMany reports whether a node is unreachable, and so many others fell silent with it that the
// network is the likelier cause: three and a tenth of all nodes, or two and half. Its pods may well be running.
func (s *State) SilentWithMany(node *Node) bool { return s.silentTogether.Has(node) }

// SilentTogether returns all the nodes that are SilentWithMany. The set must not be changed.
func (s *State) SilentTogether() Set[*Node] { return s.silentTogether }

// settleSilence works that out once, because in an outage it is asked about every pod.
func (s *State) settleSilence() {
	if !s.changes.NodeFacts {
		return
	}
	if s.silentTogether = nil; len(s.Silent) < 2 {
		return
	}
	all := len(Where(maps.Values(s.Nodes), func(node *Node) bool { return node.Node != nil }))
	nodes := slices.SortedFunc(maps.Keys(s.Silent), func(a, b *Node) int { return a.SilentSince.Compare(b.SilentSince) })
	from, to := 0, 0
	for _, node := range nodes {
		for node.SilentSince.Sub(nodes[from].SilentSince) > silenceWindow {
			from++
		}
		for to < len(nodes) && nodes[to].SilentSince.Sub(node.SilentSince) <= silenceWindow {
			to++
		}
		if together := to - from; (together >= 3 && together*10 >= all) || (together >= 2 && together*2 >= all) {
			s.silentTogether.Add(node)
		}
	}
}
