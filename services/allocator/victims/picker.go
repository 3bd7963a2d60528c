// Package victims says which pods a gang may evict, and which are the cheapest to lose.
package victims

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// Rules are what protects a pod, beside its own fields.
type Rules struct {
	State *cluster.State
	// Shares are those of the preemptor's pool, which must be refunded for each unit that is taken, before the next.
	Shares *quota.Shares
	// Shielded, if set, picks the gangs that are not reclaimed from whatever those say.
	Shielded   func(*cluster.Gang) bool
	Guarantees Guarantees
	MinRunTime time.Duration
	// Refused says until when a pod is left alone.
	Refused func(*cluster.Pod) time.Time
	// Releasable gangs have been broken for too long, and may go for any other.
	Releasable cluster.Set[*cluster.Gang]
	// Doomed pods are being evicted already, and Busy gangs are being bound.
	Doomed     func(types.UID) bool
	DoomedPods iter.Seq[types.UID]
	Busy       func(*cluster.Gang) bool
	Subgroups  func(*cluster.Gang) func(*cluster.Pod) *placement.Subgroup
	// Held returns the members whose room a gang holds. They go with the whole of it, and in no other way.
	Held func(*cluster.Gang) []*cluster.Pod
}

// Preemptor is the gang that wants room.
type Preemptor struct {
	Gang     *cluster.Gang
	Priority int32
	// Amounts are what it adds to its queue's use of the resources that are contested.
	Amounts events.Resources
	// Asks has the other resources too.
	Asks events.Resources
	// Prompt is set if it takes no pod that has a long grace period.
	Prompt bool
	// SparesOnly is set for spare members, which are not worth a whole gang unless their queue is owed the room.
	SparesOnly bool
}

// Style is a way to choose victims. Shares and disruption budgets allow only so many, so the cheapest may not be enough where others would.
type Style int

const (
	// Cheapest goes by Cost.
	Cheapest Style = iota
	// WholeOnly takes no spare members alone.
	WholeOnly
	// Frugal takes those that free the least, whatever they cost.
	Frugal
)

// choice is a spare member or, with no pod, the whole gang.
type choice struct {
	victim *victim
	pod    *cluster.Pod
}

// Picker holds the victims of one plan.
type Picker struct {
	Rules
	Preemptor
	Style Style
	// Limited is set once an option has been refused, or a queue has lost all that it may.
	Limited bool
	// PassedSlow is set once a pod has been left alone only because the preemptor is Prompt.
	PassedSlow bool
	// RetryAt is the earliest time at which a pod that was passed over may be evicted, and Looks counts the pods looked at.
	RetryAt time.Time
	Looks   int

	gangs  map[*cluster.Gang]*victim
	rivals map[*cluster.Queue]*rival
	// claims has the preemptor's tier against the queues beyond each fork, if it stays within its shares up to there.
	claims map[*cluster.Queue]quota.Tier
	// owing is the queue within whose guarantee the preemptor stays, or nil, and owed are the amounts that this covers.
	owing   *cluster.Queue
	owed    events.Resources
	budgets budgets
	refused cluster.Set[choice]
	taken   []*Unit
	gone    cluster.Set[*cluster.Pod]
	// moves counts the units taken and returned.
	moves int
	// offers counts the offers and losses worked out. scratch and shortfall are reused by each offer.
	offers    int
	scratch   []Option
	shortfall events.Resources
}

// Unit is pods that go together: a spare member, a spare subgroup, or all that is left of a gang.
type Unit struct {
	Pods []*cluster.Pod
	Cost
	victim *victim
}

// Reclaims reports whether it is reclaimed from another queue.
func (u *Unit) Reclaims() bool { return u.victim.rival != nil }

// NewPicker returns a picker that has taken nothing. It reclaims nothing until Weigh is called.
func NewPicker(rules Rules, preemptor Preemptor) *Picker {
	return &Picker{Rules: rules, Preemptor: preemptor, gangs: map[*cluster.Gang]*victim{}, rivals: map[*cluster.Queue]*rival{}}
}

