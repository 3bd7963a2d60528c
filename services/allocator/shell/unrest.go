package shell

import (
	"time"

	"github.com/muster-scheduler/muster/shared/cluster"
)

// evictionDelay gives the next cycles, and facts on their way, time to show that a victim is not needed after all.
const evictionDelay = 100 * time.Millisecond

// unrest says whether a plan should stand for a while before its evictions. Room comes free in bursts, as when a job's pods
// end one by one or a pool of nodes joins, so a plan that is made during one may soon be needless. One that is made while
// all is calm gains nothing by waiting: its dry run leaves the next cycles time to call it off.
type unrest struct{ last time.Time }

func (u *unrest) observe(changes *cluster.Changes, now time.Time) {
	stirred := len(changes.FreedNodes)+len(changes.FreedQueues)+len(changes.Lost) > 0 || changes.NodeFacts || changes.QueuePolicy || changes.Priorities
	for gang := range changes.Reserved {
		stirred = stirred || len(gang.Victims()) == 0 // room that is kept for another has moved
	}
	if stirred {
		u.last = now
	}
}

// evictAt returns when the evictions of a new plan may begin.
func (u *unrest) evictAt(now time.Time) time.Time {
	if now.Sub(u.last) < evictionDelay {
		return now.Add(evictionDelay)
	}
	return now
}
