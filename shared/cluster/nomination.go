package cluster

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
)

// setNomination follows the node that another scheduler has nominated for a pod, whose fact is nil once it has gone.
// A nomination binds only some gangs, so it is in no total.
func (s *State) setNomination(uid types.UID, fact *events.Pod) {
	if old := s.Nominated[uid]; old != nil {
		delete(s.Nominated, uid)
		s.changes.Nominated.Add(uid)
		s.changes.FreedNodes.Add(s.node(old.Nominated))
		s.changes.LastingFreed = true
	}
	if fact != nil && fact.Nominated != "" {
		s.Nominated[uid] = fact
		s.changes.Nominated.Add(uid)
		s.node(fact.Nominated) // room that is held or reserved there may have to move
	}
}

// PriorityAgainstNominees is the lowest of a gang's priority and its pods' own. Another
// scheduler sees only the latter, and would evict such a pod again whatever its PodGroup's class.
func (s *State) PriorityAgainstNominees(g *Gang) int32 {
	if len(g.priorities) == 0 {
		return s.Priority(g)
	}
	return min(s.Priority(g), g.priorities[0].value)
}
