package explain

import (
	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// finishDeletions takes it that the pods' controller then makes them again.
func (s *search) finishDeletions() remedy {
	stranded := podsOf(s.gang(), s.IsStranded)
	where := screen.SomeOf(stranded, func(pod *cluster.Pod) string { return pod.Name + " on " + pod.Node })
	change := Change{Text: "make sure that the machine is off, and finish the deletion of " + where, apply: func() {
		for _, pod := range podsOf(s.gang(), s.IsStranded) {
			s.Apply(&events.Gone{UID: pod.UID}, s.Replacement(pod.Pod, pod.Name))
		}
	}}
	for _, pod := range stranded {
		change.Commands = append(change.Commands, []string{"kubectl", "delete", "pod/" + pod.Name, "--force", "--namespace=" + pod.Namespace})
	}
	return single(change)
}

// awaitsStranded reports whether a reason, which may be nil, is a pod on a dead node. That says more than the phase of a job that restarts.
func awaitsStranded(why *events.Reason) bool {
	return why != nil && (why.Cause == events.PodStranded || why.Cause == events.NodeLost)
}
