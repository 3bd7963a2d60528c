package bruteforce

import (
	"fmt"
	"math/rand/v2"
)

const budgetKey = "budget"

// contestGenerator draws one contest. It uses each family of rules with a chance of one in three or four.
type contestGenerator struct {
	*generator
	contest
}

func generateContest(seed uint64) *contest {
	g := &contestGenerator{generator: &generator{Rand: rand.New(rand.NewPCG(seed, 1))}}
	g.network = g.oneIn(3)
	for _, family := range []*bool{&g.ports, &g.affinity, &g.antiAffinity, &g.spread, &g.subgroups} {
		*family = g.oneIn(5)
	}
	g.addPreemptor()
	g.addFullNodes()
	g.addNetwork()
	g.contest.problem = g.generator.problem
	g.addTeams()
	c := &g.contest
	if c.fitsWithout(0) {
		c.MinMember = c.members() // or its spare members would be the ones to evict
	}
	return c
}

func (g *contestGenerator) addPreemptor() {
	p := &g.generator.problem
	g.roles = []string{"a", "b"}[:pick(g.generator, 1, 1, 2)]
	for _, role := range g.roles {
		member := g.member(role)
		member.Asks, member.Priority = amounts{gpu: pick(g.generator, 1, 1, 2, 2, 3, 4), podSlots: 1}, preemptorPriority
		p.Kinds = append(p.Kinds, kind{member, g.between(1, 4/len(g.roles))})
	}
	if g.subgroups {
		g.divide()
	}
	if p.MinMember = p.members(); len(p.Kinds) == 1 && !g.subgroups && g.oneIn(3) {
		p.MinMember = g.between(1, p.MinMember)
	}
}

// addFullNodes deals the pods of some gangs to nodes, each of which is about as large as its pods.
func (g *contestGenerator) addFullNodes() {
	nodes := make([]node, pick(g.generator, 2, 3, 3, 4, 4))
	for range g.between(0, 2) {
		g.Budgets = append(g.Budgets, g.between(0, 3))
	}
	for pods := g.between(4, maxRunning); len(g.Members) < pods; {
		size := min(pods-len(g.Members), pick(g.generator, 1, 1, 1, 2, 2, 3, 4))
		gang := runningGang{Priority: pick(g.generator, 0, 0, 0, 1, 1, 1, 2, 3), MinMember: g.between(1, size)}
		if g.oneIn(2) {
			gang.Budget = g.between(0, len(g.Budgets))
		}
		each := g.runningMember(gang)
		for range size {
			each.Node, each.Protected = g.IntN(len(nodes)), g.oneIn(30)
			g.Members, nodes[each.Node].Has[gpu] = append(g.Members, each), nodes[each.Node].Has[gpu]+each.Asks[gpu]
		}
		g.Gangs = append(g.Gangs, gang)
	}
	// Every node could hold a member, so shares are of all of them.
	smallest := min(g.generator.Kinds[0].Asks[gpu], g.generator.Kinds[len(g.generator.Kinds)-1].Asks[gpu])
	for i := range nodes {
		n, rack := &nodes[i], pick(g.generator, "rack-0", "rack-0", "rack-1", "rack-1", "rack-2")
		n.Name, n.Has[gpu], n.Has[podSlots] = fmt.Sprint("node-", i), max(smallest, n.Has[gpu]+pick(g.generator, 0, 0, 0, 1)), 110
		n.Labels = map[string]string{hostKey: n.Name, zoneKey: pick(g.generator, "east", "west"), rackKey: rack, blockKey: blockOf[rack]}
	}
	g.generator.Nodes = nodes
}

func (g *contestGenerator) runningMember(gang runningGang) runningMember {
	role := pick(g.generator, "stranger", "stranger", pick(g.generator, g.roles...))
	m := runningMember{Gang: len(g.Gangs)}
	m.Labels = map[string]string{roleKey: role, budgetKey: fmt.Sprint(gang.Budget)}
	m.Asks, m.Priority = amounts{gpu: pick(g.generator, 1, 1, 2, 2, 3, 4), podSlots: 1}, gang.Priority
	if g.ports {
		m.Port = pick(g.generator, 0, 80)
	}
	if g.antiAffinity && g.oneIn(3) {
		m.AntiAffinity = []term{g.term(role, pick(g.generator, hostKey, hostKey, zoneKey))}
	}
	return m
}

// addTeams gives out figures that can all be met. Unless GPUs are then scarce, there is only one team.
func (g *contestGenerator) addTeams() {
	c := &g.contest
	left := c.capacity()
	for i := range pick(g.generator, 1, 2, 2, 3, 3) {
		t, most := team{Weight: g.between(1, 3), Unreclaimable: i > 0 && g.oneIn(12)}, left/2
		least := 0
		if i == 0 {
			least, most = min(left, c.need()), min(left, 2*c.need())
		}
		if g.oneIn(3) {
			t.Guarantee = g.between(least, most)
		}
		if g.oneIn(2) {
			t.Deserved = g.between(max(least, t.Guarantee), most)
		}
		c.Teams, left = append(c.Teams, t), left-t.due()
	}
	for i := range c.Gangs {
		if len(c.Teams) > 1 && !g.oneIn(5) {
			c.Gangs[i].Team = g.between(1, len(c.Teams)-1)
		}
	}
	if g.oneIn(8) {
		c.Capability[gpu] = min(c.capacity(), max(c.Teams[0].due(), c.need(), c.use(0, 0)+g.between(0, c.need())))
	}
	demand := 0
	for _, each := range c.demands() {
		demand += each
	}
	if demand <= c.capacity() {
		c.Teams = c.Teams[:1]
		for i := range c.Gangs {
			c.Gangs[i].Team = 0
		}
	}
}
