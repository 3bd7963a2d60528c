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
			planned := doom{victim.Pods, nodes, reason.Eviction(victim, theirs.names().Gang(s.group.Key().String()))}
			if theirs.callOff(victim); len(nodes) == 0 { // no loss of a bound pod will follow
				theirs.tellEviction(planned)
			} else {
				theirs.dooms = append(theirs.dooms, planned)
			}
		}
	}
}

// callOff forgets the earlier plans for a victim's pods.
func (s *story) callOff(victim events.Victim) {
	var pods cluster.Set[types.UID]
	pods.Add(victim.Pods...)
	s.dooms = slices.DeleteFunc(s.dooms, func(d doom) bool { return slices.ContainsFunc(d.pods, pods.Has) })
}

// followEviction tells of the eviction that a lost pod is part of, if any.
func (s *story) followEviction(lost types.UID) {
	if at := slices.IndexFunc(s.dooms, func(d doom) bool { return slices.Contains(d.pods, lost) }); at >= 0 {
		s.tellEviction(s.dooms[at])
		s.dooms = slices.Delete(s.dooms, at, at+1)
	}
}

func (s *story) tellEviction(d doom) {
	s.tell(Evicted, reason.Count(len(d.pods), "pod")+": "+d.why, d.nodes)
	s.evicted.Add(d.pods...)
}

// tellRefusedEviction is the preemptor's. A refusal calls off its whole plan.
func (s *story) tellRefusedEviction(refusal *events.Refusal) {
	s.tell(EvictionRefused, refusal.Error, nil)
	for _, victim := range s.placement.Victims {
		if theirs := s.narrator.stories[victim.Group.Key()]; theirs != nil {
			if theirs.callOff(victim); theirs != s && slices.Contains(victim.Pods, refusal.Pod) {
				theirs.tell(EvictionRefused, refusal.Error, nil)
			}
		}
	}
}
