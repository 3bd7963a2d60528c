package placement

import (
	"math"
	"slices"
	"strconv"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// batch is a number of members that can stand in for each other. They are placed in order.
type batch struct {
	// Member is the first of them.
	Member
	*shape
	index   int
	members []int // in the problem
	wards   []*ward
	part    *subgroup

	// firm rules only get stricter as the gang is placed. Other members can satisfy a loose one.
	firm, loose []check
	// effects keep the rules' counts up to date.
	effects     []func(n *node, count int)
	preferences []preference
	// gathering is set if the first of the batch to be placed picks a domain for the rest.
	gathering *attraction

	// pinned, if not nil, lists the only nodes that its claims can reach.
	pinned []*node
	scope  scope
	// wanted is how many members the present pass means to place.
	wanted, placed int
	// company is the most that any node had room for beside a member; room only shrinks, so no later look need find more.
	company int
}

// shape is a pod's Needs in the fleet's terms.
type shape struct {
	filter       *filter
	demand       []demand // parallel to Needs.Requests
	accelerators int64
	// size is the largest share of the fleet's total that one member takes of any resource.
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

// sizeUp returns a shape that has only its requests.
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

// likeness is equal for the members of one batch.
type likeness struct {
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
	batches := map[likeness]*batch{}
	var others []byte
	for i, member := range a.Members {
		wards := a.fleet.Census.wardsAgainst(a.Namespace, member.Labels)
		others = a.describe(others[:0], member, wards)
		like := likeness{member.Role, member.Shape, member.Priority, member.Required, member.Subgroup, string(others)}
		b := batches[like]
		if b == nil {
			b = &batch{Member: member, shape: shapes[member.Shape], index: len(a.batches), wards: wards, pinned: a.pinnedNodes(member)}
			batches[like] = b
			a.batches = append(a.batches, b)
		}
		b.members = append(b.members, i)
	}
}

func (a *attempt) describe(text []byte, member Member, wards []*ward) []byte {
	for i, t := range a.terms {
		if t.matches(a.Namespace, member.Labels) {
			text = append(strconv.AppendInt(text, int64(i), 10), ',')
		}
	}
	for _, w := range wards {
		text = append(text, w.id...)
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

// start is the first place in packing order where a node could have room.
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
