package allocator

import (
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
)

// Renew replaces one of this package's cores, which must have observed all changes, with one that remembers no more than
// a new one would. It costs only what the gangs that are not at rest do, since the snapshot is handed on.
func Renew(old core.Core) core.Core {
	a := old.(*allocator)
	fresh := newAllocator(a.state, a.settings, a.snapshot)
	fresh.evictions.Inherit(a.evictions)
	fresh.announced.Inherit(a.announced)
	fresh.casualties = a.casualties
	fresh.inbox.news = a.inbox.news
	fresh.moves.waiting = a.moves.waiting
	fresh.moves.due.AddAll(a.moves.waiting)
	for _, gang := range a.state.Gangs {
		atRest := gang.Wait == nil && gang.Placement == nil && gang.Reservation == nil && gang.Tally.Unbound()+gang.Tally[cluster.Failed] == 0
		if !atRest || a.inbox.dirty.Has(gang) || (gang.Phase != nil && gang.Phase.Why != nil) {
			fresh.inbox.dirty.Add(gang)
		}
	}
	return fresh
}

// EndPauses makes one of this package's cores as ready to search and plan as it would be after a long quiet.
func EndPauses(c core.Core) { c.(*allocator).budget.EndPauses() }
