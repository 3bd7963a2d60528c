package preemption

import (
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
)

// From its second setback on, a gang pauses before it evicts again. Twice the longest pause without a setback, and they are forgotten.
var setbackBackoff = core.Backoff{First: time.Minute, Most: 12 * time.Hour}

// rings breaks rings of evictions. Each eviction has its grounds, but whole gangs overshoot
// shares, so that a preemption can open a queue to a reclaim which restores what was before.
type rings struct {
	// era counts the changes that come from outside: gangs that arrive and end, nodes, queues.
	era        int
	preemptors map[*cluster.Gang]*preemptor
	denied     time.Time
}

// preemptor is a gang that has evicted. A setback is an eviction that it has suffered since, or room that it freed and lost.
type preemptor struct {
	setbacks, era int
	last          time.Time
}

func (r *rings) observe(changes *cluster.Changes) {
	if changes.Turnover || changes.NodeFacts || changes.QueuePolicy {
		r.era++
	}
	for gang := range changes.Retold {
		if gang.Group == nil {
			delete(r.preemptors, gang)
		}
	}
}

func (r *rings) setBack(gang *cluster.Gang, now time.Time) {
	p := r.preemptors[gang]
	if p == nil {
		return
	}
	if now.Sub(p.last) > 2*setbackBackoff.Most {
		p.setbacks = 0
	}
	p.setbacks, p.era, p.last = p.setbacks+1, r.era, now
}

func (r *rings) noteEviction(state *cluster.State, gang *cluster.Gang, victims []events.Victim) {
	for _, victim := range victims {
		if victim.Grounds != events.Released {
			r.setBack(state.Gangs[victim.Group.Key()], state.Now)
		}
	}
	if r.preemptors[gang] == nil {
		r.preemptors[gang] = &preemptor{}
	}
}

// trusts reports whether a gang may evict. After two setbacks that takes a change from outside, so evictions stop when those do.
func (e *Evictions) trusts(gang *cluster.Gang) bool {
	p := e.rings.preemptors[gang]
	if p == nil || p.setbacks < 2 {
		return true
	}
	until := p.last.Add(setbackBackoff.After(p.setbacks - 1))
	if p.era != e.rings.era && e.state.Now.Before(until) {
		e.rings.denied = core.Earlier(e.rings.denied, until)
	}
	return p.era != e.rings.era && !e.state.Now.Before(until)
}

// Denied returns the first time at which a gang that has been told to pause since the last call may evict again, or zero.
func (e *Evictions) Denied() (at time.Time) {
	at, e.rings.denied = e.rings.denied, time.Time{}
	return at
}
