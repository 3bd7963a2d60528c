package allocator

import (
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

const (
	// From its second setback on, a gang pauses before it evicts again: twice as long each time.
	firstSetbackPause = time.Minute
	// setbackMemory is the longest pause. Twice as long without a setback, and they are forgotten.
	setbackMemory = 12 * time.Hour
)

// rings breaks rings of evictions. Each eviction has its grounds, but whole gangs overshoot
// shares, so that a preemption can open a queue to a reclaim which restores what was before.
type rings struct {
	// era counts the changes that come from outside: gangs that arrive and end, nodes, queues.
	era    int
	takers map[*cluster.Gang]*taker
}

// taker is a gang that has evicted. A setback is an eviction that it has suffered since, or room that it freed and lost.
type taker struct {
	setbacks, era int
	last          time.Time
}

func (r *rings) noteTurnover(changes *cluster.Changes) {
	if changes.Turnover || changes.NodeFacts || changes.QueuePolicy {
		r.era++
	}
	for gang := range changes.Retold {
		if gang.Group == nil {
			delete(r.takers, gang)
		}
	}
}

func (r *rings) setBack(gang *cluster.Gang, now time.Time) {
	t := r.takers[gang]
	if t == nil {
		return
	}
	if now.Sub(t.last) > 2*setbackMemory {
		t.setbacks = 0
	}
	t.setbacks, t.era, t.last = t.setbacks+1, r.era, now
}

func (r *rings) noteEviction(state *cluster.State, gang *cluster.Gang, victims []events.Victim) {
	for _, victim := range victims {
		if victim.Grounds != events.Released {
			r.setBack(state.Gangs[victim.Group.Key()], state.Now)
		}
	}
	if r.takers[gang] == nil {
		r.takers[gang] = &taker{}
	}
}

// trusts reports whether a gang may evict. After two setbacks that takes a change from outside, so evictions stop when those do.
func (r *rings) trusts(w *waitingRoom, gang *cluster.Gang) bool {
	t := r.takers[gang]
	if t == nil || t.setbacks < 2 {
		return true
	}
	until := t.last.Add(min(firstSetbackPause<<min(t.setbacks-2, 16), setbackMemory))
	if t.era != r.era && w.state.Now.Before(until) {
		w.review.By(until)
	}
	return t.era != r.era && !w.state.Now.Before(until)
}
