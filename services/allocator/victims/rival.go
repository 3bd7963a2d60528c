package victims

import (
	"maps"
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// exposure is how open a queue is to reclaim.
type exposure int

const (
	overShare exposure = iota
	// overDeserved is enough only for a preemptor within what it deserves, and overGuarantee for one within its guarantee.
	// What such a preemptor takes, its victim has no grounds to take back, so reclaims do not go in a circle.
	overDeserved
	overGuarantee
	safe
)

// rival is another queue than the preemptor's.
type rival struct {
	// fork is where the two lineages part, and branches lead there from the rival. There are none if it is safe whatever it uses.
	fork     *cluster.Queue
	branches []quota.Branch
	// deleted is set if its Queue has gone. It then has no share, and gives way to any queue that is owed the room.
	deleted bool
	// exposure holds until the picker's next move. first is what it was when the queue was first found exposed.
	exposure, first exposure
	moves           int
}

// Weigh settles the preemptor's claims by its queue's present use. They stand until the next call, whatever is taken meanwhile.
// It reports whether any has changed.
func (p *Picker) Weigh() (changed bool) {
	mine, claims := p.State.Queues[p.Gang.Group.Queue], map[*cluster.Queue]quota.Tier{}
	for fork := mine; p.Shares.Admits(mine, fork, p.Amounts); fork = fork.Up {
		claims[fork] = quota.ByWeight
		for b := range quota.Branches(mine, fork) { // the highest decides
			claims[fork] = p.tierOf(b)
		}
		if fork == nil {
			break
		}
	}
	owing, owed := p.Guarantees.Owing(mine, p.Amounts, p.Asks)
	changed = !maps.Equal(claims, p.claims) || owing != p.owing
	p.claims, p.owing, p.owed = claims, owing, owed
	p.moves++
	return changed
}

// tierOf returns the strongest figure that a branch of the preemptor's stays within.
func (p *Picker) tierOf(b quota.Branch) (tier quota.Tier) {
	for tier < quota.ByWeight && !p.Shares.Within(b, p.Amounts, tier) {
		tier++
	}
	return tier
}

// rivalOf gives a queue branches only if it is reclaimable at every level.
func (p *Picker) rivalOf(queue *cluster.Queue) *rival {
	if r := p.rivals[queue]; r != nil {
		return r
	}
	r := &rival{fork: quota.Fork(p.State.Queues[p.Gang.Group.Queue], queue), first: safe, moves: -1}
	if r.deleted = queue.Queue == nil; !r.deleted {
		r.branches = slices.Collect(quota.Branches(queue, r.fork))
	}
	if slices.ContainsFunc(r.branches, func(b quota.Branch) bool { return b.Queue.Unreclaimable }) {
		r.branches = nil
	}
	p.rivals[queue] = r
	return r
}

// isOwed reports whether the preemptor stays within what it is guaranteed or deserves, as against a rival.
func (p *Picker) isOwed(r *rival) bool {
	return r != nil && p.exposureOf(r) != safe && (p.claims[r.fork] != quota.ByWeight || p.hasLent(r))
}

// isGuaranteed reports whether it stays within its guarantee.
func (p *Picker) isGuaranteed(r *rival) bool {
	claim, has := p.claims[r.fork]
	return (has && claim == quota.UnderGuarantee) || p.hasLent(r)
}

// exposureOf is overShare for the preemptor's own queue.
func (p *Picker) exposureOf(r *rival) exposure {
	if r == nil {
		return overShare
	}
	if r.moves != p.moves {
		r.moves, r.exposure = p.moves, p.exposureFor(r, p.Amounts)
		if r.first == safe {
			r.first = r.exposure
		} else if r.exposure == safe {
			p.Limited = true
		}
	}
	return r.exposure
}

// exposureFor goes by the shares, and then by what a rival has borrowed of the preemptor's guarantee.
func (p *Picker) exposureFor(r *rival, amounts events.Resources) exposure {
	byShares := p.exposureIn(r, amounts)
	if byShares == safe && (p.hasBorrowed(r, amounts) || p.standsInTheWay(r, amounts)) {
		return overGuarantee
	}
	return byShares
}

// exposureIn is that of the least exposed branch, in the contested resources that the amounts list.
func (p *Picker) exposureIn(r *rival, amounts events.Resources) (least exposure) {
	claim, has := p.claims[r.fork]
	if has && r.deleted && p.claims[p.State.Queues[events.RootQueue]] <= quota.UnderDeserved {
		return overShare
	}
	if !has || len(r.branches) == 0 {
		return safe
	}
	for _, b := range r.branches {
		most := safe
		for _, contested := range p.Amounts {
			switch name, used := contested.Name, p.Shares.Used(b, contested.Name); {
			case amounts.Get(name) == 0:
			case used > p.Shares.Amount(b, name):
				most = overShare
			case claim <= quota.UnderDeserved && used > p.Shares.Floor(b, name, quota.UnderDeserved):
				most = min(most, overDeserved)
			case claim == quota.UnderGuarantee && used > p.Shares.Floor(b, name, quota.UnderGuarantee):
				most = min(most, overGuarantee)
			}
		}
		least = max(least, most)
	}
	return least
}

// shareAllows lets a gang go that takes its queue below its share, since gangs cannot be split.
// Below its guarantee is allowed only for another guarantee. A queue within its figures is safe, whatever else its pods use,
// unless they use more than their part of what the preemptor is guaranteed.
func (p *Picker) shareAllows(r *rival, pods []*cluster.Pod) bool {
	if r == nil {
		return true
	}
	var freed events.Resources
	for _, pod := range pods {
		freed = freed.Plus(pod.Needs.Requests, 1)
	}
	if p.hasBorrowed(r, freed) || p.standsInTheWay(r, freed) {
		return true
	}
	if !p.isGuaranteed(r) && p.breaksGuarantee(r, freed) {
		return false
	}
	// at lists the contested resources that the pods use, with no amounts.
	var at events.Resources
	for _, a := range p.Amounts {
		if freed.Get(a.Name) > 0 {
			at = append(at, events.Amount{Name: a.Name})
		}
	}
	return p.exposureIn(r, freed) != safe && !slices.ContainsFunc(r.branches, func(b quota.Branch) bool {
		if p.isGuaranteed(r) {
			return p.Shares.Within(b, at, quota.UnderGuarantee) && !p.borrowsGuarantee(r, b, at)
		}
		return p.Shares.Within(b, at, quota.UnderDeserved) || slices.ContainsFunc(at, func(a events.Amount) bool {
			return p.Shares.Used(b, a.Name)-freed.Get(a.Name) < p.Shares.Floor(b, a.Name, quota.UnderGuarantee)
		})
	})
}

// borrowsGuarantee reports whether a rival's branch is over its share of one of these resources that the preemptor's side is guaranteed.
func (p *Picker) borrowsGuarantee(r *rival, b quota.Branch, at events.Resources) bool {
	var mine quota.Branch
	for above := range quota.Branches(p.State.Queues[p.Gang.Group.Queue], r.fork) {
		mine = above
	}
	return slices.ContainsFunc(p.Shares.Excess(b, at), func(a events.Amount) bool {
		return p.Shares.Floor(mine, a.Name, quota.UnderGuarantee) > 0
	})
}
