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

// Owing returns the lowest of a queue and its ancestors that has a guarantee of some of the amounts, if it stays within that
// when it takes them, and those amounts. Of any other resource it may take the same part of the cluster.
func (g Guarantees) Owing(queue *cluster.Queue, amounts events.Resources) (*cluster.Queue, events.Resources) {
	for b := range quota.Branches(queue, nil) {
		var owed events.Resources
		var part float64
		for _, a := range amounts {
			if guarantee := g.of(b, a.Name); guarantee > 0 {
				owed, part = append(owed, a), max(part, float64(guarantee)/float64(max(1, g.State.Capacity.Get(a.Name))))
			}
		}
		exceeds := func(a events.Amount) bool {
			after := g.Ledger.Amount(b, a.Name) + a.Value
			if guarantee := g.of(b, a.Name); guarantee > 0 {
				return after > guarantee
			}
			return float64(after) > part*float64(g.State.Capacity.Get(a.Name))
		}
		if owed == nil {
			continue
		}
		if slices.ContainsFunc(amounts, exceeds) {
			break
		}
		return b.Queue, owed
	}
	return nil, nil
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

// breaksGuarantee reports whether a rival's own queue would fall below its guarantee without so much of what is contested.
func (p *Picker) breaksGuarantee(r *rival, freed events.Resources) bool {
	return len(r.branches) > 0 && slices.ContainsFunc(p.Amounts, func(a events.Amount) bool {
		guarantee := p.Guarantees.of(r.branches[0], a.Name)
		return guarantee > 0 && freed.Get(a.Name) > 0 && p.Guarantees.Ledger.Amount(r.branches[0], a.Name)-freed.Get(a.Name) < guarantee
	})
}
