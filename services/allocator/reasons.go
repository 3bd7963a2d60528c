package allocator

import (
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/reservations"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
	"github.com/muster-scheduler/muster/shared/waitqueue"
)

// arrivalPatience is how long a gang's count of pods must stand still before it is said to lack some.
const arrivalPatience = time.Second

// passing are the causes that a gang usually has only while it arrives.
var passing = []events.Cause{events.TooFewPods, events.SchedulingGates, events.TooFewSubgroups, events.DryRunPending}

// reasons knows when a gang's reason for waiting is worth a write.
type reasons struct{ shortages map[*cluster.Gang]shortage }

// shortage is a gang's lack of pods, and when it last changed.
type shortage struct {
	have  int
	since time.Time
}

func (a *allocator) waitDecision(t *turn) events.Event {
	why, old, now := t.why, t.gang.Wait, a.state.Now
	if why != nil && t.members != nil && t.members.UsesCatalogue {
		a.queue.AwaitCatalogue(t.gang)
	}
	if !t.gang.Admitted() {
		why = nil
	}
	due := a.reasons.due(t.gang, why, now)
	switch {
	case why == nil && old != nil:
		return &events.Wait{Group: old.Group}
	case why == nil || (old != nil && old.Why.Equal(why)):
		return nil
	case now.Before(due):
		a.queue.AwaitTime(t.gang, due)
		return nil
	}
	next := &events.Wait{Group: t.gang.Group.Object, Why: why, Since: now, At: now}
	if old != nil && old.Why.SameKind(why) {
		next.Since = old.Since
	}
	return next
}

// due returns the earliest time at which a reason, which may be nil, is worth a write.
func (r reasons) due(gang *cluster.Gang, why *events.Reason, now time.Time) time.Time {
	if why != nil && slices.Contains(passing, why.Cause) {
		known, seen := r.shortages[gang]
		if !seen || known.have != why.Have {
			known = shortage{why.Have, now}
			r.shortages[gang] = known
		}
		return known.since.Add(arrivalPatience)
	}
	delete(r.shortages, gang)
	if old := gang.Wait; why != nil && old != nil && old.Why.SameKind(why) {
		return waitqueue.RecountDue(old.Since, old.At)
	}
	return time.Time{}
}

// quotaLeft is what a gang may still take of a limit, beside what is reserved for others.
func (a *allocator) quotaLeft(who *reservations.Contender, limit quota.Limit) int64 {
	kept, _ := a.reservations.KeptQuota(who, limit)
	return a.snapshot.Ceiling(limit).Beside(kept).Left
}

// leftHasMoved reports whether what a gang has been told is left of its quota is out of date.
func (a *allocator) leftHasMoved(e *entry) bool {
	limit, told := e.Note.lack.Limit, e.Gang.Wait.Why.Left
	return told != nil && a.state.ExistingQueue(limit.Queue) != nil && told.Get(limit.Resource) != a.quotaLeft(new(a.contender(e, nil)), limit)
}
