package cluster

import "github.com/muster-scheduler/muster/events"

// formerMinimum returns the minimum that a running gang last had, or nil if that is its present one.
func (g *Gang) formerMinimum() *events.Minimum {
	if had := g.Past().Had; had != nil && g.Tally[Bound] > 0 && !had.Equal(g.Minimum()) {
		return had
	}
	return nil
}

// Growing reports whether the minimum has been raised or changed, and the gang still has the one from before.
func (g *Gang) Growing() bool {
	had := g.formerMinimum()
	return had != nil && g.lackingOf(*had, Tally.PlacedOrAssigned, nil, g.Promised()).Met()
}

// WaitsToGrow reports whether a gang runs, and has yet to be given room for the minimum that it now has.
func (g *Gang) WaitsToGrow() bool {
	return g.formerMinimum() != nil && !g.Lacking(Tally.PlacedOrAssigned).Met()
}

// Repairing reports whether a gang whose minimum was raised has less bound than the one from before, and is to get that
// back first. It is not if the present minimum is as near, or if its pods can make only that.
func (g *Gang) Repairing() bool {
	if g.formerMinimum() == nil {
		return false
	}
	lacking := g.LackingOfFormer(Tally.Placed)
	return !lacking.Met() && lacking.Least() < g.Lacking(Tally.Placed).Least() &&
		(g.LackingOfFormer(Tally.Placeable).Met() || !g.Lacking(Tally.Placeable).Met())
}

// LackingNext is Lacking for the minimum that is to be placed next: the former one while the gang is Repairing.
func (g *Gang) LackingNext(count func(Tally) int, lost ...*Pod) Minimum {
	if g.Repairing() {
		return g.LackingOfFormer(count, lost...)
	}
	return g.Lacking(count, lost...)
}

// LackingOfFormer is Lacking for the minimum that the gang last had, which may be its present one.
func (g *Gang) LackingOfFormer(count func(Tally) int, lost ...*Pod) Minimum {
	had := g.formerMinimum()
	if had == nil {
		return g.Lacking(count, lost...)
	}
	promises := g.Promised()
	lacking := g.lackingOf(*had, count, lost, promises)
	lacking.InSubgroups = g.lackingInSubgroups(g.AddedSubgroups(), count, lost, promises)
	return lacking
}

// AddedSubgroups is how many more the minimum has than the one from before. Which policies they were added to is not known.
func (g *Gang) AddedSubgroups() int {
	if had := g.formerMinimum(); had != nil {
		return max(0, g.Minimum().Subgroups-had.Subgroups)
	}
	return 0
}
