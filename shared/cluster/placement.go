package cluster

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
)

func (s *State) setPlacement(decision *events.Placement) {
	gang := s.gang(decision.Group.Namespace, decision.Group.Name)
	decision = gang.withProtections(decision)
	if !events.Same(gang.Holds(), decision.Holds) {
		s.takeHolds(gang, gang.Holds(), -1)
		s.takeHolds(gang, decision.Holds, +1)
	}
	s.changes.Replanned.Add(gang)
	s.supersede(gang, decision.Repair)
	previous := gang.assignments
	gang.Placement, gang.assignments = nil, nil
	if !decision.Empty() {
		gang.Placement = decision
	}
	if len(decision.Members) > 0 && !decision.BackingOff() {
		gang.assignments = make(map[types.UID]events.Assignment, len(decision.Members))
		for _, member := range decision.Members {
			gang.assignments[member.Pod] = member
		}
	}
	for _, touched := range []map[types.UID]events.Assignment{previous, gang.assignments} {
		for uid := range touched {
			if pod := gang.Pods[uid]; pod != nil {
				s.assign(pod, gang.assignments[uid])
			}
		}
	}
}

func (s *State) takeHolds(gang *Gang, holds []events.Hold, sign int) {
	for _, hold := range holds {
		for _, node := range hold.Nodes {
			s.take(room{node: node, gang: gang, requests: hold.Needs.Requests}, sign)
		}
	}
}
