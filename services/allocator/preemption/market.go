package preemption

import (
	"cmp"
	"container/heap"
	"iter"
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/services/allocator/victims"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
)

// market is a heap of what it costs, on each of some nodes, to make room for one more pod of a shape.
type market struct {
	*buyer
	// domain has the nodes. It is nil for all.
	domain *placement.Domain
	bids   core.Heap[bid]
}

// buyer is the member that a market makes room for.
type buyer struct {
	member *events.Template
	probe  *placement.Probe
	placement.Confinement
	// repels is nil if no pod keeps it off a node. alone is set if one like itself does.
	repels func(*cluster.Pod) bool
	alone  bool
}

type bid struct {
	node string
	victims.Offer
}

func (b bid) compare(other bid) int {
	if order := b.Compare(other.Cost); order != 0 {
		return order
	}
	return cmp.Compare(b.node, other.node)
}

func (b bid) Before(other bid) bool { return b.compare(other) < 0 }

func (s *search) newBuyer(member *events.Template) *buyer {
	nodes := s.snapshot.Nodes()
	b := &buyer{member: member, probe: nodes.NewProbe(&member.Needs, s.problem.Groups), Confinement: nodes.Confine(s.problem, member)}
	if repels := nodes.Repeller(s.problem.Namespace, member); repels != nil {
		b.repels = func(pod *cluster.Pod) bool { return repels(pod.Namespace, &pod.Template) }
		b.alone = repels(s.problem.Namespace, member)
	}
	return b
}

// nodesFor yields, in no order, the nodes of a domain on which room is of use to a buyer. The domain may be nil.
func (s *search) nodesFor(b *buyer, domain *placement.Domain) iter.Seq[string] {
	nodes := b.probe.Suitable()
	if domain != nil {
		nodes = slices.Values(domain.Nodes)
	}
	return func(yield func(string) bool) {
		for node := range nodes {
			if (domain == nil || b.probe.Suits(node)) && (b.Allows == nil || b.Allows(node)) && !slices.Contains(s.problem.Avoid, node) && !yield(node) {
				return
			}
		}
	}
}

// room is how many of the buyer's pods a node could take now.
func (s *search) room(b *buyer, node string) int {
	room := b.probe.Room(node)
	if room > 0 && b.repels != nil && slices.ContainsFunc(s.snapshot.PodsOn(node), func(pod *cluster.Pod) bool { return s.picker.Runs(pod) && b.repels(pod) }) {
		return 0
	}
	return b.atMost(room)
}

func (b *buyer) atMost(pods int) int {
	if b.alone {
		return min(pods, 1)
	}
	return pods
}

// supply is how many of the buyer's pods a domain could take now.
func (s *search) supply(b *buyer, domain *placement.Domain) (pods int) {
	for node := range s.nodesFor(b, domain) {
		pods += s.room(b, node)
		s.looks++
	}
	return pods
}

func (s *search) newMarket(b *buyer, domain *placement.Domain, missing int) *market {
	m := &market{buyer: b, domain: domain}
	for node := range s.nodesFor(b, domain) {
		if offer, possible := s.bid(b, node, missing); possible {
			m.bids = append(m.bids, offer)
		}
	}
	heap.Init(&m.bids)
	return m
}

func (s *search) bid(b *buyer, node string, missing int) (bid, bool) {
	room := s.room(b, node)
	if b.alone && room > 0 {
		return bid{}, false
	}
	var buffer [4]events.Amount
	offer, possible := s.picker.Cover(s.snapshot.PodsOn(node), b.probe.Shortfall(buffer[:0], node, room+1), b.repels)
	offer.Spread(b.probe.Requests(), missing)
	return bid{node, offer}, possible && len(offer.Options) > 0
}

// freeRoom makes room for so many more pods like a member, as far as it can.
func (s *search) freeRoom(member *events.Template, missing int) {
	m := s.markets[member]
	if m == nil {
		b := s.newBuyer(member)
		if b.Domains != nil && s.freeParties(b, missing) {
			return
		}
		m = s.newMarket(b, s.problem.Domain, missing)
		s.markets[member] = m
	}
	s.buy(m, missing)
}

// buy takes the cheapest offers until so many more pods fit.
func (s *search) buy(m *market, missing int) {
	for missing > 0 && len(m.bids) > 0 {
		// Other evictions may have changed the price.
		node := m.bids[0].node
		now, possible := s.bid(m.buyer, node, missing)
		if !possible {
			heap.Pop(&m.bids)
			continue
		}
		m.bids[0] = now
		if len(m.bids) > 1 {
			heap.Fix(&m.bids, 0)
			if m.bids[0].node != node {
				continue
			}
		}
		before := s.room(m.buyer, node)
		if units := s.take(now.Offer); units != nil {
			missing -= max(1, s.room(m.buyer, node)-before+m.gainedElsewhere(node, units))
		}
	}
}

// gainedElsewhere counts the room that units which have been removed made on the market's other nodes.
func (m *market) gainedElsewhere(except string, units []*victims.Unit) (gained int) {
	freed := map[string]events.Resources{}
	for _, unit := range units {
		for _, pod := range unit.Pods {
			if pod.Node != except && (m.domain == nil || m.domain.Has(pod.Node)) {
				freed[pod.Node] = freed[pod.Node].Plus(pod.Needs.Requests, 1)
			}
		}
	}
	for node, amounts := range freed {
		if room := m.probe.Room(node); room > 0 && (m.Allows == nil || m.Allows(node)) {
			gained += m.atMost(room) - m.atMost(m.probe.RoomBeside(node, amounts))
		}
	}
	return gained
}
