package allocator

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/victims"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// reprieve is how long a pod whose eviction was refused is left alone.
const reprieve = time.Minute

// evictions knows the pods that are on their way out.
type evictions struct {
	ration
	state *cluster.State
	// listed are each gang's victims, and doomed gives the entry of each of their pods.
	listed map[*cluster.Gang][]events.Victim
	doomed map[types.UID]doom
	// wholes counts the entries that take each gang whole.
	wholes  map[types.NamespacedName]int
	leaving cluster.Set[*cluster.Pod]
	refused map[types.UID]time.Time
	rings
}

type doom struct {
	*events.Victim
	taker *cluster.Gang
}

func newEvictions(state *cluster.State) evictions {
	e := evictions{
		state: state, listed: map[*cluster.Gang][]events.Victim{}, doomed: map[types.UID]doom{},
		wholes: map[types.NamespacedName]int{}, refused: map[types.UID]time.Time{}, rings: rings{takers: map[*cluster.Gang]*taker{}},
	}
	for _, gang := range state.Gangs {
		e.list(gang, gang.Victims())
	}
	return e
}

func (e *evictions) observe(changes *cluster.Changes) {
	e.noteTurnover(changes)
	for pod := range changes.Pods {
		if pod.Stage == cluster.Leaving {
			e.leaving.Add(pod)
			continue
		}
		delete(e.leaving, pod)
		if pod.Stage == cluster.Gone {
			delete(e.refused, pod.UID)
		}
	}
	if len(changes.Nodes)+len(changes.Queues)+len(changes.Edits)+len(changes.Pods)+len(changes.Gangs)+len(changes.Reserved) > 0 {
		e.renew()
	}
}

func (e *evictions) dooms(pod types.UID) bool { return e.doomed[pod].Victim != nil }

// list replaces a gang's victims.
func (e *evictions) list(taker *cluster.Gang, all []events.Victim) {
	for _, victim := range e.listed[taker] {
		for _, pod := range victim.Pods {
			delete(e.doomed, pod)
		}
		if key := victim.Group.Key(); victim.Whole {
			if e.wholes[key]--; e.wholes[key] == 0 {
				delete(e.wholes, key)
			}
		}
	}
	if len(all) == 0 {
		delete(e.listed, taker)
		return
	}
	e.listed[taker] = all
	for i, victim := range all {
		for _, pod := range victim.Pods {
			e.doomed[pod] = doom{&all[i], taker}
		}
		if victim.Whole {
			e.wholes[victim.Group.Key()]++
		}
	}
}

// reasonOf returns a reason while a gang that is evicted whole still has members that run. Their
// replacements wait, since they would pass for the repair of a running gang and take the room back.
func (e *evictions) reasonOf(gang *cluster.Gang) *events.Reason {
	if e.wholes[gang.Key] == 0 {
		return nil
	}
	for _, pod := range gang.Pods {
		if d := e.doomed[pod.UID]; pod.Stage == cluster.Bound && d.Victim != nil && d.Whole {
			return &events.Reason{Cause: events.Evicted, Name: d.taker.Key.String(), Detail: string(d.Grounds)}
		}
	}
	return nil
}

// progress counts a victim's pods that have yet to be evicted, and those that still take room.
func (e *evictions) progress(victim events.Victim) (running, present int) {
	for _, uid := range victim.Pods {
		if pod := e.state.Pods[uid]; pod != nil && pod.Location() != "" {
			present++
			if pod.Stage == cluster.Bound {
				running++
			}
		}
	}
	return running, present
}

// followVictims gives up on those that still run if an eviction was refused, because the plan is then no longer complete.
func (t *turn) followVictims() {
	for _, refusal := range t.refusals {
		if t.evictions.doomed[refusal.Pod].taker != t.gang {
			continue
		}
		if t.state.Pods[refusal.Pod] != nil {
			t.evictions.refused[refusal.Pod] = t.state.Now.Add(reprieve)
		}
		t.keepVictims(func(victim events.Victim) bool {
			running, _ := t.evictions.progress(victim)
			return running == 0
		})
	}
}

// settleVictims spares those whose room is no longer needed, unless they are broken already.
func (t *turn) settleVictims() {
	if len(t.plan.Victims)+len(t.evictions.listed[t.gang]) == 0 {
		return
	}
	t.keepVictims(func(victim events.Victim) bool {
		running, present := t.evictions.progress(victim)
		begun := running < len(victim.Pods) || (!victim.Whole && t.evictions.wholes[victim.Group.Key()] > 0)
		return t.preempting != nil || (present > 0 && (begun || (victim.Grounds == events.Released && t.isBroken())))
	})
	if t.preempting != nil {
		return
	}
	for _, victim := range t.plan.Victims {
		for _, uid := range victim.Pods {
			if pod := t.state.Pods[uid]; pod != nil {
				t.waiting.watchHold(t.gang, pod.Node)
			}
		}
	}
}

func (t *turn) keepVictims(keep func(events.Victim) bool) {
	t.plan.Victims = slices.DeleteFunc(slices.Clone(t.plan.Victims), func(victim events.Victim) bool {
		gang, drop := t.state.Gangs[victim.Group.Key()], !keep(victim)
		if drop && gang != nil && gang != t.gang {
			t.waiting.shaken.Add(gang)
		}
		return drop
	})
	t.evictions.list(t.gang, t.plan.Victims)
}

func (t *turn) addVictims(more []events.Victim) {
	t.keepVictims(func(victim events.Victim) bool {
		_, present := t.evictions.progress(victim)
		return present > 0
	})
	t.evictions.noteEviction(t.state, t.gang, more)
	t.plan.Group, t.plan.Victims = t.gang.Group.Object, slices.Concat(t.plan.Victims, more)
	t.evictions.list(t.gang, t.plan.Victims)
}

func (t *turn) newPicker(claim victims.Claim) *victims.Picker {
	return victims.NewPicker(victims.Rules{
		State: t.state, Ledger: t.ledger, Shares: t.fairShares(), MinRunTime: t.settings.MinRunTime, Refused: t.evictions.refused,
		Doomed: t.evictions.dooms, DoomedPods: maps.Keys(t.evictions.doomed), Subgroups: t.subgroupsOf, Busy: t.isBusy,
	}, claim)
}

// isBusy reports whether a gang has binds under way, which an eviction would not undo.
func (r *round) isBusy(gang *cluster.Gang) bool {
	t := r.turns[gang]
	return gang.Tally[cluster.Assigned] > 0 || (t != nil && len(t.plan.Members) > 0 && len(t.taken) > 0)
}
