package victims

import (
	"math"
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
)

// victim is a gang that the preemptor has grounds against, if its rival is exposed.
type victim struct {
	*cluster.Gang
	state    *cluster.State
	grounds  events.Grounds
	priority int32
	// rival is set if it is in another queue.
	rival *rival

	// The rest is set by survey.
	surveyed, guaranteed bool
	// running are its pods before the plan, and since is when the oldest started.
	running []*cluster.Pod
	since   time.Time
	// breakable is set if it may go whole, and broken once it does.
	breakable, broken bool
	// slow is set if any of those pods has a long grace period.
	slow bool
	// kept are pods that may not go alone.
	kept cluster.Set[*cluster.Pod]
	// lost are its pods in any plan, and spares is how many more it could lose by count alone.
	lost   []*cluster.Pod
	spares int

	// offered belongs to the picker's offer of this number.
	offer, offered int

	subgroupOf func(*cluster.Pod) *placement.Subgroup
}

// victimOf returns nil for a gang that the preemptor may not touch.
func (p *Picker) victimOf(gang *cluster.Gang) *victim {
	v, known := p.gangs[gang]
	if known {
		return v
	}
	switch {
	case gang == p.Gang || gang.Queue() == "" || (gang.Group == nil && p.State.QuarantineOf(gang) != nil):
	case p.Releasable.Has(gang) && !p.SparesOnly:
		v = &victim{Gang: gang, grounds: events.Released}
	case gang.Queue() != p.Gang.Queue():
		v = &victim{Gang: gang, grounds: events.Reclaimed, rival: p.rivalOf(p.State.Queues[gang.Queue()])}
	case p.State.Priority(gang) < p.Priority:
		v = &victim{Gang: gang, grounds: events.Preempted}
	}
	p.gangs[gang] = v
	return v
}

// Candidates returns a quick test that is false for the pods which no plan could evict. Using it changes nothing for later plans.
// If the preemptor's claims may yet grow, it passes every queue's use of what is contested.
func (p *Picker) Candidates(claimsMayGrow bool) func(*cluster.Pod) bool {
	known := map[*cluster.Gang]bool{}
	isOpen := func(v *victim) bool {
		switch {
		case v == nil || v.rival == nil:
			return v != nil
		case claimsMayGrow:
			return slices.ContainsFunc(p.Amounts, func(a events.Amount) bool { return v.Used.Get(a.Name) > 0 })
		}
		return p.exposureFor(v.rival, v.Used) != safe
	}
	return func(pod *cluster.Pod) bool {
		if pod.Gang == nil || !p.Runs(pod) {
			return false
		}
		open, has := known[pod.Gang]
		if !has {
			open = isOpen(p.victimOf(pod.Gang))
			known[pod.Gang] = open
		}
		return open && !pod.ProtectionFromGuarantees().Protected
	}
}

// survey looks at a victim's pods, once. What protects them differs if the preemptor comes to be within its guarantee.
func (p *Picker) survey(v *victim) {
	gang, guaranteed := v.Gang, v.rival != nil && p.isGuaranteed(v.rival)
	if v.surveyed && v.guaranteed == guaranteed {
		return
	}
	*v = victim{
		Gang: gang, state: p.State, grounds: v.grounds, rival: v.rival, surveyed: true, guaranteed: guaranteed,
		priority: p.State.Priority(gang),
	}
	if v.rival != nil && p.Shielded != nil && p.Shielded(gang) && !p.hasLent(v.rival) {
		return
	}
	v.running, v.breakable = make([]*cluster.Pod, 0, len(gang.Pods)), !p.Busy(gang)
	p.Looks += len(gang.Pods)
	for _, pod := range gang.Pods {
		switch {
		case pod.Stage != cluster.Bound:
			continue
		case p.Doomed(pod.UID):
			v.lost = append(v.lost, pod)
			continue
		case p.protects(pod, guaranteed):
			v.breakable = false
			v.kept.Add(pod)
		case gang.Group == nil || pod.IsHead() || gang.Group.Indivisible:
			v.kept.Add(pod)
		}
		v.running, v.slow = append(v.running, pod), v.slow || pod.SlowToStop
		if v.since.IsZero() || pod.Since.Before(v.since) {
			v.since = pod.Since
		}
	}
	if v.breakable = v.breakable && len(v.running) > 0; v.breakable {
		v.running = append(v.running, p.Held(gang)...)
	}
	v.kept.Add(p.Held(gang)...)
	if gang.Group == nil {
		return // its minimum is not known, so it has no spare members
	}
	if v.grounds == events.Released {
		v.priority = math.MinInt32
	} else if v.spares = -gang.Lacking(bound, v.lost...).Total; v.spares > 0 && len(gang.Group.Subgroups) > 0 {
		v.subgroupOf = p.Subgroups(gang)
	}
}

func (p *Picker) mayBreak(v *victim) bool { return v.breakable && (!p.SparesOnly || p.isOwed(v.rival)) }

func bound(pods cluster.Tally) int { return pods[cluster.Bound] }

func (p *Picker) protects(pod *cluster.Pod, guaranteed bool) bool {
	protection := pod.Protection()
	if guaranteed {
		protection = pod.ProtectionFromGuarantees()
	}
	if protection.Protected {
		return true
	}
	if p.Prompt && pod.SlowToStop {
		p.PassedSlow = true
		return true
	}
	until := p.Refused(pod)
	if runTime := max(p.MinRunTime, protection.Cooldown); runTime > 0 && pod.Since.Add(runTime).After(until) {
		until = pod.Since.Add(runTime)
	}
	if !until.After(p.State.Now) {
		return false
	}
	p.RetryAt = core.Earlier(p.RetryAt, until)
	return true
}

// companions returns a pod with the rest of its subgroup, which is of no use without it.
func (v *victim) companions(pod *cluster.Pod) []*cluster.Pod {
	if v.subgroupOf == nil || v.subgroupOf(pod) == nil {
		return []*cluster.Pod{pod}
	}
	own := v.subgroupOf(pod)
	return slices.DeleteFunc(slices.Clone(v.running), func(other *cluster.Pod) bool { return other.Held || v.subgroupOf(other) != own })
}

// canLose reports whether the gang keeps its minimum, and at least one pod, without these.
func (v *victim) canLose(pods []*cluster.Pod) bool {
	lost := slices.Concat(v.lost, pods)
	return len(lost) < v.Tally[cluster.Bound] && !slices.ContainsFunc(pods, v.kept.Has) && v.Lacking(bound, lost...).Met() && !v.losesAnnounced(lost)
}

// losesAnnounced reports whether the gang would fall short of a minResources that goes beyond its minimum. Such members are not spare.
func (v *victim) losesAnnounced(lost []*cluster.Pod) bool {
	if !v.MayAnnounce() {
		return false
	}
	var freed events.Resources
	for _, pod := range lost {
		freed = freed.Plus(pod.Needs.Requests, 1)
	}
	unmet := v.state.Unmet(v.Gang, events.Resources{}.Plus(freed, -1))
	return slices.ContainsFunc(unmet, func(a events.Amount) bool { return freed.Get(a.Name) > 0 })
}

func (v *victim) count(unit *Unit, sign int) {
	if unit.Whole {
		v.broken = sign > 0
		return
	}
	v.spares -= sign * len(unit.Pods)
	if sign > 0 {
		v.lost = append(v.lost, unit.Pods...)
	} else {
		v.lost = slices.DeleteFunc(v.lost, func(pod *cluster.Pod) bool { return slices.Contains(unit.Pods, pod) })
	}
}