// ForgetRefusals has the options that were refused offered again, after units have been returned.
func (p *Picker) ForgetRefusals() { clear(p.refused) }

// Runs reports whether a pod is bound, and no plan evicts it.
func (p *Picker) Runs(pod *cluster.Pod) bool {
	return pod.Stage == cluster.Bound && !p.gone.Has(pod) && !p.Doomed(pod.UID)
}

// Taken returns the units in the order of their taking.
func (p *Picker) Taken() []*Unit { return p.taken }

// Take adds an option's unit to the plan, if the rules still allow it. The unit is nil if it is in the plan already.
// An option that is refused is not offered again, until ForgetRefusals.
func (p *Picker) Take(option Option) (unit *Unit, allowed bool) {
	v := option.victim
	if !p.Runs(option.pod) {
		return nil, true
	}
	p.survey(v)
	unit = &Unit{Cost: option.Cost, victim: v}
	unit.size, unit.exposure = 0, p.exposureOf(v.rival)
	if option.Whole {
		unit.Pods = slices.DeleteFunc(slices.Clone(v.running), p.gone.Has)
	} else {
		unit.Pods = v.companions(option.pod)
	}
	taking, may := choice{v, nil}, p.mayBreak(v)
	if !option.Whole {
		taking, may = choice{v, option.pod}, v.canLose(unit.Pods)
	}
	if !may || !p.shareAllows(v.rival, unit.Pods) || !p.budgets.spend(p, unit.Pods, +1) {
		p.refused.Add(taking)
		p.Limited = true
		return nil, false
	}
	p.count(unit, +1)
	p.taken = append(p.taken, unit)
	return unit, true
}

// Retake undoes Return, without asking the rules. The units that it was allowed beside must be taken, and no others.
func (p *Picker) Retake(unit *Unit) {
	p.budgets.spend(p, unit.Pods, +1)
	p.count(unit, +1)
	p.taken = append(p.taken, unit)
}

// TakeItself takes what is left of the gang's own pods, to release it.
func (p *Picker) TakeItself() bool {
	v := &victim{Gang: p.Gang, grounds: events.Released}
	p.survey(v)
	if !v.breakable || len(v.running) == 0 {
		return false
	}
	_, allowed := p.Take(Option{pod: v.running[0], victim: v, Cost: Cost{class: class{Whole: true}}})
	return allowed
}

// Overlaps reports whether an option takes a gang whole that has lost spare members to the plan.
func (p *Picker) Overlaps(option Option) bool {
	return option.Whole && slices.ContainsFunc(p.taken, func(unit *Unit) bool { return unit.victim == option.victim })
}

// Needed reports whether a unit has to stay in the plan because the rest of its gang does.
func (*Picker) Needed(unit *Unit) bool { return !unit.Whole && unit.victim.broken }

// Return takes a unit out of the plan.
func (p *Picker) Return(unit *Unit) {
	p.budgets.spend(p, unit.Pods, -1)
	p.count(unit, -1)
	p.taken = slices.DeleteFunc(p.taken, func(other *Unit) bool { return other == unit })
}

func (p *Picker) count(unit *Unit, sign int) {
	for _, pod := range unit.Pods {
		if sign > 0 {
			p.gone.Add(pod)
		} else {
			delete(p.gone, pod)
		}
	}
	unit.victim.count(unit, sign)
	p.moves++
}

// Victims returns the plan, in a fixed order.
func (p *Picker) Victims() (all []events.Victim) {
	pods := map[*victim][]types.UID{}
	for _, unit := range p.taken {
		for _, pod := range unit.Pods {
			if !pod.Held {
				pods[unit.victim] = append(pods[unit.victim], pod.UID)
			}
		}
	}
	for _, v := range slices.SortedFunc(maps.Keys(pods), func(a, b *victim) int {
		return cmp.Or(cmp.Compare(a.Object().UID, b.Object().UID), cmp.Compare(a.Key.String(), b.Key.String()))
	}) {
		slices.Sort(pods[v])
		all = append(all, events.Victim{Group: v.Object(), Pods: pods[v], Whole: v.broken, Grounds: v.grounds})
	}
	return all
}
