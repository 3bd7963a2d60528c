package victims

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// Guarantees are the terms on which room was lent. They are of the whole cluster and hold whatever the shares are,
// since a queue's share can be less than its guarantee: its parent may have none, or the borrower may be outside its pool.
// The zero value has none.
type Guarantees struct {
	State  *cluster.State
	Ledger *quota.Ledger
	// Of returns as much of a queue's guarantee as counts.
	Of func(*cluster.Queue, corev1.ResourceName) int64
	// Wider reports whether the first queue's can be met on all the nodes that the second's can, and on others too.
	Wider func(a, b *cluster.Queue, name corev1.ResourceName) bool
}

func (g Guarantees) of(b quota.Branch, name corev1.ResourceName) int64 {
	if g.Of == nil || b.Own {
		return 0
	}
	return g.Of(b.Queue, name)
}

// Owing returns the lowest of a queue and its ancestors that has a guarantee of some of the contested amounts, if it stays within that
// when it takes them, and those amounts. Of any other resource it may take the same part of the cluster.
// A guarantee of only the rest of what is asked counts too: free GPUs are of no use without CPUs.
func (g Guarantees) Owing(queue *cluster.Queue, contested, asked events.Resources) (*cluster.Queue, events.Resources) {
	for _, amounts := range []events.Resources{contested, asked} {
		for b := range quota.Branches(queue, nil) {
			if !slices.ContainsFunc(amounts, func(a events.Amount) bool { return g.of(b, a.Name) > 0 }) {
				continue
			}
			owed := slices.DeleteFunc(slices.Clone(amounts), func(a events.Amount) bool { return g.of(b, a.Name) == 0 })
			part := g.part(b, owed)
			if slices.ContainsFunc(slices.Concat(owed, contested), func(a events.Amount) bool { return g.exceeds(b, a, part) }) {
				return nil, nil
			}
			return b.Queue, owed
		}
	}
	return nil, nil
}

// part returns the largest part of the cluster that a branch is guaranteed of any of some resources.
func (g Guarantees) part(b quota.Branch, of events.Resources) (part float64) {
	for _, a := range of {
		part = max(part, float64(g.of(b, a.Name))/float64(max(1, g.State.Capacity.Get(a.Name))))
	}
	return part
}

// exceeds reports whether so much more takes a branch beyond its guarantee or, if it has none of that resource, beyond a part of the cluster.
func (g Guarantees) exceeds(b quota.Branch, more events.Amount, part float64) bool {
	after := g.Ledger.Amount(b, more.Name) + more.Value
	if guarantee := g.of(b, more.Name); guarantee > 0 {
		return after > guarantee
	}
	return float64(after) > part*float64(g.State.Capacity.Get(more.Name))
}

// isBeyond reports whether a branch uses more of a resource than goes with its guarantees.
func (g Guarantees) isBeyond(b quota.Branch, name corev1.ResourceName) bool {
	return g.exceeds(b, events.Amount{Name: name}, g.part(b, b.Queue.Guarantee))
}

// needs reports whether a branch would fall below any of its guarantees without so much.
func (g Guarantees) needs(b quota.Branch, freed events.Resources) bool {
	return slices.ContainsFunc(freed, func(a events.Amount) bool { return g.needsOf(b, a) })
}

func (g Guarantees) needsOf(b quota.Branch, freed events.Amount) bool {
	guarantee := g.of(b, freed.Name)
	return guarantee > 0 && freed.Value > 0 && g.Ledger.Amount(b, freed.Name)-freed.Value < guarantee
}

// hasLent reports whether the preemptor's guarantee is one against a rival, which is then outside the queue that has it.
func (p *Picker) hasLent(r *rival) bool {
	return p.owing != nil && r.fork != p.owing && quota.Fork(p.owing, r.fork) == r.fork && len(r.branches) > 0
}

// hasBorrowed reports whether a rival is beyond its guarantee, or could have that on other nodes, in one of the amounts that the preemptor is guaranteed.
func (p *Picker) hasBorrowed(r *rival, amounts events.Resources) bool {
	return p.hasLent(r) && slices.ContainsFunc(p.owed, func(a events.Amount) bool {
		// A parent's guarantee does not cover what one child takes of another's, so only the lowest counts.
		for _, b := range r.branches {
			if guarantee := p.Guarantees.of(b, a.Name); guarantee > 0 {
				return amounts.Get(a.Name) > 0 && (p.Guarantees.Ledger.Amount(b, a.Name) > guarantee || p.Guarantees.Wider(b.Queue, p.owing, a.Name))
			}
		}
		return amounts.Get(a.Name) > 0
	})
}

// standsInTheWay reports whether a rival has more than goes with its own guarantee of something
// that the preemptor lacks, and needs beside what it is guaranteed.
func (p *Picker) standsInTheWay(r *rival, amounts events.Resources) bool {
	if !p.hasLent(r) {
		return false
	}
	at := max(0, slices.IndexFunc(r.branches, func(b quota.Branch) bool { return p.Guarantees.part(b, b.Queue.Guarantee) > 0 }))
	return slices.ContainsFunc(p.Amounts, func(a events.Amount) bool {
		return amounts.Get(a.Name) > 0 && p.owed.Get(a.Name) == 0 && p.Guarantees.isBeyond(r.branches[at], a.Name)
	}) && !p.Guarantees.needs(r.branches[at], amounts)
}

// breaksGuarantee reports whether a rival's own queue would fall below its guarantee without so much: that of
// what is contested or, if it has no more of that than goes with its guarantees, any other. It would take that back.
func (p *Picker) breaksGuarantee(r *rival, freed events.Resources) bool {
	if len(r.branches) == 0 || !p.Guarantees.needs(r.branches[0], freed) {
		return false
	}
	b, beyond := r.branches[0], false
	for _, a := range p.Amounts {
		if a.Value = freed.Get(a.Name); p.Guarantees.needsOf(b, a) {
			return true
		}
		beyond = beyond || (a.Value > 0 && p.Guarantees.isBeyond(b, a.Name))
	}
	return !beyond
}
