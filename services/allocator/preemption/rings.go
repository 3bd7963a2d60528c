package preemption

import (
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/restraints"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
)

// From its second setback on, a gang pauses before it evicts again. The count starts anew after a day without one.
var setbackBackoff = core.Backoff{First: time.Minute, Most: 12 * time.Hour}

// rings breaks rings of evictions. Each eviction has its grounds, but whole gangs overshoot
// shares, so that a preemption can open a queue to a reclaim which restores what was before.
type rings struct {
	state      *cluster.State
	restraints *restraints.Book
	// halted are the gangs that await a change from outside, and changed is set if there has been one since the last cycle.
	halted  cluster.Set[*cluster.Gang]
	changed bool
	denied  time.Time
}

func (r *rings) observe(changes *cluster.Changes) {
	// This comes first, so that what a new core is told of the cluster does not count as a change.
	r.changed = r.changed || (len(r.halted) > 0 && (changes.Turnover || changes.NodeFacts || changes.QueuePolicy))
	for gang := range changes.Restrained {
		if gang.Restraint != nil && gang.Restraint.Setbacks >= 2 && !gang.Restraint.Changed {
			r.halted.Add(gang)
		}
	}
}

// Refresh begins a cycle. It records a change from outside for the gangs that awaited one.
func (e *Evictions) Refresh() {
	if !e.rings.changed {
		return
	}
	for gang := range e.rings.halted {
		if restraint := e.restraints.Of(gang); restraint.Setbacks >= 2 {
			restraint.Changed = true
			e.restraints.Set(gang, restraint)
		}
	}
	e.rings.halted, e.rings.changed = nil, false
}

// setBack notes that a gang has lost pods, or the room that it freed. That counts only once it has evicted others.
func (r *rings) setBack(gang *cluster.Gang) {
	restraint := r.restraints.Of(gang)
	if !restraint.Preempted {
		return
	}
	if r.state.Now.Sub(restraint.SetBackAt) > 2*setbackBackoff.Most {
		restraint.Setbacks = 0
	}
	restraint.Setbacks, restraint.SetBackAt, restraint.Changed = restraint.Setbacks+1, r.state.Now, false
	if restraint.Setbacks >= 2 {
		r.halted.Add(gang)
	}
	r.restraints.Set(gang, restraint)
}

func (r *rings) noteEviction(gang *cluster.Gang, victims []events.Victim) {
	for _, victim := range victims {
		if victim.Grounds != events.Released && victim.Grounds != events.Relocated {
			r.setBack(r.state.Gangs[victim.Group.Key()])
		}
	}
	if restraint := r.restraints.Of(gang); !restraint.Preempted {
		restraint.Preempted = true
		r.restraints.Set(gang, restraint)
	}
}

// trusts reports whether a gang may evict. After two setbacks that takes a change from outside, so evictions stop when those do.
func (r *rings) trusts(gang *cluster.Gang) bool {
	restraint := r.restraints.Of(gang)
	if restraint.Setbacks < 2 {
		return true
	}
	if until := restraint.SetBackAt.Add(setbackBackoff.After(restraint.Setbacks - 1)); r.state.Now.Before(until) {
		r.denied = core.Earlier(r.denied, until)
		return false
	}
	return restraint.Changed
}

// Denied returns the first time at which a gang that has been told to pause since the last call may evict again, or zero.
func (e *Evictions) Denied() (at time.Time) {
	at, e.rings.denied = e.rings.denied, time.Time{}
	return at
}
