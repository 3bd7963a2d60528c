package placement

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
)

// check is a constraint that depends on other pods, as it applies to one batch.
type check struct {
	// allows returns how many members, up to limit, the constraint lets onto a node.
	allows   func(n *node, limit int) int
	obstacle events.Obstacle
}

// groupLimit is an upper bound that a constraint puts on several batches together, such as one pod to a zone.
type groupLimit struct {
	batches   []*batch
	partition *partition
	// most returns how many of their members the constraint allows, given how many would otherwise fit in each domain.
	most func(space []int) int
}

// domainCheck rejects the nodes that are in no domain of the partition, such as those without the topology key.
func domainCheck(p *partition, obstacle events.Obstacle) check {
	return check{obstacle: obstacle, allows: func(n *node, limit int) int {
		if p.of[n.slot] == none {
			return 0
		}
		return limit
	}}
}

// conflictCheck rejects the domains in which the tally has any pod. counts says that the batch's own members
// add to the tally, in which case a domain takes only one of them.
func conflictCheck(t *tally, counts bool, obstacle events.Obstacle) check {
	return check{obstacle: obstacle, allows: func(n *node, limit int) int {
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

// affinityRule allows only the nodes whose domain has a pod in every one of the tallies.
// It serves required pod affinity and hard network topology.
type affinityRule struct {
	tallies []*tally
	// batches are those that must obey it.
	batches []*batch
}

// isEmpty reports whether no pod matches anywhere yet. As in kube-scheduler, a pod that matches its own
// affinity may then go to any domain.
func (r *affinityRule) isEmpty() bool {
	return !slices.ContainsFunc(r.tallies, func(t *tally) bool { return t.total > 0 })
}

func (r *affinityRule) check(counts bool, obstacle events.Obstacle) check {
	return check{obstacle: obstacle, allows: func(n *node, limit int) int {
		for _, t := range r.tallies {
			if t.at(n) == 0 && (!counts || !r.isEmpty()) {
				return 0
			}
		}
		return limit
	}}
}

// colocate makes the first member to be placed choose the domain for all the rule's batches. No other batch may add to its tallies.
func (a *attempt) colocate(r *affinityRule) {
	for _, b := range r.batches {
		b.colocation = r
	}
	if !r.isEmpty() {
		return
	}
	for _, t := range r.tallies {
		a.limits = append(a.limits, groupLimit{r.batches, t.partition, func(space []int) int { return slices.Max(append(space, 0)) }})
	}
}

// skew is one topology spread constraint.
type skew struct {
	*tally
	maxSkew int
	// counted says, by slot, which nodes the constraint counts. eligible says which domains have such a node.
	counted, eligible []bool
	// domainsWith[n] is the number of eligible domains that have n pods. It keeps least, the global minimum, cheap to update.
	domainsWith []int
	least       int
	// tooFewDomains is set if there are fewer eligible domains than minDomains. The global minimum then counts as zero.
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
	return check{obstacle: obstacle, allows: func(n *node, limit int) int {
		headroom := s.ceiling(s.least) - s.at(n)
		if counts || headroom < 0 {
			return min(limit, headroom)
		}
		return limit
	}}
}

// most returns how many members the constraint allows. No domain can get more than maxSkew ahead of the one that fills up first.
func (s *skew) most(space []int) (most int) {
	least := 1 << 30
	for domain, members := range space {
		if s.eligible[domain] {
			least = min(least, int(s.pods[domain])+members)
		}
	}
	for domain, members := range space {
		most += max(0, min(members, s.ceiling(least)-int(s.pods[domain])))
	}
	return most
}
