package preemption

import (
	"math"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/budget"
	"github.com/muster-scheduler/muster/services/allocator/victims"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
	"github.com/muster-scheduler/muster/shared/waitqueue"
)

// WorthAPlan reports whether an unschedulable gang that takes so much, and has no victims yet, may look for some now.
func (e *Evictions) WorthAPlan(gang *waitqueue.Ticket, least events.Resources) bool {
	return gang.Gang.Admitted() && !e.reservations.Of(gang.Gang).IsPreemptor() && e.hasGrounds(gang, least) &&
		e.budget.Allows(budget.Preempt, gang.Gang) && e.rings.trusts(gang.Gang) && !e.state.NeverPreempts(gang.Gang)
}

// hasGrounds reports whether a broken gang may be released, something runs below a gang in its queue, or its queue stays within its share or guarantee if it takes so much.
func (e *Evictions) hasGrounds(gang *waitqueue.Ticket, least events.Resources) bool {
	queue := e.state.Queues[gang.Queue]
	if len(e.releasable) > 1 || (len(e.releasable) == 1 && !e.releasable.Has(gang.Gang)) || e.lowestIn(queue) < gang.Priority {
		return true
	}
	// Whoever it would reclaim from, its lowest branch must be within its share of what is contended.
	pool := e.snapshot.Pool(gang.Gang)
	asked := make(events.Resources, 0, len(pool.Contended()))
	for _, a := range least {
		if pool.Contended().Get(a.Name) > 0 {
			asked = append(asked, a)
		}
	}
	for b := range quota.Branches(queue, nil) {
		if len(pool.Shares.Excess(b, asked)) == 0 {
			return true
		}
		break
	}
	owing, _ := e.guarantees().Owing(queue, asked, least)
	return owing != nil
}

func (e *Evictions) guarantees() victims.Guarantees {
	limits := e.snapshot.Limits()
	return victims.Guarantees{State: e.state, Ledger: e.snapshot.Ledger(), Of: limits.Guarantee, Wider: limits.Wider}
}

// lowestIn returns the lowest priority that takes room in a queue.
func (e *Evictions) lowestIn(queue *cluster.Queue) int32 {
	lowest, known := e.lowest[queue]
	if known {
		return lowest
	}
	lowest = math.MaxInt32
	for _, gangs := range []cluster.Set[*cluster.Gang]{queue.Gangs, queue.Orphans} {
		for gang := range gangs {
			if gang.Tally[cluster.Bound] > 0 {
				lowest = min(lowest, e.state.Priority(gang))
			}
		}
	}
	e.lowest[queue] = lowest
	return lowest
}
