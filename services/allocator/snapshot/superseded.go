package snapshot

import (
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// IsSuperseded reports whether a pod keeps its room on its node, but has given its place in its queue to its replacement.
func (s *Snapshot) IsSuperseded(pod *cluster.Pod) bool { return pod.Superseded != s.cycle.toggled[pod] }

// Supersede refunds a pod to its queue, or charges it again.
func (s *Snapshot) Supersede(pod *cluster.Pod, superseded bool) {
	if s.IsSuperseded(pod) == superseded || pod.Location() == "" {
		return
	}
	if s.cycle.toggled == nil {
		s.cycle.toggled = map[*cluster.Pod]bool{}
	}
	s.cycle.toggled[pod] = superseded != pod.Superseded
	if s.version++; superseded {
		s.chargePod(pod, -1)
	} else {
		s.chargePod(pod, +1)
	}
}

func (s *Snapshot) chargePod(pod *cluster.Pod, times int) {
	s.charge(pod.Gang, pod.Needs.Requests, times)
	s.pools.Charge(pod.Queue(), pod.Node, pod.Needs.Requests, times)
	s.limits.Charge(pod.Gang, pod.Queue(), pod.Location(), pod.Needs.Requests, times)
}

// InPlaceOf runs a function that places the replacements of some pods. Meanwhile
// those are superseded, and rules about other pods and their volumes do not see them.
func (s *Snapshot) InPlaceOf(pods []*cluster.Pod, place func()) {
	was, occupants := make([]bool, len(pods)), make([]placement.Occupant, len(pods))
	for i, pod := range pods {
		was[i], occupants[i] = s.IsSuperseded(pod), s.fleet.Census.Get(pod.UID)
		s.Supersede(pod, true)
		s.fleet.Census.Quietly(func() { s.locate(pod.UID, placement.Occupant{}) })
	}
	place()
	for i, pod := range pods {
		s.Supersede(pod, was[i])
		s.fleet.Census.Quietly(func() { s.locate(pod.UID, occupants[i]) })
	}
}
