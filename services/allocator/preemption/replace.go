package preemption

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/plan"
	"github.com/muster-scheduler/muster/services/allocator/victims"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Replace has a gang evict just these of its own members, whose replacements have room. It calls off any other such eviction that has not happened.
func (e *Evictions) Replace(gang *cluster.Gang, due []plan.Standby) {
	if len(due) == 0 && !slices.ContainsFunc(e.listed[gang], isReplacement) {
		return
	}
	e.keep(gang, func(victim events.Victim, running, _ int) bool {
		return !isReplacement(victim) || running == 0 || slices.ContainsFunc(due, func(s plan.Standby) bool { return s.UID == victim.Pods[0] })
	})
	all := slices.Clip(e.listed[gang])
	for _, s := range due {
		if !e.Dooms(s.UID) {
			all = append(all, events.Victim{
				Group: gang.Group.Object, Pods: []types.UID{s.UID}, Grounds: events.Replaced,
				Node: s.Node, Symptom: named(s.Symptom),
			})
		}
	}
	e.list(gang, all)
}

// named is as much of a symptom as a victim records.
func named(symptom *events.Symptom) *events.Symptom {
	return &events.Symptom{Fault: symptom.Fault, Name: symptom.Name}
}

// faultUnder returns a running member that a fault of its node harms, or nil.
func (e *Evictions) faultUnder(gang *cluster.Gang) *cluster.Pod {
	for i := 0; gang.Repair() != nil && i < len(gang.Repair().Casualties); i++ {
		pod := gang.Pods[gang.Repair().Casualties[i].Pod]
		if pod != nil && pod.Stage == cluster.Bound && e.state.Nodes[pod.Node].Suspicion.Afflicting(pod.Pod) != nil {
			return pod
		}
	}
	return nil
}

// WouldReplace reports whether room is all that these casualties lack. Nobody is evicted for a member that would then stay.
func (e *Evictions) WouldReplace(gang *cluster.Gang, all []plan.Standby) bool {
	var pods []*cluster.Pod
	for _, s := range all {
		if !s.Due || s.Refused {
			return false
		}
		pods = append(pods, s.Pod)
	}
	return e.newPicker(victims.Preemptor{Gang: gang}).BudgetsAllow(pods)
}

// Displaces reports whether a pod is evicted for its room, and not to be replaced.
func (e *Evictions) Displaces(pod types.UID) bool {
	return e.Dooms(pod) && !isReplacement(*e.doomed[pod].Victim)
}

// GoesWhole reports whether a gang is being evicted whole.
func (e *Evictions) GoesWhole(gang *cluster.Gang) bool { return e.wholes[gang.Key] > 0 }

// displacedBy returns a gang's victims but for its own members that are replaced, whose room is of no use.
func (e *Evictions) displacedBy(gang *cluster.Gang) []events.Victim {
	if !slices.ContainsFunc(e.listed[gang], isReplacement) {
		return e.listed[gang]
	}
	return slices.DeleteFunc(slices.Clone(e.listed[gang]), isReplacement)
}

func isReplacement(victim events.Victim) bool { return victim.Grounds == events.Replaced }
