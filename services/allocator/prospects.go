package allocator

import (
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/members"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/services/allocator/plan"
	"github.com/muster-scheduler/muster/services/allocator/preemption"
	"github.com/muster-scheduler/muster/services/allocator/victims"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/nodepools"
)

// Claim is how a gang that lacks nodes or quota stands against those that have them.
type Claim struct {
	preemption.Prospects
	// Pool is within which its queue is compared with others, and Contested what it adds to its queue's use of what decides a reclaim.
	Pool      *nodepools.Pool
	Contested events.Resources
}

// Lapses asks one of this package's cores when each reservation lapses if it comes no closer.
func Lapses(c core.Core) map[*cluster.Gang]time.Time { return c.(*allocator).reservations.Lapses() }

// WhyNotMoved asks one of them, which must have nothing left to decide, what keeps a gang out of the queue that its PodGroup names.
// That is a reason, or a gang that goes first there, or neither.
func WhyNotMoved(c core.Core, gang *cluster.Gang) (why *events.Reason, first *cluster.Gang) {
	if gang.Destination() == "" {
		return nil, nil
	}
	return c.(*allocator).againstMove(gang)
}

// lacksRoom are the causes of a gang that has no victims, and that some might help.
var lacksRoom = []events.Cause{events.NoRoom, events.SearchRanOut, events.OverQuota, events.Guaranteed}

// ClaimOf asks one of this package's cores, which must have nothing left to decide. It returns nil unless the gang waits for nodes or quota.
func ClaimOf(c core.Core, gang *cluster.Gang) *Claim {
	a := c.(*allocator)
	why := a.state.Why(gang)
	if why == nil || gang.Group == nil || !slices.Contains(lacksRoom, why.Cause) {
		return nil
	}
	least, failure := why.Asks, &placement.Failure{Obstacles: why.Obstacles}
	switch e := a.queue.Of(gang); {
	case e != nil && e.Note.lack != nil && gang.Admitted():
		if least = e.Note.lack.Least; e.Note.lack.Limit.Queue != "" {
			failure.OverQuota = &events.Amount{Name: e.Note.lack.Limit.Resource}
		}
	case why.Cause != events.OverQuota:
		return nil
	}
	preemptor := victims.Preemptor{Gang: gang, Priority: a.state.Priority(gang), Amounts: a.snapshot.Contested(gang, least, failure), Asks: least}
	if why.Spare {
		preemptor.SparesOnly = !members.New(a.state, a.snapshot, gang, new(plan.Follow(a.state, gang, plan.News{}))).AreReplicas()
	}
	return &Claim{a.evictions.ProspectsOf(preemptor), a.snapshot.Pool(gang), preemptor.Amounts}
}
