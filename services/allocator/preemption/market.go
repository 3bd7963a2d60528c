package preemption

import (
	"container/heap"
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/services/allocator/victims"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
)

// market is a heap of what it costs, on each node, to make room for one more pod of a shape.
type market struct {
	probe  *placement.Probe
	repels func(*cluster.Pod) bool
	bids   core.Heap[bid]
}

type bid struct {
	node string
	victims.Offer
}

func (b bid) Before(other bid) bool {
	if order := b.Compare(other.Cost); order != 0 {
		return order < 0
	}
	return b.node < other.node
}

// freeRoom takes the cheapest offers until so many more pods of a shape fit.
func (s *search) freeRoom(stuck *events.Template, missing int) {
	m := s.marketOf(stuck, missing)
	for missing > 0 && len(m.bids) > 0 {
		// Other evictions may have changed the price.
		node := m.bids[0].node
		now, possible := s.bid(m, node, missing)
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
		before := m.probe.Room(node)
		units := s.take(now.Offer)
		if units != nil {
			missing -= max(1, m.probe.Room(node)-before+m.gainedElsewhere(node, units))
		}
	}
}

// gainedElsewhere counts the room that units which have been removed made on their other nodes.
func (m *market) gainedElsewhere(except string, units []*victims.Unit) (gained int) {
	freed := map[string]events.Resources{}
	for _, unit := range units {
		for _, pod := range unit.Pods {
			if pod.Node != except {
				freed[pod.Node] = freed[pod.Node].Plus(pod.Needs.Requests, 1)
			}
		}
	}
	for node, amounts := range freed {
		gained += m.probe.Room(node) - m.probe.RoomBeside(node, amounts)
	}
	return gained
}

func (s *search) marketOf(stuck *events.Template, missing int) *market {
	if m := s.markets[stuck]; m != nil {
		return m
	}
	m := &market{probe: s.snapshot.Nodes().NewProbe(&stuck.Needs, s.problem.Groups)}
	if s.concerns != nil {
		repels := s.snapshot.Nodes().Repeller(s.problem.Namespace, stuck)
		m.repels = func(pod *cluster.Pod) bool { return repels(pod.Namespace, &pod.Template) }
	}
	for node := range m.probe.Suitable() {
		if b, possible := s.bid(m, node, missing); possible {
			m.bids = append(m.bids, b)
		}
	}
	heap.Init(&m.bids)
	s.markets[stuck] = m
	return m
}

func (s *search) bid(m *market, node string, missing int) (bid, bool) {
	pods, room := s.snapshot.PodsOn(node), m.probe.Room(node)
	if m.repels != nil && slices.ContainsFunc(pods, func(pod *cluster.Pod) bool { return s.picker.Runs(pod) && m.repels(pod) }) {
		room = 0 // what it has is of no use yet
	}
	var buffer [4]events.Amount
	offer, possible := s.picker.Cover(pods, m.probe.Shortfall(buffer[:0], node, room+1), m.repels)
	offer.Spread(m.probe.Requests(), missing)
	return bid{node, offer}, possible && len(offer.Options) > 0
}
