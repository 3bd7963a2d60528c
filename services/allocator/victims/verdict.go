package victims

import (
	"maps"
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Verdict is whether a gang could lose pods to the preemptor, or else what keeps it safe. Only the tools ask.
type Verdict string

// The verdicts.
const (
	Evictable Verdict = "Evictable"
	// NotLower is for the preemptor's own queue.
	NotLower Verdict = "PriorityNotLower"
	// NoClaim means that the preemptor's queue would be over its share.
	NoClaim       Verdict = "PreemptorOverShare"
	Unreclaimable Verdict = "Unreclaimable"
	WithinShare   Verdict = "WithinShare"
	// QueueDeleted means that its queue has no share any more, and the preemptor's is not owed the room.
	QueueDeleted Verdict = "QueueDeleted"
	// NeededForShare means that its queue is over its share, but would lose what it is guaranteed or deserves.
	NeededForShare Verdict = "NeededForShare"
	Protected      Verdict = "Protected"
	// PartlyProtected means that it can lose spare members, but a protected pod keeps it from going whole.
	PartlyProtected Verdict = "PartlyProtected"
	// TooSoon is for pods that are young, or whose eviction was lately refused.
	TooSoon  Verdict = "TooSoon"
	Budgeted Verdict = "DisruptionBudget"
	// NoSpares means that the preemptor's members are spare, and the gang's are not.
	NoSpares Verdict = "NoSpareMembers"
)

// Judge weighs one gang by itself. It returns no verdict on one that runs and holds nothing which is contested, or is being bound.
// The picker must have been weighed and have taken nothing. It is of no use for a plan afterwards.
func (p *Picker) Judge(gang *cluster.Gang) Verdict {
	pods := append(cluster.Where(maps.Values(gang.Pods), p.Runs), p.Held(gang)...)
	var lack events.Resources
	for _, a := range p.Amounts {
		if slices.ContainsFunc(pods, func(pod *cluster.Pod) bool { return pod.Needs.Requests.Get(a.Name) > 0 }) {
			lack = append(lack, events.Amount{Name: a.Name, Value: 1})
		}
	}
	if lack == nil || gang.Queue() == "" || p.Busy(gang) {
		return ""
	}
	p.RetryAt = time.Time{}
	if offer, possible := p.Cover(pods, lack, nil); possible {
		verdict := p.judgeOption(offer.Options[0])
		if verdict == Evictable && offer.Options[0].victim.hasProtected() {
			return PartlyProtected
		}
		return verdict
	}
	v := p.victimOf(gang)
	switch queue := p.State.Queues[gang.Queue()]; {
	case v == nil && gang.Queue() == p.Gang.Queue():
		return NotLower
	case v == nil || p.exposureOf(v.rival) == safe:
		return p.whySafe(queue)
	case v.rival != nil && p.Shielded != nil && p.Shielded(gang) && !p.hasLent(v.rival):
		return NoClaim
	case v.hasProtected():
		return Protected
	case !p.RetryAt.IsZero():
		return TooSoon
	}
	return NoSpares
}

// hasProtected reports whether a victim that has been surveyed cannot go whole, because of a protected pod.
func (v *victim) hasProtected() bool {
	return !v.breakable && slices.ContainsFunc(v.running, func(pod *cluster.Pod) bool { return pod.Protection().Protected && v.kept.Has(pod) })
}

func (p *Picker) judgeOption(option Option) Verdict {
	if unit, allowed := p.Take(option); allowed {
		p.Return(unit)
		return Evictable
	}
	pods := option.Unit()
	if !p.shareAllows(option.victim.rival, pods) {
		return NeededForShare
	}
	if !p.BudgetsAllow(pods) {
		return Budgeted
	}
	if p.SparesOnly {
		return NoSpares
	}
	return Evictable // but only whole
}

func (p *Picker) whySafe(queue *cluster.Queue) Verdict {
	r := p.rivalOf(queue)
	switch _, hasClaim := p.claims[r.fork]; {
	case !hasClaim:
		return NoClaim
	case r.deleted:
		return QueueDeleted
	case len(r.branches) == 0:
		return Unreclaimable
	}
	return WithinShare
}
