package cluster

import (
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
)

// peakMemory is how long after the last loss of a node the cluster is expected to get its size back.
const peakMemory = 7 * 24 * time.Hour

// Peak returns the most that the nodes have lately had of each resource.
func (s *State) Peak() events.Resources {
	if s.peak == nil {
		return s.Capacity
	}
	return s.peak.Capacity
}

// settlePeak is given the Capacity before the message.
func (s *State) settlePeak(before events.Resources) {
	if s.peak != nil && s.Now.Sub(s.peak.Shrunk) > peakMemory {
		s.peak, s.changes.QueuePolicy = nil, true // a guarantee may cease to count
	}
	if !s.changes.NodeFacts {
		return
	}
	if !s.Capacity.Covers(before) {
		s.peak = &events.Peak{Capacity: larger(s.Peak(), before), Shrunk: s.Now}
	}
	if s.peak != nil {
		s.peak = &events.Peak{Capacity: larger(s.peak.Capacity, s.Capacity), Shrunk: s.peak.Shrunk}
		if s.Capacity.Covers(s.peak.Capacity) {
			s.peak = nil
		}
	}
}

func larger(a, b events.Resources) events.Resources {
	return a.Plus(slices.DeleteFunc(b.Plus(a, -1), func(more events.Amount) bool { return more.Value < 0 }), 1)
}
