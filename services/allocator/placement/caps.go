package placement

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// Limit sets the Quota and the Caps that some ceilings allow.
func (p *Problem) Limit(ceilings []quota.Ceiling) {
	p.Quota, p.Caps = quota.Left(ceilings), nil
	for _, c := range ceilings {
		if c.Partial {
			p.Caps = append(p.Caps, c)
		}
	}
}

// Narrow keeps the ceilings that can bind a problem, and marks those as Partial that cover only some of the nodes which suit it.
func (f *Fleet) Narrow(ceilings []quota.Ceiling, problem *Problem) []quota.Ceiling {
	if len(ceilings) == 0 {
		return nil
	}
	inside, outside := make([]bool, len(ceilings)), make([]bool, len(ceilings))
	var seen cluster.Set[cluster.Shape]
	for i, m := range problem.Members {
		if (i > 0 && m.Shape == problem.Members[i-1].Shape) || seen.Has(m.Shape) {
			continue
		}
		seen.Add(m.Shape)
		for _, kind := range f.kindsFor(m, problem.Groups) {
			for at, c := range ceilings {
				if m.Needs.Requests.Get(c.Resource) > 0 {
					covered := c.Nodes.Has(kind)
					inside[at], outside[at] = inside[at] || covered, outside[at] || !covered
				}
			}
		}
	}
	var binding []quota.Ceiling
	for at, c := range ceilings {
		if c.Partial = outside[at]; inside[at] {
			binding = append(binding, c)
		}
	}
	return binding
}

// maxKindsKnown bounds the cache of kindsFor.
const maxKindsKnown = 4096

type kindsKey struct {
	shape  cluster.Shape
	groups string
}

// kindsFor returns, in no order, the kinds of node that could take a member if they were empty.
func (f *Fleet) kindsFor(m Member, groups events.NodeGroups) []quota.NodeKind {
	key := kindsKey{m.Shape, GroupsKey(groups)}
	kinds, known := f.kinds[key]
	if known {
		return kinds
	}
	probe := f.NewProbe(&m.Needs, groups)
	s, verdicts := probe.sized(), probe.verdicts()
	for _, n := range f.slots {
		if verdicts[n.slot].Obstacle == nil && !slices.Contains(kinds, n.kind) && s.fitInto(n.size, 1) > 0 {
			kinds = append(kinds, n.kind)
		}
	}
	if len(f.kinds) >= maxKindsKnown {
		clear(f.kinds)
	}
	f.kinds[key] = kinds
	return kinds
}

// fitByCaps returns how many members of a batch, up to limit, the caps let onto a node.
func (a *attempt) fitByCaps(b *batch, n *node, limit int) int {
	for i := 0; i < len(a.Caps) && limit > 0; i++ {
		if each := b.Needs.Requests.Get(a.Caps[i].Resource); each > 0 && a.capsLeft[i]/each < int64(limit) && a.Caps[i].Nodes.Has(n.kind) {
			limit, a.quotaMattered = int(a.capsLeft[i]/each), true
		}
	}
	return limit
}

func (a *attempt) chargeCaps(b *batch, n *node, count int) {
	for i := range a.Caps {
		if c := &a.Caps[i]; c.Nodes.Has(n.kind) {
			a.capsLeft[i] -= int64(count) * b.Needs.Requests.Get(c.Resource)
		}
	}
}

// fullCap returns the index of a cap that has no room for a member on a node, or -1.
func (a *attempt) fullCap(b *batch, n *node) int {
	for i := range a.Caps {
		if c := &a.Caps[i]; b.Needs.Requests.Get(c.Resource) > a.capsLeft[i] && c.Nodes.Has(n.kind) {
			return i
		}
	}
	return -1
}

// capObstacle leaves it to the caller of the solver to name the owners of guarantees.
func capObstacle(c quota.Ceiling) events.Obstacle {
	if c.Kind == quota.NodeGroup {
		return events.Obstacle{Constraint: events.NodeGroupFull, Name: c.Scope}
	}
	return events.Obstacle{Constraint: events.KeptForGuarantee}
}

func (a *attempt) describeCaps(text *strings.Builder) {
	for _, c := range a.Caps {
		fmt.Fprintf(text, "%q %q %d", c.Name(), c.Resource, c.Left)
	}
}

func (a *attempt) appendCaps(traits []byte, n *node) []byte {
	for _, c := range a.Caps {
		if c.Nodes.Has(n.kind) {
			traits = append(traits, 1)
		} else {
			traits = append(traits, 0)
		}
	}
	return traits
}

// allowance bounds a sum over nodes by what caps allow of it. Each node counts against the first cap that covers it, and only that.
type allowance struct {
	caps []quota.Ceiling
	// left is in the sum's unit, and negative for a cap that does not bound it.
	left []int64
}

// allowanceOf is for a sum in which one unit takes so much.
func allowanceOf(caps []quota.Ceiling, each events.Resources) allowance {
	w := allowance{caps: caps}
	for _, c := range caps {
		if amount := each.Get(c.Resource); amount > 0 {
			w.left = append(w.left, c.Left/amount)
		} else {
			w.left = append(w.left, -1)
		}
	}
	return w
}

// take returns how much of a node's amount counts.
func (w allowance) take(n *node, amount int64) int64 {
	for i := 0; i < len(w.caps) && amount > 0; i++ {
		if w.left[i] >= 0 && w.caps[i].Nodes.Has(n.kind) {
			amount = min(amount, w.left[i])
			w.left[i] -= amount
			break
		}
	}
	return amount
}

// capsRuleOut reports whether the caps leave too little for the minimum, of the members that fit or of a resource. Nothing may be placed.
func (a *attempt) capsRuleOut(s survey) bool {
	if len(a.Caps) == 0 {
		return false
	}
	capacity := make([]int64, len(a.batches))
	for _, b := range a.batches {
		w := allowanceOf(a.Caps, b.Needs.Requests)
		for _, n := range s.nodes {
			capacity[b.index] += w.take(n, int64(a.maxFitWithoutClaims(b, n, len(b.members))))
		}
	}
	out := !a.enough(func(b *batch) int { return min(int(capacity[b.index]), len(b.members)) }) ||
		slices.ContainsFunc(a.resources(), func(r resource) bool {
			return a.leastCost(func(b *batch) int64 { return r.each[b.index] }) > freeUnder(a.Caps, s.nodes, r.name, r.column)
		})
	a.quotaMattered = a.quotaMattered || out
	return out
}

func freeUnder(caps []quota.Ceiling, nodes []*node, name corev1.ResourceName, column int) (free int64) {
	w := allowanceOf(caps, events.Resources{{Name: name, Value: 1}})
	for _, n := range nodes {
		free += w.take(n, max(0, n.free.at(column)))
	}
	return free
}
