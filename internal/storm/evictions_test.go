package storm

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
)

func (w *world) checkMayBeEvicted(pod *corev1.Pod, takerName string) {
	victim, taker := w.workloadOf(pod), w.workloadNamed(takerName)
	if !w.settings.Evict || taker.unsupported || (taker != victim && taker.queue == victim.queue && taker.priority <= victim.priority) {
		w.t.Fatalf("%s is evicted for %s, which has no right to its room", pod.Name, takerName)
	}
}

// followEvictions fails if a gang that has just listed victims is placed beside them, although nothing has happened since.
func (s *service) followEvictions(decisions []events.Event) {
	for _, decision := range decisions {
		switch plan, is := decision.(*events.Placement); {
		case !is:
		case len(plan.Victims) > 0:
			s.noteTaker(plan)
		case s.newTakers.Has(plan.Group.UID) && len(plan.Members) > 0 && len(s.state.Gangs[plan.Group.Key()].Placement.Members) == 0:
			s.t.Fatalf("%s has evicted in vain", plan.Group.Name)
		}
	}
}

func (s *service) noteTaker(plan *events.Placement) {
	if s.takers.Has(plan.Group.UID) {
		s.relapses++
	}
	s.takers.Add(plan.Group.UID)
	if !slices.ContainsFunc(plan.Victims, s.holdsRoom) {
		s.newTakers.Add(plan.Group.UID)
	}
}

// holdsRoom reports whether a victim has room that is free at once, before any of its pods has gone.
func (s *service) holdsRoom(victim events.Victim) bool {
	gang := s.state.Gangs[victim.Group.Key()]
	return gang != nil && gang.Group != nil && len(gang.Holds())+len(gang.Promised()) > 0
}
