package allocator

import (
	"math"
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

func (r *round) fairShares() *quota.Shares {
	if r.shares == nil {
		r.shares = quota.NewShares(r.state)
	}
	return r.shares
}

// couldEvict reports whether a gang is worth a plan: something runs below it in its queue, or its queue is within its share.
func (r *round) couldEvict(p *place) bool {
	res := r.reservations.of[p.Gang]
	return p.Gang.Admitted() && (res == nil || !res.Preempting) && r.hasGrounds(p, p.Note.lack.least) &&
		r.evictions.allows(r.waiting, &p.Note.evictions) && r.evictions.trusts(r.waiting, p.Gang) && !r.state.NeverPreempts(p.Gang)
}

// hasGrounds reports whether a gang that takes so much could preempt or reclaim from anyone.
func (r *round) hasGrounds(p *place, least events.Resources) bool {
	queue := r.state.Queues[p.Queue]
	if r.lowestIn(queue) < p.Priority {
		return true
	}
	if r.contended == nil {
		r.contended = new(quota.Contended(r.state, r.state.Queues[events.RootQueue]))
	}
	// Whoever it would reclaim from, its lowest branch must be within its share of what is contended.
	asked := make(events.Resources, 0, len(*r.contended))
	for _, a := range least {
		if r.contended.Get(a.Name) > 0 {
			asked = append(asked, a)
		}
	}
	for b := range quota.Branches(queue, nil) {
		return len(r.fairShares().Excess(r.ledger, b, asked)) == 0
	}
	return false
}

// lowestIn returns the lowest priority that takes room in a queue.
func (r *round) lowestIn(queue *cluster.Queue) int32 {
	lowest, known := r.lowestRunning[queue]
	if known {
		return lowest
	}
	lowest = math.MaxInt32
	for gang := range queue.Gangs {
		if gang.Tally[cluster.Bound] > 0 {
			lowest = min(lowest, r.state.Priority(gang))
		}
	}
	if r.lowestRunning == nil {
		r.lowestRunning = map[*cluster.Queue]int32{}
	}
	r.lowestRunning[queue] = lowest
	return lowest
}

// contested returns, of some amounts, those that decide a reclaim: the resources that the gang lacks, and those that the cluster does.
func (t *turn) contested(amounts events.Resources) events.Resources {
	contended, failure := quota.Contended(t.state, t.state.Queues[events.RootQueue]), t.failed.Failure
	some := slices.DeleteFunc(slices.Clone(amounts), func(a events.Amount) bool {
		lacks := func(o events.Obstacle) bool { return o.Constraint == events.Occupied && o.Name == string(a.Name) }
		return contended.Get(a.Name) == 0 && !slices.ContainsFunc(failure.Obstacles, lacks) && (failure.OverQuota == nil || failure.OverQuota.Name != a.Name)
	})
	if len(some) == 0 {
		return amounts
	}
	return some
}

// claimsShare lifts, for this turn, the reservations of starving gangs that the gang
// could reclaim from once they ran. It reports whether there are any.
func (t *turn) claimsShare() bool {
	if !t.settings.Evict || len(t.reservations.of) == 0 || t.state.NeverPreempts(t.gang) {
		return false
	}
	note, mine := &t.place.Note, t.state.Queues[t.place.Queue]
	candidates := slices.Clone(t.reservations.seated)
	for _, c := range t.failed.ceilings {
		candidates = append(candidates, t.reservations.byQueue[c.Queue]...)
	}
	for _, res := range candidates {
		theirs := t.state.Queues[res.Queue]
		if res.Preempting || theirs == mine || !t.binds(res, t.place) {
			continue
		}
		fork := quota.Fork(mine, theirs)
		if t.fairShares().Admits(t.ledger, mine, fork, t.contested(t.failed.Failure.Least)) && !t.fairShares().Admits(t.ledger, theirs, fork, t.contested(res.Amounts)) {
			note.entitled = append(note.entitled, res)
		}
	}
	return len(note.entitled) > 0
}
