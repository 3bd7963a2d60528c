package preemption

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/snapshot"
	"github.com/muster-scheduler/muster/services/allocator/victims"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// reprieveLooks bounds the tries that look for another placement, without one of the victims.
const reprieveLooks = 100_000

// reprieve puts back the victims that a search's placement can do without.
type reprieve struct {
	search *search
	// load is what the placement takes of each node, and total is its sum.
	load  map[string]events.Resources
	total events.Resources
	// limit is the count of looks at which the tries end.
	limit int
}

// reprieveNeedless reports whether what is left is a plan in which every victim frees something that the gang takes.
func (s *search) reprieveNeedless() bool {
	r := &reprieve{search: s, limit: s.looks + reprieveLooks}
	r.measure()
	units := slices.Clone(s.picker.Taken()[s.givenUp:])
	slices.Reverse(units)
	slices.SortStableFunc(units, func(a, b *victims.Unit) int { return b.Compare(a.Cost) })

	// 1. Victims that are on none of the gang's nodes, and matter only to its rules about other pods, are tried together. Most can go back.
	var near, far []*victims.Unit
	for _, unit := range units {
		if r.concerned(unit) && !slices.ContainsFunc(unit.Pods, func(pod *cluster.Pod) bool { return r.load[pod.Node] != nil }) {
			far = append(far, unit)
		} else {
			near = append(near, unit)
		}
	}
	if !r.bisect(far) {
		return false
	}
	// 2. The rest go back one by one, the costliest first.
	for _, unit := range near {
		r.putBack(unit)
	}
	return s.try() == nil
}

// measure also has later tries start from the present placement.
func (r *reprieve) measure() {
	r.load, r.total = map[string]events.Resources{}, nil
	for i, node := range r.search.nodes {
		m := &r.search.problem.Members[i]
		m.Prefer = node
		if node != "" {
			r.load[node], r.total = r.load[node].Plus(m.Needs.Requests, 1), r.total.Plus(m.Needs.Requests, 1)
		}
	}
}

// concerned reports whether the gang's rules about other pods count any pod of a unit.
func (r *reprieve) concerned(unit *victims.Unit) bool {
	concerns := r.search.concerns
	return concerns != nil && slices.ContainsFunc(unit.Pods, func(pod *cluster.Pod) bool { return concerns(new(snapshot.OccupantOf(pod))) })
}

// bisect halves the units until it has found those that are needed. It reports false if the tries end first.
func (r *reprieve) bisect(units []*victims.Unit) bool {
	switch {
	case len(units) == 0:
		return true
	case r.search.looks > r.limit:
		return false
	}
	return r.putBack(units...) || len(units) == 1 || (r.bisect(units[:len(units)/2]) && r.bisect(units[len(units)/2:]))
}

// putBack reprieves units if the gang still fits then.
func (r *reprieve) putBack(units ...*victims.Unit) bool {
	s := r.search
	if slices.ContainsFunc(units, s.picker.Needed) {
		return false
	}
	looks := s.looks
	for _, unit := range units {
		s.restore(unit.Pods)
	}
	r.limit += s.looks - looks // only tries count against it
	fits := !slices.ContainsFunc(units, r.concerned) && r.stillHasRoom(units)
	if !fits && looks <= r.limit && s.mightFit() {
		if fits = s.try() == nil; fits {
			r.measure()
		}
	}
	for _, unit := range units {
		if fits {
			s.picker.Return(unit)
		} else {
			s.remove(unit.Pods)
			r.limit += podLooks * len(unit.Pods)
		}
	}
	return fits
}

// stillHasRoom reports whether the placement has its nodes and quota, now that the units are back.
func (r *reprieve) stillHasRoom(units []*victims.Unit) bool {
	for _, unit := range units {
		for _, pod := range unit.Pods {
			if load := r.load[pod.Node]; load != nil && !r.search.snapshot.Nodes().Has(pod.Node, load) {
				return false
			}
		}
	}
	return !slices.ContainsFunc(r.search.ceilings(), func(c quota.Ceiling) bool { return c.Left < r.takesOf(c) })
}

func (r *reprieve) takesOf(c quota.Ceiling) (sum int64) {
	if !c.Partial {
		return r.total.Get(c.Resource)
	}
	for node, load := range r.load {
		if c.Nodes.Has(quota.KindOf(r.search.state.Nodes[node].Node)) {
			sum += load.Get(c.Resource)
		}
	}
	return sum
}
