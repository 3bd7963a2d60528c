package bruteforce

import (
	"fmt"
	"maps"
	"math/rand/v2"
)

// generator draws one problem. A third of all problems are about packing alone.
// The rest use each family of rules with a chance of one in three, so most combine several.
type generator struct {
	*rand.Rand
	problem
	roles []string

	selectors, ports, affinity, antiAffinity, spread, network, subgroups bool
}

func generate(seed uint64) *problem {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	if !g.oneIn(3) {
		for _, family := range []*bool{&g.selectors, &g.ports, &g.affinity, &g.antiAffinity, &g.spread, &g.network, &g.subgroups} {
			*family = g.oneIn(3)
		}
	}
	g.roles = []string{"a", "b", "c", "d"}[:pick(g, 1, 2, 2, 3, 3, 4, 4)]
	g.addMembers()
	g.addMinimum()
	g.addNodes()
	g.addRunningPods()
	g.addNetwork()
	if g.oneIn(4) {
		g.addZoneLimits()
	}
	return &g.problem
}

func (g *generator) addZoneLimits() {
	g.ZoneLimits = map[string]amounts{}
	for _, n := range g.Nodes {
		var limit amounts
		resource := g.IntN(len(limit))
		limit[resource] = g.demand()[resource] * g.between(30, 100) / 100
		if zone := n.Labels[zoneKey]; zone != "" {
			g.ZoneLimits[zone] = limit
		}
	}
}

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// between includes both ends.
func (g *generator) between(low, high int) int { return low + g.IntN(high-low+1) }

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) addMembers() {
	counts := make([]int, len(g.roles))
	for i := range g.between(max(2, len(g.roles)), maxPods) {
		if i >= len(g.roles) {
			i = g.IntN(len(g.roles))
		}
		counts[i]++
	}
	for i, role := range g.roles {
		member := g.member(role)
		// Now and then a role has two shapes.
		if counts[i] > 1 && g.oneIn(6) {
			odd := kind{member, g.between(1, counts[i]-1)}
			odd.Asks, odd.Priority = g.requests(), g.IntN(3)
			g.Kinds, counts[i] = append(g.Kinds, odd), counts[i]-odd.Count
		}
		g.Kinds = append(g.Kinds, kind{member, counts[i]})
	}
	if g.subgroups {
		g.divide()
	}
}

func (g *generator) requests() amounts {
	return amounts{cpu: g.between(1, 5), memory: g.between(0, 4), gpu: pick(g, 0, 0, 0, 1, 2), podSlots: 1}
}

func (g *generator) member(role string) pod {
	member := pod{Labels: map[string]string{gangKey: gangName, roleKey: role}, Asks: g.requests(), Priority: pick(g, 0, 0, 1, 2)}
	if g.selectors {
		member.Pool, member.Tolerates = pick(g, "", "", "x", "y"), g.oneIn(2)
	}
	if g.ports {
		member.Port = pick(g, 0, 0, 80, 81)
	}
	for range pick(g, 0, 0, 1, 1, 1, 2) {
		if g.affinity {
			member.Affinity = append(member.Affinity, g.term(role, pick(g, hostKey, zoneKey, zoneKey)))
		}
	}
	for range pick(g, 0, 0, 0, 1, 1, 2) {
		if g.antiAffinity {
			member.AntiAffinity = append(member.AntiAffinity, g.term(role, pick(g, hostKey, hostKey, zoneKey)))
		}
	}
	for _, key := range []string{hostKey, zoneKey} {
		if g.spread && g.oneIn(2) {
			member.Spread = append(member.Spread, spread{g.term(role, key), pick(g, 1, 1, 2), pick(g, 0, 0, 0, 3)})
		}
	}
	return member
}

// term is about a pod's own role, any role, the whole gang, or strangers.
func (g *generator) term(ownRole, key string) term {
	other := pick(g, g.roles...)
	return pick(g,
		term{roleKey, ownRole, key}, term{roleKey, ownRole, key}, term{roleKey, other, key}, term{roleKey, other, key},
		term{gangKey, gangName, key}, term{gangKey, gangName, key}, term{roleKey, "stranger", key},
	)
}

