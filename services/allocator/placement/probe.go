package placement

import (
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/noderules"
	"github.com/muster-scheduler/muster/shared/quota"
)

// Probe measures the room for pods of one shape, by requests and node rules alone.
// What it finds is the most that a placement could.
type Probe struct {
	fleet  *Fleet
	needs  *events.Needs
	groups events.NodeGroups
	key    string
	// shape is that of a fleet with so many columns.
	*shape
	columns int
}

// NewProbe returns the probe of a shape in a queue with these node groups.
func (f *Fleet) NewProbe(needs *events.Needs, groups events.NodeGroups) *Probe {
	return &Probe{fleet: f, needs: needs, groups: groups, key: filterKey(needs.Rules, groups)}
}

func (p *Probe) sized() *shape {
	if p.columns != len(p.fleet.columns) {
		p.shape, p.columns = p.fleet.sizeUp(p.needs.Requests), len(p.fleet.columns)
	}
	return p.shape
}

func (p *Probe) verdicts() []noderules.Verdict {
	return p.fleet.filterFor(p.key, p.needs.Rules, p.groups).verdicts
}

// Requests are those of one pod.
func (p *Probe) Requests() events.Resources { return p.needs.Requests }

// AsksNoMoreKindsThan reports whether a shape has the same rules about nodes as another, and no resource that the other lacks.
func (p *Probe) AsksNoMoreKindsThan(other *Probe) bool {
	return p.key == other.key && !slices.ContainsFunc(p.Requests(), func(a events.Amount) bool { return other.Requests().Get(a.Name) == 0 })
}

// Room is how many pods the named node could take now.
func (p *Probe) Room(name string) int {
	n := p.fleet.nodes[name]
	if n == nil {
		return 0
	}
	count := p.sized().fitInto(n.free, plenty)
	if count == 0 || p.verdicts()[n.slot].Obstacle != nil {
		return 0
	}
	return count
}

// RoomBeside is Room if so much more of the node were in use.
func (p *Probe) RoomBeside(name string, used events.Resources) int {
	if p.Room(name) == 0 {
		return 0
	}
	free := slices.Clone(p.fleet.nodes[name].free)
	for i, d := range p.demand {
		free[d.column] -= used.Get(p.needs.Requests[i].Name)
	}
	return p.fitInto(free, plenty)
}

// Suits reports whether the named node could take a pod if it were empty.
func (p *Probe) Suits(name string) bool {
	n := p.fleet.nodes[name]
	return n != nil && p.sized().fitInto(n.size, 1) > 0 && p.verdicts()[n.slot].Obstacle == nil
}

// Capacity is how many pods a node that suits could take if it were empty.
func (p *Probe) Capacity(name string) int { return p.sized().fitInto(p.fleet.nodes[name].size, plenty) }

// Suitable yields the nodes that suit, in no order.
func (p *Probe) Suitable() iter.Seq[string] {
	return func(yield func(string) bool) {
		s, verdicts := p.sized(), p.verdicts()
		for _, n := range p.fleet.slots {
			if verdicts[n.slot].Obstacle == nil && s.fitInto(n.size, 1) > 0 && !yield(n.fact.Name) {
				return
			}
		}
	}
}

// Size sums, over those nodes, the resources that a pod requests.
func (p *Probe) Size() events.Resources {
	s, verdicts, size := p.sized(), p.verdicts(), slices.Clone(p.needs.Requests)
	for i := range size {
		size[i].Value = 0
	}
	for _, n := range p.fleet.slots {
		if verdicts[n.slot].Obstacle == nil && s.fitInto(n.size, 1) > 0 {
			for i, d := range s.demand {
				size[i].Value += n.size.at(d.column)
			}
		}
	}
	return slices.DeleteFunc(size, func(a events.Amount) bool { return a.Value == 0 })
}

// Supply is how many pods, up to a limit, all the nodes could take now under some caps.
func (p *Probe) Supply(limit int, caps ...quota.Ceiling) (count int) {
	s, verdicts, allowed := p.sized(), p.verdicts(), allowanceOf(caps, p.needs.Requests)
	p.fleet.Settle()
	p.fleet.packed.Ascend(s.start(), func(n *node) bool {
		if verdicts[n.slot].Obstacle == nil {
			count += int(allowed.take(n, int64(s.fitInto(n.free, limit-count))))
		}
		return count < limit
	})
	return count
}

// Allows reports whether the shape's rules let a pod onto the named node, whatever its size.
func (p *Probe) Allows(name string) bool {
	n := p.fleet.nodes[name]
	return n != nil && p.verdicts()[n.slot].Obstacle == nil
}

// HasFree reports whether the nodes that the rules allow have so much free between them. If the amounts
// could be more pods of the shape, room that is too little for one does not count.
func (p *Probe) HasFree(amounts events.Resources) bool {
	s, likeThis := p.sized(), amounts.Plus(events.Resources{{Name: corev1.ResourcePods, Value: 1}}, 1).Covers(p.needs.Requests)
	return p.addsUpTo(amounts, func(n *node) vector {
		if likeThis && s.fitInto(n.free, 1) == 0 {
			return nil
		}
		return n.free
	})
}

// CouldHold reports whether those nodes would have so much if they were empty.
func (p *Probe) CouldHold(amounts events.Resources) bool {
	return p.addsUpTo(amounts, func(n *node) vector { return n.size })
}

func (p *Probe) addsUpTo(amounts events.Resources, of func(*node) vector) bool {
	verdicts := p.verdicts()
	return !slices.ContainsFunc(amounts, func(a events.Amount) bool {
		column, known := p.fleet.columns[a.Name]
		for i := 0; known && i < len(p.fleet.slots) && a.Value > 0; i++ {
			if verdicts[i].Obstacle == nil {
				a.Value -= max(0, of(p.fleet.slots[i]).at(column))
			}
		}
		return a.Value > 0
	})
}

// Shortfall appends what a node lacks to take so many pods.
func (p *Probe) Shortfall(lack events.Resources, name string, count int) events.Resources {
	n := p.fleet.nodes[name]
	for i, d := range p.sized().demand {
		if short := int64(count)*d.amount - n.free.at(d.column); short > 0 {
			lack = append(lack, events.Amount{Name: p.needs.Requests[i].Name, Value: short})
		}
	}
	return lack
}

// Repeller returns the test for the pods that a member cannot be beside, whatever room there is. It is nil if there can be none.
func (f *Fleet) Repeller(namespace string, member *events.Template) func(namespace string, pod *events.Template) bool {
	var own []*term
	for _, given := range member.Needs.Peers.AntiAffinity {
		own = append(own, f.Census.parseTerm(given, namespace))
	}
	existingTerms := f.Census.existingTermsMatching(namespace, member.Labels)
	if len(own)+len(existingTerms)+len(member.Needs.Peers.Ports) == 0 {
		return nil
	}
	return func(theirs string, pod *events.Template) bool {
		for _, port := range pod.Needs.Peers.Ports {
			if slices.ContainsFunc(member.Needs.Peers.Ports, port.Clashes) {
				return true
			}
		}
		repelsMember := func(given corev1.PodAffinityTerm) bool {
			id := termID(given, theirs)
			return slices.ContainsFunc(existingTerms, func(w *existingTerm) bool { return w.id == id })
		}
		if len(existingTerms) > 0 && slices.ContainsFunc(pod.Needs.Peers.AntiAffinity, repelsMember) {
			return true
		}
		return slices.ContainsFunc(own, func(t *term) bool { return t.matches(theirs, pod.Labels) })
	}
}
