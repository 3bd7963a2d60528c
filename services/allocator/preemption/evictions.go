// Package preemption chooses the victims that let one gang in, and follows them out.
//
// Preempt is a preemptor's part of a turn. It runs a search in a what-if of the snapshot: each node bids its
// cheapest victims, bids are taken until the real solver places the gang, and then every victim that was not
// needed is reprieved. A gang that must keep to one domain does so in each that looks promising (domains.go).
// Where there are few pods, a bounded search then tries every set of them (exhaustive.go). Package victims says who may be evicted, and at what cost.
package preemption

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/budget"
	"github.com/muster-scheduler/muster/services/allocator/members"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/services/allocator/reservations"
	"github.com/muster-scheduler/muster/services/allocator/restraints"
	"github.com/muster-scheduler/muster/services/allocator/snapshot"
	"github.com/muster-scheduler/muster/services/allocator/victims"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// refusalPause is how long a pod whose eviction was refused is left alone.
const refusalPause = time.Minute

// Evictions knows every gang's victims, and the pods that are on their way out.
type Evictions struct {
	state        *cluster.State
	settings     events.Settings
	snapshot     *snapshot.Snapshot
	reservations *reservations.Table
	budget       *budget.Budget
	restraints   *restraints.Book

	// listed are each preemptor's victims, and doomed gives the entry of each of their pods.
	listed map[*cluster.Gang][]events.Victim
	doomed map[types.UID]doom
	// wholes counts the entries that take each gang whole.
	wholes  map[types.NamespacedName]int
	leaving cluster.Set[*cluster.Pod]
	// releasable are the gangs that have been broken for too long.
	releasable cluster.Set[*cluster.Gang]
	// dropped are the gangs that have been taken off a list in this cycle.
	dropped cluster.Set[*cluster.Gang]
	rings   rings
	// lowest caches the lowest priority that takes room in each queue.
	lowest map[*cluster.Queue]int32
}

type doom struct {
	*events.Victim
	preemptor *cluster.Gang
}

// New starts from the victims that the state lists, and from the pods that are being deleted.
func New(state *cluster.State, settings events.Settings, room *snapshot.Snapshot, table *reservations.Table, work *budget.Budget, book *restraints.Book) *Evictions {
	e := &Evictions{
		state: state, settings: settings, snapshot: room, reservations: table, budget: work, restraints: book,
		listed: map[*cluster.Gang][]events.Victim{}, doomed: map[types.UID]doom{}, wholes: map[types.NamespacedName]int{},
		rings: rings{state: state, restraints: book}, lowest: map[*cluster.Queue]int32{},
	}
	for _, gang := range state.Gangs {
		e.list(gang, gang.Victims())
	}
	return e
}

// Inherit takes over what an earlier Evictions has gathered from the state, in place of observing all of it.
func (e *Evictions) Inherit(earlier *Evictions) {
	e.leaving, e.rings.halted = earlier.leaving, earlier.rings.halted
}

// Observe notes what a message changed.
func (e *Evictions) Observe(changes *cluster.Changes) {
	clear(e.lowest)
	e.rings.observe(changes)
	for gang := range changes.Replanned {
		e.list(gang, gang.Victims())
	}
	for pod := range changes.Pods {
		if pod.Stage == cluster.Leaving {
			e.leaving.Add(pod)
		} else {
			delete(e.leaving, pod)
		}
	}
	if len(changes.Nodes)+len(changes.Queues)+len(changes.Edits)+len(changes.Pods)+len(changes.Gangs)+len(changes.Reserved) > 0 {
		e.budget.Changed(budget.Preempt)
	}
}

// Of returns a gang's victims.
func (e *Evictions) Of(gang *cluster.Gang) []events.Victim { return e.listed[gang] }

// Dooms reports whether any gang lists a pod as a victim.
func (e *Evictions) Dooms(pod types.UID) bool { return e.doomed[pod].Victim != nil }

// WhyEvicted returns a reason while a gang that is evicted whole still has members that run. Their
// replacements wait, since they would pass for the repair of a running gang and take the room back.
func (e *Evictions) WhyEvicted(gang *cluster.Gang) *events.Reason {
	if e.wholes[gang.Key] == 0 {
		return nil
	}
	for _, pod := range gang.Pods {
		if d := e.doomed[pod.UID]; pod.Stage == cluster.Bound && d.Victim != nil && d.Whole {
			return &events.Reason{Cause: events.Evicted, Name: d.preemptor.Key.String(), Detail: string(d.Grounds)}
		}
	}
	return nil
}

// TakeRefusals gives up on a gang's victims that still run if an eviction was refused, because its plan is then no longer complete.
func (e *Evictions) TakeRefusals(gang *cluster.Gang, refusals []*events.Refusal) {
	for _, refusal := range refusals {
		if e.doomed[refusal.Pod].preemptor != gang {
			continue
		}
		if pod := e.state.Pods[refusal.Pod]; pod != nil && pod.Gang != nil {
			e.leaveAlone(pod, gang)
		}
		e.keep(gang, func(_ events.Victim, running, _ int) bool { return running == 0 })
	}
}

