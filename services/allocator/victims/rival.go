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
	// overGuarantee is enough only for a preemptor within its own guarantee, whose nodes may be shared with such queues.
	overGuarantee
	safe
)

// rival is another queue than the preemptor's.
type rival struct {
	// branches lead from it to where the two lineages part. There are none if it is safe whatever it uses.
	branches []quota.Branch
	// guaranteed is set if the preemptor's side stays within its guarantee there.
	guaranteed bool
	// exposure holds until the picker's next move.
	exposure exposure
	moves    int
}

// rivalOf gives a queue branches only if the preemptor stays within its share at every level, and the queue is reclaimable at every level.
func (p *Picker) rivalOf(queue *cluster.Queue) *rival {
	if r := p.rivals[queue]; r != nil {
		return r
	}
	mine := p.State.Queues[p.Gang.Group.Queue]
	fork, r := quota.Fork(mine, queue), &rival{moves: -1}
	if queue.Queue != nil && p.Shares.Admits(mine, fork, p.Amounts) {
		r.branches = slices.Collect(quota.Branches(queue, fork))
	}
	if slices.ContainsFunc(r.branches, func(b quota.Branch) bool { return b.Queue.Unreclaimable }) {
		r.branches = nil
	}
	for b := range quota.Branches(mine, fork) {
		r.guaranteed = p.Shares.Within(b, p.Amounts, quota.UnderGuarantee)
	}
	p.rivals[queue] = r
	return r
}

// ForgetRivals has the preemptor's grounds against other queues weighed anew, after its own use has changed.
func (p *Picker) ForgetRivals() {
	clear(p.rivals)
	maps.DeleteFunc(p.gangs, func(_ *cluster.Gang, v *victim) bool { return v == nil || v.rival != nil })
}

// exposureOf is overShare for the preemptor's own queue.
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
			switch name, used := contested.Name, p.Shares.Used(b, contested.Name); {
			case amounts.Get(name) == 0:
			case used > p.Shares.Amount(b, name):
				most = overShare
			case r.guaranteed && used > p.Shares.Figure(b, name, quota.UnderGuarantee):
				most = min(most, overGuarantee)
			}
		}
		least = max(least, most)
	}
	return least
}

// shareAllows lets a gang go that takes its queue below its share, since gangs cannot be split.
// Below its guarantee is allowed only for another guarantee. A queue within its figures is safe, whatever else its pods use.
func (p *Picker) shareAllows(r *rival, pods []*cluster.Pod) bool {
	if r == nil {
		return true
	}
	var freed events.Resources
	for _, pod := range pods {
		freed = freed.Plus(pod.Needs.Requests, 1)
	}
	// at lists the contested resources that the pods use, with no amounts.
	var at events.Resources
	for _, a := range p.Amounts {
		if freed.Get(a.Name) > 0 {
			at = append(at, events.Amount{Name: a.Name})
		}
	}
	return p.exposureIn(r, freed) != safe && !slices.ContainsFunc(r.branches, func(b quota.Branch) bool {
		if r.guaranteed {
			return p.Shares.Within(b, at, quota.UnderGuarantee)
		}
		return p.Shares.Within(b, at, quota.UnderDeserved) || slices.ContainsFunc(at, func(a events.Amount) bool {
			return p.Shares.Used(b, a.Name)-freed.Get(a.Name) < p.Shares.Floor(b, a.Name, quota.UnderGuarantee)
		})
	})
}
