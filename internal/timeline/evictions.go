package timeline

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/reason"
)

// doom is told to its victim only once a pod goes, since the eviction may be refused.
type doom struct {
	pods  []types.UID
	nodes []string
	why   string
}

func (s *story) followVictims(old, now []events.Victim) {
	added := slices.DeleteFunc(slices.Clone(now), func(victim events.Victim) bool {
		return slices.ContainsFunc(old, func(told events.Victim) bool { return told.Group == victim.Group && told.Node == victim.Node })
	})
	if len(added) > 0 {
		s.tell(Evicting, describeVictims(s.names(), added), nil)
	}
	for _, victim := range added {
		if theirs := s.narrator.stories[victim.Group.Key()]; theirs != nil {
			nodes := boundNodes(s.narrator.state.Gangs[victim.Group.Key()], func(pod *cluster.Pod) bool { return slices.Contains(victim.Pods, pod.UID) })
			theirs.doom = &doom{victim.Pods, nodes, reason.Eviction(victim, theirs.names().Gang(s.group.Key().String()))}
			if len(nodes) == 0 { // no loss of a bound pod will follow
				theirs.tellEviction()
			}
		}
	}
}

func (s *story) tellEviction() {
	s.tell(Evicted, reason.Count(len(s.doom.pods), "pod")+": "+s.doom.why, s.doom.nodes)
	s.evicted.Add(s.doom.pods...)
	s.doom = nil
}

// tellRefusedEviction is the preemptor's. A refusal calls off its whole plan.
func (s *story) tellRefusedEviction(refusal *events.Refusal) {
	s.tell(EvictionRefused, refusal.Error, nil)
	for _, victim := range s.placement.Victims {
		if theirs := s.narrator.stories[victim.Group.Key()]; theirs != nil && theirs != s {
			if theirs.doom = nil; slices.Contains(victim.Pods, refusal.Pod) {
				theirs.tell(EvictionRefused, refusal.Error, nil)
			}
		}
	}
}
