package bruteforce

import "slices"

// fits reports whether some members that make the minimum can be placed in some order.
func (p *problem) fits() bool {
	return p.reaches(p.makesMinimum, func(*layout, int, int) bool { return true })
}

// canReach reports whether there is an order in which the members of a layout can be placed.
func (p *problem) canReach(target layout) bool {
	return p.reaches(
		func(l *layout) bool { return *l == target },
		func(l *layout, kind, node int) bool { return l[kind][node] < target[kind][node] },
	)
}

// reaches tries every allowed member on every node, in every order. Its one economy is to visit no layout twice.
func (p *problem) reaches(goal func(*layout) bool, allowed func(l *layout, kind, node int) bool) bool {
	visited := map[layout]bool{}
	var visit func(layout) bool
	visit = func(l layout) bool {
		if goal(&l) {
			return true
		}
		visited[l] = true
		present := p.present(&l)
		for kind := range p.Kinds {
			for node := range p.Nodes {
				next := l
				next[kind][node]++
				if l.placed(kind) < p.Kinds[kind].Count && allowed(&l, kind, node) && !visited[next] &&
					p.admits(present, &p.Kinds[kind].pod, node) && visit(next) {
					return true
				}
			}
		}
		return false
	}
	return visit(layout{})
}

// present lists the running pods and the members of a layout.
func (p *problem) present(l *layout) []seated {
	all := make([]seated, 0, len(p.Running)+maxPods)
	for i := range p.Running {
		all = append(all, seated{&p.Running[i].pod, &p.Nodes[p.Running[i].Node], false})
	}
	for kind := range p.Kinds {
		for node := range p.Nodes {
			for range l[kind][node] {
				all = append(all, seated{&p.Kinds[kind].pod, &p.Nodes[node], true})
			}
		}
	}
	return all
}

func (p *problem) makesMinimum(l *layout) bool {
	if p.placedWith(l, gangKey, gangName) < p.MinMember {
		return false
	}
	for role, minimum := range p.roleMinimums() {
		if p.placedWith(l, roleKey, role) < minimum {
			return false
		}
	}
	return p.subgroupsAreWhole(l)
}

// roleMinimums returns minTaskMember, which applies only if its sum is within minMember.
func (p *problem) roleMinimums() map[string]int {
	sum := 0
	for _, minimum := range p.MinTaskMember {
		sum += minimum
	}
	if sum > p.MinMember {
		return nil
	}
	return p.MinTaskMember
}

// subgroupsAreWhole reports whether enough subgroups are whole, and the others have no member placed.
func (p *problem) subgroupsAreWhole(l *layout) bool {
	if p.Subgroups == nil {
		return true
	}
	whole := 0
	for _, part := range p.parts() {
		if placed := p.placedWith(l, partKey, part); placed >= p.Subgroups.Size {
			whole++
		} else if placed > 0 {
			return false
		}
	}
	return whole >= p.Subgroups.Min
}

func (p *problem) parts() (parts []string) {
	for _, k := range p.Kinds {
		if part := k.Labels[partKey]; part != "" && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	return parts
}

func (p *problem) placedWith(l *layout, label, value string) (count int) {
	for kind := range p.Kinds {
		if p.Kinds[kind].Labels[label] == value {
			count += l.placed(kind)
		}
	}
	return count
}

// hasRoomForSpare reports whether one more member could join a layout.
func (p *problem) hasRoomForSpare(l layout) bool {
	present := p.present(&l)
	for kind := range p.Kinds {
		for node := range p.Nodes {
			next := l
			next[kind][node]++
			if l.placed(kind) < p.Kinds[kind].Count && p.admits(present, &p.Kinds[kind].pod, node) && p.makesMinimum(&next) {
				return true
			}
		}
	}
	return false
}