// divide deals the members into subgroups, which may span roles. The last may be too small ever to be whole.
func (g *generator) divide() {
	size, dealt := g.between(1, 3), 0
	var kinds []kind
	for _, k := range g.Kinds {
		if g.oneIn(4) {
			kinds = append(kinds, k)
			continue
		}
		for k.Count > 0 {
			part := kind{k.pod, min(k.Count, size-dealt%size)}
			part.Labels = maps.Clone(k.Labels)
			part.Labels[partKey] = fmt.Sprint(dealt / size)
			kinds, dealt, k.Count = append(kinds, part), dealt+part.Count, k.Count-part.Count
		}
	}
	g.Kinds = kinds
	g.Subgroups = &subgroupPolicy{Size: size, Min: g.between(0, dealt/size), Within: pick(g, "", rackKey, rackKey, blockKey)}
	if size > 1 && g.oneIn(4) {
		g.Subgroups.Size-- // so that subgroups have spare members
	}
}

func (g *generator) addMinimum() {
	g.MinMember = g.members()
	if g.oneIn(2) {
		g.MinMember = g.between(g.MinMember/2, g.MinMember)
	}
	if g.oneIn(3) {
		g.MinTaskMember = map[string]int{}
		for _, k := range g.Kinds {
			g.MinTaskMember[k.Labels[roleKey]] += g.between(0, k.Count)
		}
	}
	for resource, demand := range g.demand() {
		if g.oneIn(12) {
			g.Capability[resource] = demand * g.between(80, 130) / 100
		}
	}
}

// demand is about what the minimum asks for.
func (g *generator) demand() (total amounts) {
	for resource := range total {
		for _, k := range g.Kinds {
			total[resource] += k.Count * k.Asks[resource]
		}
		total[resource] = (total[resource]*g.MinMember + g.members() - 1) / g.members()
	}
	return total
}

// addNodes sizes nodes by the demand, so that there is little to spare. Half are copies of the one before.
func (g *generator) addNodes() {
	count := pick(g, 1, 2, 2, 3, 3, 3, 4, 4, 5, 5)
	for i := range count {
		var n node
		if i > 0 && g.oneIn(2) {
			n = g.Nodes[i-1]
			n.Labels = maps.Clone(n.Labels)
		} else {
			n = g.node(count)
		}
		if i == 0 || g.oneIn(2) {
			n.Labels[zoneKey] = pick(g, "east", "east", "east", "west", "west", "west", "north", "")
		}
		n.Name = fmt.Sprint("node-", i)
		n.Labels[hostKey] = n.Name
		maps.DeleteFunc(n.Labels, func(_, value string) bool { return value == "" })
		g.Nodes = append(g.Nodes, n)
	}
}

func (g *generator) node(outOf int) node {
	rack := pick(g, "rack-0", "rack-0", "rack-0", "rack-1", "rack-1", "rack-2", "rack-2", "")
	n := node{
		Tainted: g.selectors && g.oneIn(4),
		Labels:  map[string]string{poolKey: pick(g, "x", "y"), zoneKey: pick(g, "east", "west"), rackKey: rack, blockKey: blockOf[rack]},
	}
	// Rules rule out nodes, so a gang that has any gets more room on each.
	slack := 160
	if g.selectors || g.affinity || g.network || g.subgroups {
		slack = 300
	}
	for resource, demand := range g.demand() {
		n.Has[resource] = (demand*g.between(100, slack) + 100*outOf - 1) / (100 * outOf)
		for _, k := range g.Kinds {
			if !g.oneIn(4) {
				n.Has[resource] = max(n.Has[resource], k.Asks[resource])
			}
		}
	}
	if !g.oneIn(5) {
		n.Has[podSlots] = 110
	}
	return n
}

func (g *generator) addRunningPods() {
	for range g.between(0, 3) {
		role := pick(g, "stranger", "stranger", pick(g, g.roles...))
		running := runningPod{pod{Labels: map[string]string{roleKey: role}, Asks: amounts{cpu: g.IntN(2), memory: g.IntN(2), podSlots: 1}}, g.IntN(len(g.Nodes))}
		if g.ports {
			running.Port = pick(g, 0, 80)
		}
		if g.antiAffinity && g.oneIn(3) {
			running.AntiAffinity = []term{g.term(role, pick(g, hostKey, hostKey, zoneKey))}
		}
		g.Running = append(g.Running, running)
	}
}

func (g *generator) addNetwork() {
	if g.network {
		g.Within = pick(g, rackKey, blockKey)
	}
	g.HyperNodes = (g.network || g.subgroups) && g.oneIn(2)
}
