package allocator

import (
	"time"

	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
)

// Renew replaces one of this package's cores, which must have observed all changes, with one that remembers no more than
// a new one would. It costs only what the gangs that are not at rest do, since the copy of the nodes and pods is handed on.
func Renew(old core.Core) core.Core {
	a := old.(*allocator)
	fresh := newAllocator(a.world, a.settings)
	fresh.evictions.leaving, fresh.news = a.evictions.leaving, a.news
	for _, gang := range a.state.Gangs {
		atRest := gang.Wait == nil && gang.Placement == nil && gang.Reservation == nil && gang.Tally.Unbound()+gang.Tally[cluster.Failed] == 0
		if !atRest || a.dirty.Has(gang) || (gang.Phase != nil && gang.Phase.Why != nil) {
			fresh.dirty.Add(gang)
		}
	}
	return fresh
}

// EndPauses makes one of this package's cores as ready to search and plan as it would be after a long quiet.
func EndPauses(c core.Core) {
	a := c.(*allocator)
	a.foresight.busy, a.evictions.busy, a.searches.next = time.Time{}, time.Time{}, time.Time{}
	clear(a.searches.pauses)
	for p := range a.waiting.line.All() {
		p.Note.foresight.until, p.Note.evictions.until = time.Time{}, time.Time{}
	}
}