// leaveAlone keeps a pod from being a victim for a while.
func (e *Evictions) leaveAlone(pod *cluster.Pod, preemptor *cluster.Gang) {
	keeper := restrained(pod, preemptor)
	if keeper.Group == nil {
		return
	}
	restraint, pods := e.restraints.Of(keeper), map[types.UID]time.Time{}
	maps.Copy(pods, restraint.Unevictable)
	maps.DeleteFunc(pods, func(_ types.UID, until time.Time) bool { return !until.After(e.state.Now) })
	pods[pod.UID], restraint.Unevictable = e.state.Now.Add(refusalPause), pods
	e.restraints.Set(keeper, restraint)
}

// restrained returns the gang whose Restraint lists a pod. One that has no PodGroup has none, so each preemptor keeps its own list.
func restrained(pod *cluster.Pod, preemptor *cluster.Gang) *cluster.Gang {
	if pod.Gang.Group == nil {
		return preemptor
	}
	return pod.Gang
}

// CallOff is for a gang that no longer waits for victims. It reprieves all but those that are broken
// already, and returns the nodes of the pods that are left, whose going ends the list.
func (e *Evictions) CallOff(gang *cluster.Gang) (nodes []string) {
	e.keep(gang, func(victim events.Victim, running, present int) bool {
		begun := running < len(victim.Pods) || (!victim.Whole && e.wholes[victim.Group.Key()] > 0)
		itself := victim.Group.Key() == gang.Key && (isBroken(gang) || (victim.Grounds == events.Relocated && e.faultUnder(gang) != nil))
		return present > 0 && (begun || isReplacement(victim) || itself)
	})
	for _, victim := range e.listed[gang] {
		for _, uid := range victim.Pods {
			if pod := e.state.Pods[uid]; pod != nil {
				nodes = append(nodes, pod.Node)
			}
		}
	}
	return nodes
}

// Dropped returns the gangs that have ceased to be victims since the last call.
func (e *Evictions) Dropped() (gangs cluster.Set[*cluster.Gang]) {
	gangs, e.dropped = e.dropped, nil
	return gangs
}

// keep asks about each of a gang's victims, with how many of its pods have yet to be evicted, and how many still take room.
func (e *Evictions) keep(gang *cluster.Gang, keep func(victim events.Victim, running, present int) bool) {
	var kept []events.Victim
	for _, victim := range e.listed[gang] {
		var pods cluster.Tally
		for _, uid := range victim.Pods {
			if pod := e.state.Pods[uid]; pod != nil && pod.Location() != "" {
				pods[pod.Stage]++
			}
		}
		if keep(victim, pods[cluster.Bound], pods[cluster.Bound]+pods[cluster.Assigned]+pods[cluster.Leaving]) {
			kept = append(kept, victim)
		} else if other := e.state.Gangs[victim.Group.Key()]; other != nil && other != gang {
			e.dropped.Add(other)
		}
	}
	e.list(gang, kept)
}

func (e *Evictions) add(gang *cluster.Gang, more []events.Victim) {
	e.keep(gang, func(_ events.Victim, _, present int) bool { return present > 0 })
	e.rings.noteEviction(gang, more)
	e.list(gang, slices.Concat(e.listed[gang], more))
}

// list replaces a gang's victims.
func (e *Evictions) list(gang *cluster.Gang, all []events.Victim) {
	for _, victim := range e.listed[gang] {
		for _, pod := range victim.Pods {
			if e.doomed[pod].preemptor == gang { // one message may pass a victim from this gang to another
				delete(e.doomed, pod)
			}
		}
		if key := victim.Group.Key(); victim.Whole {
			if e.wholes[key]--; e.wholes[key] == 0 {
				delete(e.wholes, key)
			}
		}
	}
	if len(all) == 0 {
		delete(e.listed, gang)
		return
	}
	e.listed[gang] = all
	for i, victim := range all {
		for _, pod := range victim.Pods {
			e.doomed[pod] = doom{&all[i], gang}
		}
		if victim.Whole {
			e.wholes[victim.Group.Key()]++
		}
	}
}

func (e *Evictions) newPicker(preemptor victims.Preemptor) *victims.Picker {
	room, pool := e.snapshot, e.snapshot.Pool(preemptor.Gang)
	return victims.NewPicker(victims.Rules{
		State: e.state, Shares: pool.Shares, Guarantees: e.guarantees(), MinRunTime: e.settings.MinRunTime,
		Shielded: pool.Shields(e.state.Queues[preemptor.Gang.Queue()], preemptor.Amounts),
		Refused: func(pod *cluster.Pod) time.Time {
			return e.restraints.Of(restrained(pod, preemptor.Gang)).Unevictable[pod.UID]
		},
		Releasable: e.releasable, Doomed: e.Dooms, DoomedPods: maps.Keys(e.doomed), Held: room.HeldFor,
		Busy: func(gang *cluster.Gang) bool { return gang.Tally[cluster.Assigned]+room.Assumed(gang).Pods > 0 },
		Subgroups: func(gang *cluster.Gang) func(*cluster.Pod) *placement.Subgroup {
			return members.SubgroupsOf(room.Nodes(), gang)
		},
	}, preemptor)
}
