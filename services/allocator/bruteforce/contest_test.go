package bruteforce

import (
	"cmp"
	"encoding/json"
	"math/bits"
	"slices"
)

// A contest is a problem whose nodes are full of gangs that might be evicted. Queues compete for GPUs alone.
// The rules here are those of docs/sharing.md, and share nothing with the product.
type contest struct {
	problem
	// Teams are queues under the root. The first is the preemptor's, and has the problem's Capability.
	Teams []team
	Gangs []runningGang
	// Members are the pods of those gangs.
	Members []runningMember
	// Budgets say how many evictions each PodDisruptionBudget allows.
	Budgets []int `json:",omitempty"`
}

const (
	preemptorPriority = 2
	maxRunning        = 9
)

type team struct {
	Weight              int
	Guarantee, Deserved int  `json:",omitempty"`
	Unreclaimable       bool `json:",omitempty"`
}

func (t team) due() int { return max(t.Guarantee, t.Deserved) }

type runningGang struct {
	Team, Priority, MinMember int
	// Budget counts from 1, and is 0 for none.
	Budget int `json:",omitempty"`
}

type runningMember struct {
	runningPod
	Gang      int
	Protected bool `json:",omitempty"`
}

// podSet has a bit for each of the Members.
type podSet uint

func (s podSet) has(i int) bool { return s&(1<<i) != 0 }
func (s podSet) len() int       { return bits.OnesCount(uint(s)) }

