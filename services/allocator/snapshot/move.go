package snapshot

import (
	"maps"
	"slices"

	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// Move charges all of a gang's room to another queue, if every ceiling there allows that beside what is kept for others.
func (s *Snapshot) Move(gang *cluster.Gang, to string, kept func(quota.Limit) int64) (moved bool) {
	pods := append(cluster.Where(maps.Values(gang.Pods), func(pod *cluster.Pod) bool { return pod.Location() != "" }), s.HeldFor(gang)...)
	charge := func(queue string, times int) {
		s.cycle.ledger.Charge(queue, gang.Used, times)
		for _, pod := range pods {
			s.limits.Charge(gang, queue, pod.Location(), s.state.Counted(pod.Needs.Requests), times)
		}
		s.version++
	}
	charge(gang.Queue(), -1)
	ceilings, _ := s.cycle.ledger.Ceilings(to)
	exceeds := slices.ContainsFunc(append(ceilings, s.limits.In(gang, to)...), func(c quota.Ceiling) bool {
		var asked int64
		for _, pod := range pods {
			if c.Kind == quota.Capability || s.limits.Covers(c, pod.Location()) {
				asked += pod.Needs.Requests.Get(c.Resource)
			}
		}
		return asked > c.Beside(kept(c.Limit)).Left
	})
	if exceeds {
		to = gang.Queue()
	}
	charge(to, +1)
	return !exceeds
}
