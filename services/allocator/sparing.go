package allocator

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/services/allocator/victims"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// sparingLooks bounds the tries that look for another placement, without one of the victims.
const sparingLooks = 100_000

// sparing puts back the victims that a placement can do without.
type sparing struct {
	*clearing
	// load is what the placement takes of each node, and total is its sum.
	load  map[string]events.Resources
	total events.Resources
	limit int
}

// spareNeedless reports whether what is left is a plan in which every victim frees something that the gang takes.
func (c *clearing) spareNeedless() bool {
	s := &sparing{clearing: c, limit: c.looks + sparingLooks}
	s.weigh()
	units := slices.Clone(c.picker.Taken()[len(c.given):])
	slices.Reverse(units)
	slices.SortStableFunc(units, func(a, b *victims.Unit) int { return b.Compare(a.Cost) })

	// 1. Those that rules about other pods concern, and that are on none of its nodes, mostly go back all at once.
	var near, far []*victims.Unit
	for _, unit := range units {
		if s.concerned(unit) && !slices.ContainsFunc(unit.Pods, func(pod *cluster.Pod) bool { return s.load[pod.Node] != nil }) {
			far = append(far, unit)
		} else {
			near = append(near, unit)
		}
	}
	if !s.spareSome(far) {
		return false
	}
	// 2. The rest go back one by one, the costliest first.
	for _, unit := range near {
		s.spare([]*victims.Unit{unit})
	}
	return s.try().Failure == nil
}

func (s *sparing) weigh() {
	s.load, s.total = map[string]events.Resources{}, nil
	for i, node := range s.nodes {
		m := &s.problem.Members[i]
		m.Prefer = node
		if node != "" {
			s.load[node], s.total = s.load[node].Plus(m.Needs.Requests, 1), s.total.Plus(m.Needs.Requests, 1)
		}
	}
}

func (s *sparing) concerned(unit *victims.Unit) bool {
	return s.concerns != nil && slices.ContainsFunc(unit.Pods, func(pod *cluster.Pod) bool { return s.concerns(new(occupantOf(pod))) })
}

// spareSome halves the units until it has found those that are needed. It reports false if the budget ends first.
func (s *sparing) spareSome(units []*victims.Unit) bool {
	switch {
	case len(units) == 0:
		return true
	case s.looks > s.limit:
		return false
	}
	return s.spare(units) || len(units) == 1 || (s.spareSome(units[:len(units)/2]) && s.spareSome(units[len(units)/2:]))
}

// spare puts units back if the gang still fits then.
func (s *sparing) spare(units []*victims.Unit) bool {
	if slices.ContainsFunc(units, s.picker.Needed) {
		return false
	}
	looks := s.looks
	for _, unit := range units {
		s.lift(unit.Pods, -1)
	}
	s.limit += s.looks - looks // only tries count against it
	fits := !slices.ContainsFunc(units, s.concerned) && s.stands(units)
	if !fits && looks <= s.limit && s.mightFit() {
		if fits = s.try().Failure == nil; fits {
			s.weigh()
		}
	}
	for _, unit := range units {
		if fits {
			s.picker.Return(unit)
		} else {
			s.lift(unit.Pods, +1)
			s.limit += liftLooks * len(unit.Pods)
		}
	}
	return fits
}

// stands reports whether the placement still has its room and quota, now that the units are back.
func (s *sparing) stands(units []*victims.Unit) bool {
	for _, unit := range units {
		for _, pod := range unit.Pods {
			if load := s.load[pod.Node]; load != nil && !s.fleet.Has(pod.Node, load) {
				return false
			}
		}
	}
	ceilings, _ := s.ceilings()
	return !slices.ContainsFunc(quotaLeft(ceilings), func(left events.Amount) bool { return left.Value < s.total.Get(left.Name) })
}

// mightFit counts, which is much cheaper than a try.
func (s *sparing) mightFit() bool {
	return !slices.ContainsFunc(s.wants, func(want placement.Want) bool {
		s.looks += want.Count
		return s.fleet.NewProbe(&want.Needs, s.problem.Groups).Supply(want.Count) < want.Count
	})
}
