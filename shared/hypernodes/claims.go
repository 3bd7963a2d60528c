// Package hypernodes finds the HyperNodes that select nothing, or what another of their tier has.
package hypernodes

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	topology "volcano.sh/apis/pkg/apis/topology/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Claims has the members that each HyperNode selects. It matches only what has changed, since
// hundreds of patterns against thousands of nodes take long. The zero value is ready for Update.
type Claims struct {
	claimants map[string]*claimant
	// matched has the fact of each node and HyperNode as it was when it was matched.
	matched map[member]events.Event
	// overlaps has words for each HyperNode that loses a member to another.
	overlaps map[string]string
}

type member struct {
	kind topology.MemberType
	name string
}

type claimant struct {
	*events.HyperNode
	selector
	members cluster.Set[member]
}

// Update follows the state, and reports whether any answer may have changed.
func (c *Claims) Update(state *cluster.State) (changed bool) {
	old, oldFacts := c.claimants, c.matched
	c.claimants, c.matched = map[string]*claimant{}, make(map[member]events.Event, len(oldFacts))
	for h := range cluster.All[*events.HyperNode](state) {
		if !h.Unreadable {
			c.matched[member{topology.MemberTypeHyperNode, h.Name}] = h
			if c.claimants[h.Name] = old[h.Name]; old[h.Name] == nil || old[h.Name].HyperNode != h {
				c.claimants[h.Name], changed = &claimant{HyperNode: h, selector: selectorOf(h)}, true
			}
		}
	}
	if len(c.claimants) == 0 {
		c.overlaps = nil
		return len(old) > 0
	}
	for name, node := range state.Nodes {
		if node.Node != nil {
			c.matched[member{topology.MemberTypeNode, name}] = node.Node
		}
	}
	edited := map[member]events.Event{} // nil for one that has gone
	for _, facts := range []map[member]events.Event{oldFacts, c.matched} {
		for m := range facts {
			if c.matched[m] != oldFacts[m] {
				edited[m] = c.matched[m]
			}
		}
	}
	for name, claimant := range c.claimants {
		if old[name] == claimant {
			changed = claimant.match(edited) || changed
		} else {
			claimant.match(c.matched)
		}
	}
	if changed = changed || len(old) != len(c.claimants); changed {
		c.findOverlaps()
	}
	return changed
}

func (c *claimant) match(facts map[member]events.Event) (changed bool) {
	for m, fact := range facts {
		selected := c.selects(m, fact)
		if changed = changed || selected != c.members.Has(m); selected {
			c.members.Add(m)
		} else {
			delete(c.members, m)
		}
	}
	return changed
}

// findOverlaps gives a member to the first HyperNode of a tier by name, as placement does.
func (c *Claims) findOverlaps() {
	c.overlaps = map[string]string{}
	owners := map[int]map[member]string{} // by tier
	for _, name := range slices.Sorted(maps.Keys(c.claimants)) {
		tier := c.claimants[name].Spec.Tier
		if owners[tier] == nil {
			owners[tier] = map[member]string{}
		}
		var lost []member
		for m := range c.claimants[name].members {
			if owners[tier][m] != "" {
				lost = append(lost, m)
			} else {
				owners[tier][m] = name
			}
		}
		if len(lost) > 0 {
			m := slices.MinFunc(lost, func(a, b member) int { return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name)) })
			c.overlaps[name] = fmt.Sprintf("Its member %q is also in HyperNode %q of the same tier, and counts only there.", m.name, owners[tier][m])
		}
		if len(lost) > 1 {
			c.overlaps[name] += fmt.Sprintf(" It loses %d members in this way.", len(lost))
		}
	}
}

// Fault says what is wrong with a HyperNode, and what comes of it. It is empty for a sound one.
func (c *Claims) Fault(state *cluster.State, h *events.HyperNode) string {
	return strings.TrimSpace(state.HyperNodeFault(h) + " " + c.overlaps[h.Name])
}

// SelectsNothing is no fault, since the HyperNode's nodes may be yet to come.
func (c *Claims) SelectsNothing(h *events.HyperNode) bool {
	return c.claimants[h.Name] == nil || len(c.claimants[h.Name].members) == 0
}
