package victims

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// rival is a queue that the claimant's may reclaim from, for as long as it is over its share.
type rival struct {
	// branches lead from it to where the two lineages part.
	branches []quota.Branch
	// guaranteed is set if the claimant stays within a guarantee of its own.
	guaranteed bool
	// over holds until the picker's next move.
	over  bool
	moves int
}

// rivalOf returns nil unless the claimant stays within its share at every level, and the queue is reclaimable at every level.
func (p *Picker) rivalOf(queue *cluster.Queue) *rival {
	r, known := p.rivals[queue]
	if known {
		return r.orNil()
	}
	mine := p.State.Queues[p.Gang.Group.Queue]
	fork := quota.Fork(mine, queue)
	r = &rival{moves: -1}
	if queue.Queue != nil && p.Shares.Admits(p.Ledger, mine, fork, p.Amounts) {
		r.branches = slices.Collect(quota.Branches(queue, fork))
	}
	if slices.ContainsFunc(r.branches, func(b quota.Branch) bool { return b.Queue.Unreclaimable }) {
		r.branches = nil
	}
	for b := range quota.Branches(mine, fork) {
		r.guaranteed = r.guaranteed || (!b.Own && p.within(b, b.Queue.Guarantee))
	}
	p.rivals[queue] = r
	return r.orNil()
}

func (r *rival) orNil() *rival {
	if len(r.branches) == 0 {
		return nil
	}
	return r
}

// within reports whether the claim keeps a branch within a guarantee that lists any of its resources.
func (p *Picker) within(b quota.Branch, guarantee events.Resources) (within bool) {
	used := p.Ledger.Used(b)
	for _, amount := range p.Amounts {
		if floor := guarantee.Get(amount.Name); floor > 0 {
			if within = used.Get(amount.Name)+amount.Value <= floor; !within {
				return false
			}
		}
	}
	return within
}

func (r *rival) overShare(p *Picker) bool {
	if r.moves != p.moves {
		r.moves, r.over = p.moves, r.exceeds(p, p.Amounts)
	}
	return r.over
}

// exceeds reports whether each branch uses more than its share of some contested resource that the amounts list.
func (r *rival) exceeds(p *Picker, amounts events.Resources) bool {
	return !slices.ContainsFunc(r.branches, func(b quota.Branch) bool {
		used := p.Ledger.Used(b)
		return !slices.ContainsFunc(p.Amounts, func(a events.Amount) bool {
			return amounts.Get(a.Name) > 0 && used.Get(a.Name) > p.Shares.Amount(b, a.Name)
		})
	})
}

// shareAllows lets a gang go that takes its queue below its share, since gangs cannot be split.
// Below its guarantee is allowed only for another guarantee.
func (p *Picker) shareAllows(v *victim, pods []*cluster.Pod) bool {
	if v.rival == nil {
		return true
	}
	var freed events.Resources
	for _, pod := range pods {
		freed = freed.Plus(pod.Needs.Requests, 1)
	}
	return v.rival.exceeds(p, freed) && (v.rival.guaranteed || !slices.ContainsFunc(v.rival.branches, func(b quota.Branch) bool {
		used := p.Ledger.Used(b)
		return !b.Own && slices.ContainsFunc(p.Amounts, func(a events.Amount) bool {
			// A guarantee beyond the share is one that cannot be met.
			floor := b.Queue.Guarantee.Get(a.Name)
			return freed.Get(a.Name) > 0 && floor <= p.Shares.Amount(b, a.Name) && used.Get(a.Name)-freed.Get(a.Name) < floor
		})
	}))
}
