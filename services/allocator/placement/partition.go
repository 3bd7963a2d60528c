package placement

import (
	"maps"
	"slices"
)

// partition divides nodes into domains, such as zones or racks. Domains are numbered in order of name.
type partition struct {
	// of maps a node's slot to its domain, or to none.
	of      []int32
	domains [][]*node
	byName  map[string]int32
}

const none = -1

// newPartition groups nodes by the domain name that nameOf returns. A node for which it returns false is in no domain.
func (f *Fleet) newPartition(nameOf func(*node) (string, bool)) *partition {
	members := map[string][]*node{}
	p := &partition{of: make([]int32, len(f.slots)), byName: map[string]int32{}}
	for _, n := range f.slots {
		p.of[n.slot] = none
		if name, has := nameOf(n); has {
			members[name] = append(members[name], n)
		}
	}
	for i, name := range slices.Sorted(maps.Keys(members)) {
		p.byName[name] = int32(i)
		p.domains = append(p.domains, members[name])
		for _, n := range members[name] {
			p.of[n.slot] = int32(i)
		}
	}
	return p
}

// eachNode is a topology key that makes every node a domain of its own. No real label has an empty key.
const eachNode = ""

// partitionBy returns the partition by a label's value. It is kept until a node changes.
func (f *Fleet) partitionBy(key string) *partition {
	if f.partitions[key] == nil {
		if len(f.partitions) >= maxFilters {
			clear(f.partitions)
		}
		f.partitions[key] = f.newPartition(func(n *node) (string, bool) {
			if key == eachNode {
				return n.fact.Name, true
			}
			value, has := n.fact.Labels[key]
			return value, has
		})
	}
	return f.partitions[key]
}

// tally counts some set of pods by domain.
type tally struct {
	*partition
	pods  []int32
	total int
}

func (a *attempt) newTally(p *partition) *tally {
	t := &tally{partition: p, pods: make([]int32, len(p.domains))}
	a.tallies = append(a.tallies, t)
	return t
}

func (t *tally) add(n *node, count int) {
	if domain := t.of[n.slot]; domain != none {
		t.pods[domain] += int32(count)
		t.total += count
	}
}

// at returns the count in a node's domain, or 0 for a node that is in no domain.
func (t *tally) at(n *node) int {
	if domain := t.of[n.slot]; domain != none {
		return int(t.pods[domain])
	}
	return 0
}
