package victims

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// exposure is how open a queue is to reclaim.
type exposure int

const (
	overShare exposure = iota
	// overGuarantee is enough only for a claimant within its own guarantee, whose nodes may be shared with such queues.
	overGuarantee
	safe
)

// rival is another queue than the claimant's.
type rival struct {
	// branches lead from it to where the two lineages part. There are none if it is safe whatever it uses.
	branches []quota.Branch
	// guaranteed is set if the claimant's side stays within its guarantee there.
	guaranteed bool
	// exposure holds until the picker's next move.
	exposure exposure
	moves    int
}

// rivalOf gives a queue branches only if the claimant stays within its share at every level, and the queue is reclaimable at every level.
func (p *Picker) rivalOf(queue *cluster.Queue) *rival {
	if r := p.rivals[queue]; r != nil {
		return r
	}
	mine := p.State.Queues[p.Gang.Group.Queue]
	fork, r := quota.Fork(mine, queue), &rival{moves: -1}
	if queue.Queue != nil && p.Shares.Admits(p.Ledger, mine, fork, p.Amounts) {
		r.branches = slices.Collect(quota.Branches(queue, fork))
	}
	if slices.ContainsFunc(r.branches, func(b quota.Branch) bool { return b.Queue.Unreclaimable }) {
		r.branches = nil
	}
	for b := range quota.Branches(mine, fork) {
		r.guaranteed = p.withinGuarantee(b)
	}
	p.rivals[queue] = r
	return r
}

// guarantee is 0 where it cannot be met.
func (p *Picker) guarantee(b quota.Branch, name corev1.ResourceName) int64 {
	if floor := b.Queue.Guarantee.Get(name); floor > 0 && !b.Own && floor <= p.Shares.Amount(b, name) {
		return floor
	}
	return 0
}

// withinGuarantee reports whether the claim keeps a branch within a guarantee that lists any of its resources.
func (p *Picker) withinGuarantee(b quota.Branch) (within bool) {
	for _, amount := range p.Amounts {
		if floor := p.guarantee(b, amount.Name); floor > 0 {
			if within = p.Ledger.Amount(b, amount.Name)+amount.Value <= floor; !within {
				return false
			}
		}
	}
	return within
}

// exposureOf is overShare for the claimant's own queue.
func (p *Picker) exposureOf(r *rival) exposure {
	if r == nil {
		return overShare
	}
	if r.moves != p.moves {
		r.moves, r.exposure = p.moves, p.exposureIn(r, p.Amounts)
	}
	return r.exposure
}

// exposureIn is that of the least exposed branch, in the contested resources that the amounts list.
func (p *Picker) exposureIn(r *rival, amounts events.Resources) (least exposure) {
	if len(r.branches) == 0 {
		return safe
	}
	for _, b := range r.branches {
		most := safe
		for _, contested := range p.Amounts {
			switch name, used := contested.Name, p.Ledger.Amount(b, contested.Name); {
			case amounts.Get(name) == 0:
			case used > p.Shares.Amount(b, name):
				most = overShare
			case r.guaranteed && used > b.Queue.Guarantee.Get(name):
				most = min(most, overGuarantee)
			}
		}
		least = max(least, most)
	}
	return least
}

// shareAllows lets a gang go that takes its queue below its share, since gangs cannot be split.
// Below its guarantee is allowed only for another guarantee.
func (p *Picker) shareAllows(r *rival, pods []*cluster.Pod) bool {
	if r == nil {
		return true
	}
	var freed events.Resources
	for _, pod := range pods {
		freed = freed.Plus(pod.Needs.Requests, 1)
	}
	return p.exposureIn(r, freed) != safe && (r.guaranteed || !slices.ContainsFunc(r.branches, func(b quota.Branch) bool {
		return slices.ContainsFunc(p.Amounts, func(a events.Amount) bool {
			return freed.Get(a.Name) > 0 && p.Ledger.Amount(b, a.Name)-freed.Get(a.Name) < p.guarantee(b, a.Name)
		})
	}))
}
