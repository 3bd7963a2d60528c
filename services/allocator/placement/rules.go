package placement

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
)

// check is a rule as it applies to one batch.
type check struct {
	// room is how many members, up to a limit, the rule lets onto a node.
	room     func(n *node, limit int) int
	obstacle events.Obstacle
}

// groupLimit is a counting bound that a rule puts on several batches together.
type groupLimit struct {
	batches   []*batch
	partition *partition
	// most is how many of their members can be placed if each domain has so much space.
	most func(space []int) int
}

// labelled keeps a batch to the nodes that are in some domain.
func labelled(p *partition, obstacle events.Obstacle) check {
	return check{obstacle: obstacle, room: func(n *node, limit int) int {
		if p.of[n.slot] == none {
			return 0
		}
		return limit
	}}
}

// repulsion keeps a batch out of the domains where a tally has pods. If the batch counts in it, a domain takes one member.
func repulsion(t *tally, counts bool, obstacle events.Obstacle) check {
	return check{obstacle: obstacle, room: func(n *node, limit int) int {
		switch domain := t.of[n.slot]; {
		case domain == none:
			return limit
		case t.pods[domain] > 0:
			return 0
		case counts:
			return 1
		}
		return limit
	}}
}

func onePerDomain(space []int) (most int) {
	for _, members := range space {
		most += min(members, 1)
	}
	return most
}

// attraction keeps batches in the domains where each of its tallies has pods.
type attraction struct {
	tallies []*tally
	// followers are the batches that it binds.
	followers []*batch
}

// unanchored holds while there are no such pods anywhere. A pod that would itself count may then go to any domain.
func (r *attraction) unanchored() bool {
	return !slices.ContainsFunc(r.tallies, func(t *tally) bool { return t.total > 0 })
}

func (r *attraction) check(counts bool, obstacle events.Obstacle) check {
	return check{obstacle: obstacle, room: func(n *node, limit int) int {
		for _, t := range r.tallies {
			if t.at(n) == 0 && (!counts || !r.unanchored()) {
				return 0
			}
		}
		return limit
	}}
}

// gather makes the first of the followers to be placed choose the domain for all. They must be the only batches that count.
func (a *attempt) gather(r *attraction) {
	for _, b := range r.followers {
		b.gathering = r
	}
	if !r.unanchored() {
		return
	}
	for _, t := range r.tallies {
		a.limits = append(a.limits, groupLimit{r.followers, t.partition, func(space []int) int { return slices.Max(append(space, 0)) }})
	}
}

// skew is one topology spread constraint.
type skew struct {
	*tally
	maxSkew int
	// counted says, by slot, which nodes take part, and open says which domains have such a node.
	counted, open []bool
	// domainsWith counts the open domains by how many pods they have, so that the least is always known.
	domainsWith []int
	least       int
	// tooFewDomains makes the least count as zero.
	tooFewDomains bool
}

func (s *skew) add(n *node, count int) {
	if !s.counted[n.slot] {
		return
	}
	before := s.at(n)
	s.tally.add(n, count)
	after := before + count
	for len(s.domainsWith) <= after {
		s.domainsWith = append(s.domainsWith, 0)
	}
	s.domainsWith[before]--
	s.domainsWith[after]++
	for s.least = min(s.least, after); s.domainsWith[s.least] == 0; {
		s.least++
	}
}

func (s *skew) ceiling(least int) int {
	if s.tooFewDomains {
		return s.maxSkew
	}
	return least + s.maxSkew
}

func (s *skew) check(counts bool, obstacle events.Obstacle) check {
	return check{obstacle: obstacle, room: func(n *node, limit int) int {
		spare := s.ceiling(s.least) - s.at(n)
		if counts || spare < 0 {
			return min(limit, spare)
		}
		return limit
	}}
}

// most follows from the domain that runs out of space first: no other can get far ahead of it.
func (s *skew) most(space []int) (most int) {
	least := 1 << 30
	for domain, members := range space {
		if s.open[domain] {
			least = min(least, int(s.pods[domain])+members)
		}
	}
	for domain, members := range space {
		most += max(0, min(members, s.ceiling(least)-int(s.pods[domain])))
	}
	return most
}
