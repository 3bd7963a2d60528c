package snapshot

import (
	"maps"

	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// Move charges all of a gang's room to another queue.
func (s *Snapshot) Move(gang *cluster.Gang, to string) {
	pods := s.roomOf(gang)
	s.chargeAll(gang, pods, gang.Queue(), -1)
	s.chargeAll(gang, pods, to, +1)
}

// AgainstMove returns the first ceiling of another queue that has too little for a gang's room beside what is kept
// for others, and how much the gang would take of it. That is 0 if there is none.
func (s *Snapshot) AgainstMove(gang *cluster.Gang, to string, kept func(quota.Limit) int64) (exceeded quota.Ceiling, asked int64) {
	pods := s.roomOf(gang)
	s.chargeAll(gang, pods, gang.Queue(), -1)
	defer s.chargeAll(gang, pods, gang.Queue(), +1)
	ceilings, _ := s.cycle.ledger.Ceilings(to)
	for _, c := range append(ceilings, s.limits.In(gang, to)...) {
		asked = 0
		for _, pod := range pods {
			if c.Kind == quota.Capability || s.limits.Covers(c, pod.Location()) {
				asked += pod.Needs.Requests.Get(c.Resource)
			}
		}
		if c = c.Beside(kept(c.Limit)); asked > c.Left {
			return c, asked
		}
	}
	return quota.Ceiling{}, 0
}

func (s *Snapshot) roomOf(gang *cluster.Gang) []*cluster.Pod {
	return append(cluster.Where(maps.Values(gang.Pods), func(pod *cluster.Pod) bool { return pod.ChargedOn() != "" }), s.HeldFor(gang)...)
}

func (s *Snapshot) chargeAll(gang *cluster.Gang, pods []*cluster.Pod, queue string, times int) {
	s.cycle.ledger.Charge(queue, gang.Used, times)
	for _, pod := range pods {
		s.limits.Charge(gang, queue, pod.Location(), s.state.Counted(pod.Needs.Requests), times)
	}
	s.version++
}
