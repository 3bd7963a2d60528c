package storm

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/writes"
)

func (w *world) checkMayBeEvicted(pod *corev1.Pod, eviction writes.Eviction) {
	victim, preemptor := w.workloadOf(pod), w.workloadNamed(eviction.Group.Name)
	entry := eviction.Victims[slices.IndexFunc(eviction.Victims, func(v events.Victim) bool { return slices.Contains(v.Pods, pod.UID) })]
	switch {
	case !w.settings.Evict || (preemptor != nil && preemptor.unsupported):
	case entry.Grounds == events.Released && victim.disturbed: // one that has only grown is not
		return
	case entry.Grounds != events.Released && (preemptor == nil || preemptor.queue != victim.queue || preemptor.priority > victim.priority):
		return
	}
	w.t.Fatalf("%s is evicted for %s, which has no right to its room", pod.Name, eviction.Group.Name)
}

// followEvictions fails if a gang that has just listed victims is placed beside them, although nothing has changed since.
func (s *service) followEvictions(decisions []events.Event) {
	for _, decision := range decisions {
		switch plan, is := decision.(*events.Placement); {
		case !is:
		case len(plan.Victims) > 0:
			s.newPreemptor = plan.Group
		case s.newPreemptor == plan.Group && len(plan.Members) > 0 && len(s.state.Gangs[plan.Group.Key()].Placement.Members) == 0:
			s.t.Fatalf("%s has evicted in vain", plan.Group.Name)
		}
	}
	if slices.ContainsFunc(decisions, s.movesRoomOfOthers) {
		s.newPreemptor = events.Object{}
	}
}

func (s *service) movesRoomOfOthers(decision events.Event) bool {
	switch d := decision.(type) {
	case *events.Placement:
		return d.Group != s.newPreemptor
	case *events.Reservation:
		return d.Group != s.newPreemptor
	}
	return false
}
