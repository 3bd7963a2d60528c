package explain

import (
	"fmt"
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// runsWithoutGroup reports whether a gang's pods have outlasted its PodGroup, and none waits for a new one.
func runsWithoutGroup(gang *cluster.Gang) bool {
	return gang.Group == nil && gang.Tally.Unbound() == 0 && gang.Tally[cluster.Bound] > 0
}

func withoutGroup(gang *cluster.Gang) string {
	if gang.Queue() == "" {
		return "It has no PodGroup, and its pods run on."
	}
	return fmt.Sprintf("It has no PodGroup. Its pods run on, and stay charged to queue %q.", gang.Queue())
}

// orphansOf lists, in no order, the gangs with no PodGroup that a queue and its descendants are charged for.
func orphansOf(queue *cluster.Queue) (gangs []*cluster.Gang) {
	for gang := range queue.Orphans {
		gangs = append(gangs, gang)
	}
	for _, child := range queue.Children {
		gangs = append(gangs, orphansOf(child)...)
	}
	return gangs
}

// whyNotThere returns what keeps a gang out of the queue that its PodGroup names, or nil if that is only what others have reserved or wait for.
func whyNotThere(state *cluster.State, gang *cluster.Gang) *events.Reason {
	ceilings, closed := quota.NewLedger(state).Ceilings(gang.Destination())
	if closed != nil {
		return closed
	}
	counting := slices.Collect(state.Lineage(gang.Queue()))
	for _, c := range ceilings {
		if used := gang.Used.Get(c.Resource); used > c.Left && !slices.Contains(counting, state.Queues[c.Queue]) {
			return c.Exceeded(used)
		}
	}
	return nil
}

// towardsMove lists the remedies for NotMoved.
func (s *search) towardsMove(why *events.Reason) []remedy {
	back := single(s.editGroup("put it back in queue "+why.Detail, fmt.Sprintf(`{"queue":%s}`, events.JSON(why.Detail)),
		func(group *events.PodGroup) { group.Queue = why.Detail }))
	switch there := whyNotThere(s.State, s.gang()); {
	case there == nil:
		return []remedy{back}
	case there.Cause == events.OverQuota:
		raise, name := s.raiseQuota(there), there.Asks[0].Name
		if unit := unitOf(s.gang(), name); unit > 0 { // the gang brings its use with it
			raise.most += int((there.Asks[0].Value + asks(s.gang(), name)) / unit)
		}
		return []remedy{raise, s.await(quotaHolders(s.Cluster, s.gang(), there)), back}
	default:
		return append(s.remedies(there), back)
	}
}
