package gangadmission

import (
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/quota"
	"github.com/muster-scheduler/muster/shared/waitqueue"
)

// recounts keeps up to date what pending groups are told is left of a limit.
type recounts struct {
	// counts has what was left at each group's last turn.
	counts map[*cluster.Gang]count
	// checkAt is when they are next compared with the ledger, or zero if it has not changed since.
	checkAt time.Time
}

type count struct {
	limit quota.Limit
	left  int64
	at    time.Time
}

// quotaMoved asks for a check that will also take in the changes which follow this one.
func (a *admission) quotaMoved() {
	if len(a.recounts.counts) > 0 {
		a.recounts.checkAt = core.Earlier(a.recounts.checkAt, a.state.Now.Add(waitqueue.ReviewDelay))
	}
}

// checkCounts sets a turn for each group whose count is out of date.
func (a *admission) checkCounts() {
	if a.recounts.checkAt.IsZero() || a.state.Now.Before(a.recounts.checkAt) {
		return
	}
	a.recounts.checkAt = time.Time{}
	for gang, c := range a.recounts.counts {
		if gang.Phase != nil && a.state.ExistingQueue(c.limit.Queue) != nil && a.ledger.Left(c.limit) != c.left {
			a.pending.AwaitTime(gang, waitqueue.RecountDue(gang.Phase.Since, c.at))
			delete(a.recounts.counts, gang)
		}
	}
}

// toTell returns the reason to record for a pending group, and when its count was taken. That is the old one until a recount is due.
func (a *admission) toTell(gang *cluster.Gang, why *events.Reason) (*events.Reason, time.Time) {
	if why == nil || why.Left == nil {
		return why, time.Time{}
	}
	if old := gang.Phase; old != nil && old.Why != nil && old.Why.SameKind(why) && !old.Why.Equal(why) {
		if due := waitqueue.RecountDue(old.Since, old.Counted); a.state.Now.Before(due) {
			a.pending.AwaitTime(gang, due)
			return old.Why, old.Counted
		}
	}
	return why, a.state.Now
}
