package bruteforce

import (
	"math"
	"slices"
)

// seated is a pod on a node.
type seated struct {
	pod    *pod
	node   *node
	member bool
}

// admits reports whether a member passes every rule on a node, given the pods that are present.
func (p *problem) admits(present []seated, member *pod, at int) bool {
	n := &p.Nodes[at]
	return selects(member, n) && (member.Tolerates || !n.Tainted) &&
		hasRoom(present, member, n) && p.withinCapability(present, member) && p.withinZoneLimit(present, member, n) && portIsFree(present, member, n) &&
		!repelled(present, member, n) && attracted(present, member, n) && p.spreadsEvenly(present, member, n) &&
		p.withinNetwork(present, member, n)
}

func selects(member *pod, n *node) bool { return member.Pool == "" || member.Pool == n.Labels[poolKey] }

func together(key string, a, b *node) bool {
	return a.Labels[key] != "" && a.Labels[key] == b.Labels[key]
}

func usedBy(present []seated, resource int, counts func(seated) bool) (used int) {
	for _, other := range present {
		if counts(other) {
			used += other.pod.Asks[resource]
		}
	}
	return used
}

func hasRoom(present []seated, member *pod, n *node) bool {
	for resource, asked := range member.Asks {
		if asked > 0 && asked+usedBy(present, resource, func(other seated) bool { return other.node == n }) > n.Has[resource] {
			return false
		}
	}
	return true
}

func (p *problem) withinZoneLimit(present []seated, member *pod, n *node) bool {
	zone := n.Labels[zoneKey]
	inZone := func(other seated) bool { return other.member && other.node.Labels[zoneKey] == zone }
	for resource, limit := range p.ZoneLimits[zone] {
		if limit > 0 && member.Asks[resource]+usedBy(present, resource, inZone) > limit {
			return false
		}
	}
	return true
}

func (p *problem) withinCapability(present []seated, member *pod) bool {
	for resource, limit := range p.Capability {
		if limit > 0 && member.Asks[resource]+usedBy(present, resource, func(other seated) bool { return other.member }) > limit {
			return false
		}
	}
	return true
}

func portIsFree(present []seated, member *pod, n *node) bool {
	return member.Port == 0 || !slices.ContainsFunc(present, func(other seated) bool { return other.node == n && other.pod.Port == member.Port })
}

// repelled applies anti-affinity, which binds both the pod that has the term and the pods that it picks.
func repelled(present []seated, member *pod, n *node) bool {
	return slices.ContainsFunc(present, func(other seated) bool {
		repels := func(owner, target *pod) bool {
			return slices.ContainsFunc(owner.AntiAffinity, func(t term) bool { return t.picks(target) && together(t.Key, n, other.node) })
		}
		return repels(member, other.pod) || repels(other.pod, member)
	})
}

// attracted applies affinity as Kubernetes does. Only a pod that all the terms pick counts.
// While no domain has such a pod, a member that is one itself may start anywhere.
func attracted(present []seated, member *pod, n *node) bool {
	counts := func(candidate *pod) bool {
		return !slices.ContainsFunc(member.Affinity, func(t term) bool { return !t.picks(candidate) })
	}
	satisfied, first := true, counts(member)
	for _, t := range member.Affinity {
		if n.Labels[t.Key] == "" {
			return false
		}
		satisfied = satisfied && slices.ContainsFunc(present, func(other seated) bool { return counts(other.pod) && together(t.Key, n, other.node) })
		first = first && !slices.ContainsFunc(present, func(other seated) bool { return counts(other.pod) && other.node.Labels[t.Key] != "" })
	}
	return satisfied || first
}

// spreadsEvenly applies topology spread with the default policies: the member's selector limits the nodes that count, and taints do not.
func (p *problem) spreadsEvenly(present []seated, member *pod, n *node) bool {
	hasKeys := func(n *node) bool {
		return !slices.ContainsFunc(member.Spread, func(s spread) bool { return n.Labels[s.Key] == "" })
	}
	for _, s := range member.Spread {
		byDomain := map[string]int{}
		for i := range p.Nodes {
			if counted := &p.Nodes[i]; hasKeys(counted) && selects(member, counted) {
				byDomain[counted.Labels[s.Key]] += usedBy(present, podSlots, func(other seated) bool { return other.node == counted && s.picks(other.pod) })
			}
		}
		least, here := math.MaxInt, byDomain[n.Labels[s.Key]]
		for _, pods := range byDomain {
			least = min(least, pods)
		}
		if len(byDomain) < s.MinDomains {
			least = 0
		}
		if s.picks(member) {
			here++
		}
		if here-least > s.MaxSkew {
			return false
		}
	}
	return hasKeys(n)
}

func (p *problem) withinNetwork(present []seated, member *pod, n *node) bool {
	// joins reports whether the node is in the domain of every member that has the same label.
	joins := func(key, label string) bool {
		return key == "" || n.Labels[key] != "" && !slices.ContainsFunc(present, func(other seated) bool {
			return other.member && other.pod.Labels[label] == member.Labels[label] && !together(key, n, other.node)
		})
	}
	return joins(p.Within, gangKey) && (p.Subgroups == nil || member.Labels[partKey] == "" || joins(p.Subgroups.Within, partKey))
}
