package storm

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/writes"
)

func (w *world) checkMayBeEvicted(pod *corev1.Pod, eviction writes.Eviction) {
	victim, preemptor := w.workloadOf(pod), w.workloadNamed(eviction.Group.Name)
	entry := eviction.Victims[slices.IndexFunc(eviction.Victims, func(v events.Victim) bool { return slices.Contains(v.Pods, pod.UID) })]
	if pod.Labels["role"] == driverRole && !entry.Whole {
		w.t.Fatalf("%s is evicted as a spare member", pod.Name)
	}
	switch {
	case !w.settings.Evict || victim.protected || (preemptor != nil && preemptor.unsupported):
	case entry.Grounds == events.Replaced:
		if victim == preemptor && len(pod.OwnerReferences) > 0 && w.showsFault(pod.Spec.NodeName) {
			return
		}
	case entry.Grounds == events.Relocated:
		onFault := func(other *corev1.Pod) bool {
			return w.workloadOf(other) == victim && w.showsFault(other.Spec.NodeName)
		}
		begun := len(entry.Pods) > w.bound(victim) // the pod on the faulty node may have gone first
		if victim == preemptor && len(pod.OwnerReferences) > 0 && (begun || slices.ContainsFunc(w.pods, onFault)) {
			return
		}
	case entry.Grounds == events.Released && victim.disturbed: // one that has only grown is not
		return
	case entry.Grounds != events.Released && (preemptor == nil || preemptor.queue != victim.queue || preemptor.priority > victim.priority):
		return
	}
	w.t.Fatalf("%s is evicted for %s, which has no right to its room", pod.Name, eviction.Group.Name)
}

// eviction is the room that a pod has had to give up.
type eviction struct{ pod, node, queue string }

// noteEviction passes on the debts of a victim that had itself evicted, and whose launcher had yet to come.
func (w *world) noteEviction(pod *corev1.Pod, preemptor string) {
	if pod.Spec.NodeName == "" {
		return
	}
	victim := w.workloadOf(pod)
	owed := slices.Concat(victim.evictedFor, []eviction{{pod.Name, pod.Spec.NodeName, victim.queue}})
	victim.evictedFor = nil
	if j := w.workloadNamed(preemptor); j != nil {
		j.evictedFor = append(j.evictedFor, owed...)
	}
}

// noteStart follows a bind. A gang that it leaves whole has used the evictions made for it, or for another whose room it has taken.
// A higher priority, and a gang that completes a minimum which it had begun, may take any part of a preemptor's room.
func (w *world) noteStart(pod *corev1.Pod) {
	starter := w.workloadOf(pod)
	if w.bound(starter) < min(starter.floor, starter.minimum) { // one that is growing is whole with what it had
		return
	}
	starter.staffed, starter.evictedFor = starter.staffed || w.bound(starter) > starter.workers, nil
	for _, j := range w.workloads {
		comesFirst := starter.priority > j.priority || starter.disturbed || starter.floor < starter.minimum
		if comesFirst || slices.ContainsFunc(j.evictedFor, func(e eviction) bool { return w.takes(starter, e) }) {
			j.evictedFor = nil
		}
	}
}

// takes reports whether a gang other than the victim's has a pod on the victim's node, or under its quota.
func (w *world) takes(j *workload, e eviction) bool {
	return !strings.HasPrefix(e.pod, j.name+"-") && (j.queue == "team" && e.queue == "team" ||
		slices.ContainsFunc(w.pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == e.node && w.workloadOf(pod) == j }))
}

// checkEvictionsLedToStarts is for a cluster at rest. A preemptor is excused if it has since lost a pod or the log, was refused, has grown or waits for a silent node.
func (w *world) checkEvictionsLedToStarts() {
	for _, j := range w.workloads {
		if len(j.evictedFor) > 0 && !w.waitsForSilentNode(j) {
			w.t.Fatalf("%+v were evicted for %s, and no gang has started in their room", j.evictedFor, j.name)
		}
	}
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
