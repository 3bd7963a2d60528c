package cluster

// Overreaches reports whether the gang has its minimum, and lacks later pods of a minResources that could never be met.
// Nothing is announced for those, and the allocator takes them for spare.
func (s *State) Overreaches(g *Gang) bool {
	return g.MayAnnounce() && !s.couldEverHave(g.Group) && g.Tally.PlacedOrAssigned() > 0 && g.Lacking(Tally.PlacedOrAssigned).Met() &&
		!g.Took(nil).Covers(g.Group.MinResources)
}
