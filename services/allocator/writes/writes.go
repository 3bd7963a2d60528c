// Package writes says what the allocator's recorded decisions call for: which pods to bind, to evict and to roll back.
// Its functions only read the state, and what they return stays valid when the state moves on.
// The real shell and the simulations all carry out the same answers.
package writes

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Precondition is what the live objects must show before a write that cannot be undone, since facts may lag.
type Precondition struct {
	// Group must still exist, and ask for at most MaxMinMember members.
	Group        events.Object
	MaxMinMember int
	// Unbound are members, in no order, that must still have no node. Otherwise their gang may be whole.
	Unbound []events.Object
}

// Bind sends a pod to its node. While the assignment is Preparing, only the pre-bind of its Claims is due.
type Bind struct {
	// Precondition is the same for all of a gang. It is confirmed before the placement's first bind, so not at all once that has Begun.
	Precondition
	Begun      bool
	Pod        *events.Pod
	Assignment events.Assignment
	// Charge goes on the pod, with the Binding.
	Charge events.Charge
	Claims []events.Preparation
	// Stamp tells the placement from the gang's earlier ones.
	Stamp string
}

// Binds takes the pods that have a new assignment. It returns their binds gang by gang, the highest priority first, so that
// few gangs are partly bound at any moment. It also returns the pods that wait again, whose binds are called off.
func Binds(assigned iter.Seq[*cluster.Pod]) (binds []Bind, calledOff []types.UID) {
	byGang := map[*cluster.Gang][]*cluster.Pod{}
	for _, pod := range slices.SortedFunc(assigned, func(a, b *cluster.Pod) int { return cmp.Or(byPriority(a, b), cmp.Compare(a.UID, b.UID)) }) {
		switch pod.Stage {
		case cluster.Assigned:
			byGang[pod.Gang] = append(byGang[pod.Gang], pod)
		case cluster.Waiting:
			calledOff = append(calledOff, pod.UID)
		default: // a bind that was queued for a pod that has gone runs on, and ends in a refusal
		}
	}
	for _, gang := range slices.SortedFunc(maps.Keys(byGang), func(a, b *cluster.Gang) int {
		return cmp.Or(byPriority(byGang[a][0], byGang[b][0]), cluster.ByArrival(a, b))
	}) {
		plan, claims, stamp := gang.Placement, map[types.UID][]events.Preparation{}, gang.Placement.Stamp()
		for _, claim := range plan.Claims {
			claims[claim.Pod] = append(claims[claim.Pod], claim)
		}
		begun := hasBegun(gang)
		for _, pod := range byGang[gang] {
			binds = append(binds, Bind{Precondition{plan.Group, plan.MinMember, nil}, begun, pod.Pod, pod.Assignment, pod.ChargeAtBind(), claims[pod.UID], stamp})
		}
	}
	return binds, calledOff
}

// hasBegun holds for a gang that must be completed whatever has become of its PodGroup. The further
// members of one that has its minimum are checked like a new gang's: the minimum may have been raised to include them.
func hasBegun(gang *cluster.Gang) bool {
	if gang.Tally[cluster.Bound] == 0 {
		return false
	}
	return gang.Group == nil || (!gang.Started() && !gang.Growing()) || slices.ContainsFunc(gang.Placement.Members, func(member events.Assignment) bool {
		pod := gang.Pods[member.Pod]
		return pod != nil && pod.Stage == cluster.Bound
	})
}

func byPriority(a, b *cluster.Pod) int { return cmp.Compare(b.Priority, a.Priority) }

// Eviction frees room for a preemptor, which is the Group of its Precondition.
type Eviction struct {
	Precondition
	// Victims are narrowed to the pods that still take room, whether they run or are terminating.
	Victims []events.Victim
	// Pods are those that run. They are evicted only if the precondition holds and none of them would be refused.
	Pods []events.Object
	// Regardless are evicted in any case: their gang goes whole and is no longer intact, so reprieving them saves nothing.
	Regardless []events.Object
	// Replacements are those of the Pods that are evicted for a fault of their node.
	Replacements map[types.UID]Replacement
}

// Replacement is the eviction of one pod from a node with a fault.
type Replacement struct {
	Node    string
	Symptom events.Symptom
	// AtOnce leaves out the grace period, whose end no kubelet would report, so that the pod's name is free for its replacement.
	AtOnce bool
}

// Stands reports whether the facts of the live node and pod still call for it. The taint of a device is on neither.
func (r Replacement) Stands(node *events.Node, pod *events.Pod) bool {
	switch {
	case r.AtOnce && !node.Unreachable:
		return false
	case r.Symptom.Fault == events.Unreachable:
		return node.Unreachable
	case r.Symptom.Fault == events.BadCondition:
		return slices.Contains(node.Conditions, r.Symptom.Name)
	case r.Symptom.Fault == events.UnhealthyDevice:
		return pod.Mishap.Fault == events.UnhealthyDevice
	}
	return true
}

// EvictionFor returns what is left to evict for a gang, which may be no Pods. Ask when the gang has a new placement.
func EvictionFor(state *cluster.State, preemptor *cluster.Gang) (e Eviction) {
	for _, victim := range preemptor.Victims() {
		var running []events.Object
		present := slices.DeleteFunc(slices.Clone(victim.Pods), func(uid types.UID) bool { return state.Pods[uid] == nil || state.Pods[uid].Location() == "" })
		for _, uid := range present {
			if pod := state.Pods[uid]; pod.Stage == cluster.Bound {
				running = append(running, pod.Object)
			}
		}
		switch intact := len(running) == len(victim.Pods); {
		case !intact && victim.Whole:
			e.Regardless = append(e.Regardless, running...)
		case intact && victim.Grounds == events.Replaced:
			if e.Replacements == nil {
				e.Replacements = map[types.UID]Replacement{}
			}
			e.Replacements[victim.Pods[0]] = Replacement{victim.Node, *victim.Symptom, preemptor.RunByMuster() && state.Silent.Has(state.Nodes[victim.Node])}
		case intact && victim.Grounds == events.Released && state.Gangs[victim.Group.Key()] != nil:
			e.Unbound = append(e.Unbound, unbound(state.Gangs[victim.Group.Key()])...)
		}
		if victim.Pods = present; len(present) > 0 {
			e.Group, e.MaxMinMember = preemptor.Placement.Group, math.MaxInt
			e.Victims, e.Pods = append(e.Victims, victim), append(e.Pods, running...)
		}
	}
	return e
}

// Rollback deletes the pods that a failed placement bound, and no others.
type Rollback struct {
	Precondition
	Pods []events.Object
	// Cause is the error of the bind that failed.
	Cause string
}

// RollbackOf returns what is left to roll back of a gang, which may be no Pods. Ask whenever the gang changes.
func RollbackOf(gang *cluster.Gang) (r Rollback) {
	plan := gang.Placement
	if !plan.RollingBack() || gang.Group == nil || gang.Started() {
		return r
	}
	for _, member := range plan.Members {
		if pod := gang.Pods[member.Pod]; pod != nil && pod.Stage == cluster.Bound {
			r.Pods = append(r.Pods, pod.Object)
		}
	}
	r.Precondition, r.Cause = Precondition{plan.Group, math.MaxInt, unbound(gang)}, plan.Trouble.Error
	return r
}

func unbound(gang *cluster.Gang) (pods []events.Object) {
	for _, pod := range gang.Pods {
		if pod.Node == "" {
			pods = append(pods, pod.Object)
		}
	}
	return pods
}
