package reservations

import (
	"github.com/muster-scheduler/muster/services/allocator/budget"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// PlanRepair is Plan for a gang that lacks room for a minimum which it has had. All that the gang takes idles meanwhile, so it
// need not starve first, and it has no rivals: starving gangs move their seats out of its way.
func (t *Table) PlanRepair(r Request) (out Outcome) {
	switch pausedUntil := t.followLapse(r.Gang); {
	case t.state.Now.Before(pausedUntil):
		return Outcome{WakeAt: pausedUntil}
	case !t.HasSpaceFor(r.Gang):
		return out
	}
	r.repairs = true
	if out.Reservation = t.foresee(r); out.Reservation != nil {
		out.Reservation.Repairing = true
		out.WakeAt = out.Reservation.Gained.Add(lapseAfter)
	}
	return out
}

// WorthARepairPlan reports whether such a gang has no reservation, and may try for one now.
func (t *Table) WorthARepairPlan(gang *cluster.Gang) bool {
	return t.of[gang] == nil && t.HasSpaceFor(gang) && !t.state.Now.Before(t.restraints.Of(gang).ReserveAfter) && t.budget.Allows(budget.Reserve, gang)
}

// bindsForRepair lets by only a gang that is owed the room by a guarantee, or will be gone in time.
func (t *Table) bindsForRepair(res *Reservation, c *Contender) bool {
	return c.Purpose == Reserve || (!t.isOwed(c, res) && !t.backfills(c, res))
}
