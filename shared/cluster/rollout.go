package cluster

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
)

func (s *State) linkReplicaSet(edit Edit) {
	if old, was := edit.Old.(*events.Workload); was {
		s.rollouts.Remove(old.Deployment, old)
	}
	if set, is := edit.New.(*events.Workload); is && set.Deployment != "" {
		s.rollouts.Add(set.Deployment, set)
	}
}

// ReplicaSetsOf returns those of a Deployment that have replicas. There are several during a rolling update.
func (s *State) ReplicaSetsOf(deployment types.UID) Set[*events.Workload] {
	return s.rollouts[deployment]
}

// AutomaticGang returns that of an owner's plain pods, or nil.
func (s *State) AutomaticGang(owner events.Object) *Gang {
	return s.Gangs[types.NamespacedName{Namespace: owner.Namespace, Name: events.AutomaticGroupName(owner.UID)}]
}

// Rolling reports whether a ReplicaSet shares its Deployment with another whose pods have room. It may then get that room only pod by pod.
func (s *State) Rolling(set *events.Workload) bool {
	for other := range s.rollouts[set.Deployment] {
		if gang := s.AutomaticGang(other.Object); other.UID != set.UID && (other.Serving || (gang != nil && gang.Tally[Bound] > 0)) {
			return true
		}
	}
	return false
}
