package quota

import (
	"math"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Admits reports whether a queue's branch stays within its shares, at every level below
// the fork, if it uses so much more. Only the resources that the amounts list count.
func (s *Shares) Admits(ledger *Ledger, queue, fork *cluster.Queue, amounts events.Resources) bool {
	for b := range Branches(queue, fork) {
		if len(s.Excess(ledger, b, amounts)) > 0 {
			return false
		}
	}
	return true
}

// Excess returns by how much a branch would be over its shares if it used so much more. One that stays within what it
// is guaranteed or deserves may have the same part of the other resources: GPUs are of no use without their CPUs.
func (s *Shares) Excess(ledger *Ledger, b Branch, amounts events.Resources) (excess events.Resources) {
	var part float64
	if len(amounts) > 1 && s.Within(ledger, b, amounts, UnderDeserved) {
		for _, a := range amounts {
			part = max(part, float64(s.Floor(b, a.Name, UnderDeserved))/float64(max(1, s.pool.Get(a.Name))))
		}
	}
	for _, a := range amounts {
		share := max(s.Amount(b, a.Name), int64(math.Round(part*float64(s.pool.Get(a.Name)))))
		if over := ledger.Amount(b, a.Name) + a.Value - share; over > 0 {
			excess = append(excess, events.Amount{Name: a.Name, Value: over})
		}
	}
	return excess
}

// Within reports whether a branch that uses so much more stays within its figures up to a
// tier, for each resource of the amounts that they list. They must list one.
func (s *Shares) Within(ledger *Ledger, b Branch, amounts events.Resources, tier Tier) (within bool) {
	for _, a := range amounts {
		if floor := s.Floor(b, a.Name, tier); floor > 0 {
			if within = ledger.Amount(b, a.Name)+a.Value <= floor; !within {
				return false
			}
		}
	}
	return within
}

// Floor returns a branch's largest figure for a resource, up to a tier. One that cannot be met counts as 0.
func (s *Shares) Floor(b Branch, name corev1.ResourceName, tier Tier) (floor int64) {
	if b.Own || b.Queue.Queue == nil {
		return 0
	}
	figures := [...]events.Resources{UnderGuarantee: b.Queue.Guarantee, UnderDeserved: b.Queue.Deserved}
	for _, figure := range figures[:tier+1] {
		if amount := figure.Get(name); amount > floor && amount <= s.Amount(b, name) {
			floor = amount
		}
	}
	return floor
}
