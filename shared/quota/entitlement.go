package quota

import (
	"math"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Admits reports whether a queue's branch stays within its shares, at every level below
// the fork, if it uses so much more. Only the resources that the amounts list count.
func (s *Shares) Admits(queue, fork *cluster.Queue, amounts events.Resources) bool {
	for b := range Branches(queue, fork) {
		if len(s.Excess(b, amounts)) > 0 {
			return false
		}
	}
	return true
}

// Excess returns by how much a branch would be over its shares if it used so much more. One that stays within what it
// is guaranteed or deserves may have the same part of the other resources: GPUs are of no use without their CPUs.
func (s *Shares) Excess(b Branch, amounts events.Resources) (excess events.Resources) {
	var part float64
	if len(amounts) > 1 && s.Within(b, amounts, UnderDeserved) {
		for _, a := range amounts {
			part = max(part, float64(s.Floor(b, a.Name, UnderDeserved))/float64(max(1, s.pool.Capacity().Get(a.Name))))
		}
	}
	for _, a := range amounts {
		share := max(s.Amount(b, a.Name), int64(math.Round(part*float64(s.pool.Capacity().Get(a.Name)))))
		if over := s.Used(b, a.Name) + a.Value - share; over > 0 {
			excess = append(excess, events.Amount{Name: a.Name, Value: over})
		}
	}
	return excess
}

// Within reports whether a branch that uses so much more stays within its figures up to a
// tier, for each resource of the amounts that they list. They must list one.
func (s *Shares) Within(b Branch, amounts events.Resources, tier Tier) (within bool) {
	for _, a := range amounts {
		if floor := s.Floor(b, a.Name, tier); floor > 0 {
			if within = s.Used(b, a.Name)+a.Value <= floor; !within {
				return false
			}
		}
	}
	return within
}

// Floor returns a branch's largest Figure for a resource, up to a tier, as far as the pool can meet it.
func (s *Shares) Floor(b Branch, name corev1.ResourceName, tier Tier) (floor int64) {
	for up := UnderGuarantee; up <= tier; up++ {
		floor = max(floor, s.Figure(b, name, up))
	}
	if floor == 0 {
		return 0
	}
	return min(floor, s.Amount(b, name))
}