func (c *contest) String() string {
	text, err := json.Marshal(c)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func (c *contest) where(is func(runningMember, runningGang) bool) (set podSet) {
	for i, m := range c.Members {
		if is(m, c.Gangs[m.Gang]) {
			set |= 1 << i
		}
	}
	return set
}

func (c *contest) ofGang(gang int) podSet {
	return c.where(func(m runningMember, _ runningGang) bool { return m.Gang == gang })
}

// use is a team's GPUs without some pods.
func (c *contest) use(team int, gone podSet) (gpus int) {
	for i, m := range c.Members {
		if !gone.has(i) && c.Gangs[m.Gang].Team == team {
			gpus += m.Asks[gpu]
		}
	}
	return gpus
}

func (c *contest) capacity() (gpus int) {
	for _, n := range c.Nodes {
		gpus += n.Has[gpu]
	}
	return gpus
}

// need is the GPUs of the preemptor's minimum. One with spare members has a single kind of pod.
func (c *contest) need() int { return c.asked() * c.MinMember / c.members() }

func (c *contest) asked() (gpus int) {
	for _, k := range c.Kinds {
		gpus += k.Count * k.Asks[gpu]
	}
	return gpus
}

// demands are what each team would use if it could.
func (c *contest) demands() (demands []int) {
	for team := range c.Teams {
		demands = append(demands, c.use(team, 0))
	}
	demands[0] = min(demands[0]+c.asked(), cmp.Or(c.Capability[gpu], c.capacity()))
	return demands
}

// shares give each team its due, and then raise all by weight until the GPUs are used up.
func (c *contest) shares() (shares []int) {
	demands := c.demands()
	at := func(team int, level float64) float64 {
		return min(float64(demands[team]), max(float64(c.Teams[team].due()), level*float64(c.Teams[team].Weight)))
	}
	low, high := 0.0, float64(c.capacity())
	for range 40 {
		level, sum := (low+high)/2, 0.0
		for team := range c.Teams {
			sum += at(team, level)
		}
		if sum > float64(c.capacity()) {
			high = level
		} else {
			low = level
		}
	}
	for team := range c.Teams {
		shares = append(shares, int(at(team, low)+1e-6))
	}
	return shares
}

// mayEvict reports whether a gang may lose some pods next, after those that are gone.
func (c *contest) mayEvict(gang int, pods, gone podSet, shares []int) bool {
	g := c.Gangs[gang]
	covered := c.where(func(_ runningMember, other runningGang) bool { return other.Budget == g.Budget })
	protected := c.where(func(m runningMember, _ runningGang) bool { return m.Protected })
	if pods&protected != 0 || (g.Budget > 0 && ((gone|pods)&covered).len() > c.Budgets[g.Budget-1]) {
		return false
	}
	if g.Team == 0 {
		return g.Priority < preemptorPriority
	}
	own, theirs := c.Teams[0], c.Teams[g.Team]
	wants, before, after := c.use(0, gone)+c.need(), c.use(g.Team, gone), c.use(g.Team, gone|pods)
	switch {
	case theirs.Unreclaimable:
		return false
	case wants <= own.Guarantee:
		return before > theirs.Guarantee
	case wants <= own.Deserved:
		return before > theirs.due() && after >= theirs.Guarantee
	}
	return wants <= shares[0] && before > shares[g.Team] && after >= theirs.Guarantee
}

// legalSets are all that can be evicted in some order, one spare member or the rest of one gang at a time.
func (c *contest) legalSets() []podSet {
	sets, seen, shares := []podSet{0}, make([]bool, 1<<len(c.Members)), c.shares()
	for next := 0; next < len(sets); next++ {
		gone := sets[next]
		try := func(gang int, pods podSet) {
			if !seen[gone|pods] && c.mayEvict(gang, pods, gone, shares) {
				seen[gone|pods], sets = true, append(sets, gone|pods)
			}
		}
		for i, m := range c.Members {
			if left := c.ofGang(m.Gang) &^ gone; left.has(i) {
				if try(m.Gang, left); left.len() > c.Gangs[m.Gang].MinMember {
					try(m.Gang, 1<<i)
				}
			}
		}
	}
	return sets
}

// without returns the problem that is left once some pods have gone, or nil if the GPUs or the quota plainly fall short.
func (c *contest) without(gone podSet) *problem {
	p, free := c.problem, c.capacity()
	p.Running = slices.Clone(p.Running)
	for i, m := range c.Members {
		if !gone.has(i) {
			p.Running, free = append(p.Running, m.runningPod), free-m.Asks[gpu]
		}
	}
	if limit := p.Capability[gpu]; limit > 0 {
		p.Capability[gpu] = limit - c.use(0, gone)
		free = min(free, p.Capability[gpu])
	}
	if free < c.need() {
		return nil
	}
	return &p
}

func (c *contest) fitsWithout(gone podSet) bool {
	p := c.without(gone)
	return p != nil && p.fits()
}

// cost grades each victim, the gravest first: by how little its queue is over, then by priority, then by whether its gang goes whole.
// The last entry, below any grade, counts the gangs.
func (c *contest) cost(gone podSet, shares []int) (grades []int) {
	var gangs podSet
	for i, m := range c.Members {
		if !gone.has(i) {
			continue
		}
		g, grade := c.Gangs[m.Gang], 100
		if use := c.use(g.Team, 0); g.Team != 0 && use <= c.Teams[g.Team].due() {
			grade = 300
		} else if g.Team != 0 && use <= shares[g.Team] {
			grade = 200
		}
		if grade += 2 * g.Priority; c.ofGang(m.Gang)&^gone == 0 {
			grade++
		}
		grades, gangs = append(grades, grade), gangs|1<<m.Gang
	}
	slices.SortFunc(grades, func(a, b int) int { return b - a })
	return append(grades, gangs.len())
}

// cheapest returns the legal set of the least cost that lets the gang in.
func (c *contest) cheapest(legal []podSet) (best podSet, exists bool) {
	shares, costs := c.shares(), map[podSet][]int{}
	sets := slices.DeleteFunc(slices.Clone(legal), func(gone podSet) bool { return c.without(gone) == nil })
	for _, gone := range sets {
		costs[gone] = c.cost(gone, shares)
	}
	slices.SortStableFunc(sets, func(a, b podSet) int { return slices.Compare(costs[a], costs[b]) })
	if at := slices.IndexFunc(sets, c.fitsWithout); at >= 0 {
		return sets[at], true
	}
	return 0, false
}
