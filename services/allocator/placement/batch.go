package placement

import (
	"math"
	"slices"
	"strconv"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// batch is a set of interchangeable members. They are placed in the order in which they are listed.
type batch struct {
	// Member is the first of them.
	Member
	*shape
	index   int
	members []int // indexes into Problem.Members
	// existingTerms are the anti-affinity terms of occupants that match these members.
	existingTerms []*existingTerm
	subgroup      *subgroup

	// A monotonic check that fails keeps failing as more of the gang is placed. An orderDependent one may come to pass.
	monotonic, orderDependent []check
	// effects update the tallies when members of the batch are placed or removed.
	effects     []func(n *node, count int)
	preferences []preference
	// colocation is set if the batch must share a domain, which the first member to be placed chooses.
	colocation *affinityRule

	// pinned, if not nil, lists the only nodes on which the batch's claims can be satisfied.
	pinned []*node
	scope  scope
	// wanted is how many members the current pass aims to place.
	wanted, placed int
	// maxCompanions is the most companions that any node had room for at the last full scan. Free room
	// only shrinks during a pass, so a later scan can stop at a node that fits as many.
	maxCompanions int
}

// shape is a pod's Needs, parsed and with its resources mapped to the fleet's columns.
type shape struct {
	filter       *filter
	demand       []demand // parallel to Needs.Requests
	accelerators int64
	// size is the dominant share of one member: the largest fraction that it requests of any resource in the fleet.
	size  float64
	peers peerTerms
}

type demand struct {
	column int
	amount int64
}

func (b *batch) left() int { return len(b.members) - b.placed }

func (a *attempt) newShape(member Member) *shape {
	rules := member.Needs.Rules
	s := a.fleet.sizeUp(member.Needs.Requests)
	s.filter, s.peers = a.fleet.filterFor(filterKey(rules, a.Groups), rules, a.Groups), a.parsePeers(member.Needs.Peers)
	return s
}

// sizeUp returns a shape with only the requests filled in.
func (f *Fleet) sizeUp(requests events.Resources) *shape {
	s := &shape{demand: make([]demand, 0, len(requests))}
	for _, amount := range requests {
		column, known := f.columns[amount.Name]
		if !known {
			column = len(f.columns) // past the end of every vector
		}
		s.demand = append(s.demand, demand{column, amount.Value})
		s.size = max(s.size, float64(amount.Value)/float64(max(1, f.total.at(column))))
		if slices.Contains(f.accelerators, column) {
			s.accelerators += amount.Value
		}
	}
	return s
}

// batchKey is equal for the members of one batch.
type batchKey struct {
	role     string
	shape    cluster.Shape
	priority int32
	required bool
	subgroup *Subgroup
	// others says which terms match the member, and what kind its claims are.
	others string
}

func (a *attempt) makeBatches() {
	shapes := map[cluster.Shape]*shape{}
	for _, member := range a.Members {
		if shapes[member.Shape] == nil {
			shapes[member.Shape] = a.newShape(member)
		}
	}
	batches := map[batchKey]*batch{}
	var others []byte
	for i, member := range a.Members {
		existingTerms := a.fleet.Census.existingTermsMatching(a.Namespace, member.Labels)
		others = a.describe(others[:0], member, existingTerms)
		key := batchKey{member.Role, member.Shape, member.Priority, member.Required, member.Subgroup, string(others)}
		b := batches[key]
		if b == nil {
			b = &batch{Member: member, shape: shapes[member.Shape], index: len(a.batches), existingTerms: existingTerms, pinned: a.pinnedNodes(member)}
			batches[key] = b
			a.batches = append(a.batches, b)
		}
		b.members = append(b.members, i)
	}
}

func (a *attempt) describe(text []byte, member Member, existingTerms []*existingTerm) []byte {
	for i, t := range a.terms {
		if t.matches(a.Namespace, member.Labels) {
			text = append(strconv.AppendInt(text, int64(i), 10), ',')
		}
	}
	for _, t := range existingTerms {
		text = append(text, t.id...)
	}
	for _, claims := range member.Claims {
		text = append(append(text, ';'), claims.Kind()...)
	}
	return text
}

func (a *attempt) pinnedNodes(member Member) []*node {
	for _, claims := range member.Claims {
		key, values := claims.Pin()
		if len(values) == 0 {
			continue
		}
		p, nodes := a.fleet.partitionBy(key), []*node{}
		for _, value := range slices.Compact(slices.Sorted(slices.Values(values))) {
			if domain, exists := p.byName[value]; exists {
				nodes = append(nodes, p.domains[domain]...)
			}
		}
		return nodes
	}
	return nil
}

// start returns a key for the packing order, before which no node has enough accelerators for the shape.
func (s *shape) start() *node {
	start := &node{rank: rank{cpu: math.MinInt64}}
	if s.accelerators > 0 {
		start.rank.tier, start.rank.accelerators = partlyUsed, s.accelerators
	}
	return start
}

func (s *shape) fitInto(free vector, limit int) int {
	for _, d := range s.demand {
		have := free.at(d.column)
		if have < d.amount {
			return 0
		}
		if limit > 1 && have < d.amount*int64(limit) {
			limit = int(have / d.amount)
		}
	}
	return limit
}

func (s *shape) takeFrom(free vector, count int) {
	for _, d := range s.demand {
		free[d.column] -= int64(count) * d.amount
	}
}
