package cluster

import (
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
)

// faults are the causes that last until someone edits something.
var faults = []events.Cause{
	events.QueueMissing, events.QueueNotOpen, events.Unsupported, events.TooLarge, events.InvalidField, events.InvalidObject, events.ClaimUnusable,
}

// StalledSince returns when the gang began to wait for something that the end of other gangs would not bring, or the zero time.
func (s *State) StalledSince(g *Gang) time.Time {
	switch {
	case g.Phase != nil && g.Phase.Why != nil && s.stalls(g, g.Phase.Why):
		return g.Phase.Since
	case g.Wait != nil && !g.Wait.Why.Spare && s.stalls(g, g.Wait.Why):
		return g.Wait.Since
	}
	return time.Time{}
}

func (s *State) stalls(g *Gang, why *events.Reason) bool {
	switch why.Cause {
	case events.NoRoom:
		return why.SuitsNoNode() || !s.MostFor(g).Covers(g.Group.MinResources)
	case events.Guaranteed:
		return !s.MostFor(g).Covers(g.Group.MinResources)
	case events.OverQuota:
		return why.Asks.Get(why.Limit[0].Name) > why.Limit[0].Value || !s.MostFor(g).Covers(g.Group.MinResources)
	default:
		return slices.Contains(faults, why.Cause)
	}
}

// MostFor returns what the nodes and the gang's queues could give it of each of its minResources, if it were alone.
func (s *State) MostFor(g *Gang) (most events.Resources) {
	if g == nil || g.Group == nil {
		return nil
	}
	for _, amount := range g.Group.MinResources {
		amount.Value = s.Capacity.Get(amount.Name)
		for queue := range s.Lineage(g.Group.Queue) {
			if limit, has := queue.Capability.Lookup(amount.Name); has {
				amount.Value = min(amount.Value, limit)
			}
		}
		if amount.Value > 0 {
			most = append(most, amount)
		}
	}
	return most
}
