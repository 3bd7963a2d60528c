package bruteforce

import "slices"

// shrink takes from a problem whatever can go while it still fails.
func shrink(p *problem, fails func(*problem) bool) *problem {
	for _, simplify := range simplifications(p) {
		simpler := p.clone()
		if simplify(simpler); simpler.String() != p.String() && simpler.wellFormed() && fails(simpler) {
			return shrink(simpler, fails)
		}
	}
	return p
}

func (p *problem) wellFormed() bool {
	return len(p.Nodes) > 0 && p.MinMember > 0 && p.MinMember <= p.members()
}

func simplifications(p *problem) []func(*problem) {
	all := []func(*problem){
		func(p *problem) { p.Subgroups = nil },
		func(p *problem) { p.Within = "" },
		func(p *problem) { p.HyperNodes = false },
		func(p *problem) { p.MinTaskMember = nil },
		func(p *problem) { p.Capability = amounts{} },
		func(p *problem) { p.ZoneLimits = nil },
		func(p *problem) { p.MinMember-- },
	}
	for i := range p.Running {
		all = append(all, func(p *problem) { p.Running = slices.Delete(p.Running, i, i+1) })
	}
	for i := range p.Nodes {
		all = append(all, func(p *problem) { p.dropNode(i) }, func(p *problem) { p.Nodes[i].Tainted = false })
	}
	for i := range p.Kinds {
		all = append(all, func(p *problem) { p.dropMember(i) }, func(p *problem) { p.dropMember(i); p.MinMember-- })
		for _, simplify := range podSimplifications {
			all = append(all, func(p *problem) { simplify(&p.Kinds[i].pod) })
		}
	}
	return all
}

var podSimplifications = []func(*pod){
	func(p *pod) { p.Priority = 0 },
	func(p *pod) { p.Pool = "" },
	func(p *pod) { p.Tolerates = false },
	func(p *pod) { p.Port = 0 },
	func(p *pod) { p.Asks[cpu] = 0 },
	func(p *pod) { p.Asks[memory] = 0 },
	func(p *pod) { p.Asks[gpu] = 0 },
	func(p *pod) { p.Affinity = withoutLast(p.Affinity) },
	func(p *pod) { p.AntiAffinity = withoutLast(p.AntiAffinity) },
	func(p *pod) { p.Spread = withoutLast(p.Spread) },
}

func withoutLast[T any](list []T) []T { return list[:max(0, len(list)-1)] }

func (p *problem) dropMember(kind int) {
	if p.Kinds[kind].Count--; p.Kinds[kind].Count == 0 {
		p.Kinds = slices.Delete(p.Kinds, kind, kind+1)
	}
}

func (p *problem) dropNode(at int) {
	p.Nodes = slices.Delete(p.Nodes, at, at+1)
	p.Running = slices.DeleteFunc(p.Running, func(running runningPod) bool { return running.Node == at })
	for i := range p.Running {
		if p.Running[i].Node > at {
			p.Running[i].Node--
		}
	}
}
