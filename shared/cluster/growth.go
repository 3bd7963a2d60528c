package cluster

import "github.com/muster-scheduler/muster/events"

// formerMinimum returns the minimum that a running gang last had, or nil if that is its present one.
func (g *Gang) formerMinimum() *events.Minimum {
	if had := g.Past().Had; had != nil && g.Tally[Bound] > 0 && !had.Equal(g.Minimum()) {
		return had
	}
	return nil
}

// WaitsToGrow reports whether a gang runs, and has yet to be given room for the minimum that it now has.
func (g *Gang) WaitsToGrow() bool {
	return g.formerMinimum() != nil && !g.Lacking(Tally.PlacedOrAssigned).Met()
}
