package snapshot

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// HeldFor returns the gang's held members, each as a bound pod that is marked Held. A WhatIf can Remove them like any other.
func (s *Snapshot) HeldFor(gang *cluster.Gang) []*cluster.Pod { return s.held[gang] }

// PodsOn returns the members of gangs that take room on a node, and after them the held ones.
func (s *Snapshot) PodsOn(node string) []*cluster.Pod {
	return append(slices.Clip(s.state.Nodes[node].Members), s.heldOn[node]...)
}

// PodsIn is PodsOn for a queue and its descendants. They come in no order.
func (s *Snapshot) PodsIn(queue *cluster.Queue) []*cluster.Pod {
	pods := queue.Members()
	for gang, held := range s.held {
		if s.isBelow(gang, queue.Name) {
			pods = append(pods, held...)
		}
	}
	return pods
}

// HolderUnder names the first of the gangs whose holds count against a ceiling, or none if those take less than so much.
func (s *Snapshot) HolderUnder(c quota.Ceiling, short int64) (holder string) {
	for gang, held := range s.held {
		for i := 0; i < len(held) && s.isBelow(gang, c.Queue); i++ {
			if amount := held[i].Needs.Requests.Get(c.Resource); amount > 0 && (c.Kind == quota.Capability || s.Counts(c, held[i])) {
				if short -= amount; holder == "" || gang.Key.String() < holder {
					holder = gang.Key.String()
				}
			}
		}
	}
	if short > 0 {
		return ""
	}
	return holder
}

func (s *Snapshot) isBelow(gang *cluster.Gang, queue string) bool {
	for above := range s.state.Lineage(gang.Queue()) {
		if above.Name == queue {
			return true
		}
	}
	return false
}

func holdID(gang *cluster.Gang, index int) types.UID {
	return types.UID(fmt.Sprint(gang.Key, "/", index))
}

func (s *Snapshot) addHold(gang *cluster.Gang, template *events.Template, node string) {
	id := events.Object{Namespace: gang.Key.Namespace, UID: holdID(gang, len(s.held[gang]))}
	pod := &cluster.Pod{Pod: &events.Pod{Object: id, Template: *template, Node: node}, Stage: cluster.Bound, Gang: gang, Held: true}
	s.held[gang], s.heldOn[node] = append(s.held[gang], pod), append(s.heldOn[node], pod)
	s.locate(pod.UID, placement.Occupant{Template: template, Namespace: id.Namespace, Node: node})
	s.fleet.NoteHold(node, gang.Key.String(), template.Needs.Requests, +1)
}

// dropHolds removes all but the first so many of a gang's held members.
func (s *Snapshot) dropHolds(gang *cluster.Gang, keep int) {
	for _, pod := range s.held[gang][keep:] {
		s.locate(pod.UID, placement.Occupant{})
		s.fleet.NoteHold(pod.Node, gang.Key.String(), pod.Needs.Requests, -1)
		if s.heldOn[pod.Node] = slices.DeleteFunc(s.heldOn[pod.Node], func(other *cluster.Pod) bool { return other == pod }); len(s.heldOn[pod.Node]) == 0 {
			delete(s.heldOn, pod.Node)
		}
	}
	if s.held[gang] = s.held[gang][:keep]; keep == 0 {
		delete(s.held, gang)
	}
}
