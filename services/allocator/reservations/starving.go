package reservations

import (
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/budget"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/services/allocator/snapshot"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/quota"
	"github.com/muster-scheduler/muster/shared/waitqueue"
)

// A reservation that has come no closer for lapseAfter ends, and its gang makes none for lapsePause.
const (
	lapseAfter = 72 * time.Hour
	lapsePause = 24 * time.Hour
)

// Lack is what keeps a gang unschedulable.
type Lack struct {
	// Least is the least that it takes.
	Least events.Resources
	// Limit is set if quota stopped it, and not the nodes.
	Limit quota.Limit
	// Gauges are those of the shapes that it waits for room for.
	Gauges []*Gauge
}

// Request is an unschedulable gang that may want to reserve.
type Request struct {
	Contender
	*Lack
	// Starves is set if it lacks its whole minimum, and has anyone to keep room from.
	Starves bool
	// Lowest is the lowest priority that waits.
	Lowest int32
	// Problem is that of its Members, or nil if it has no pods yet. Failure is set if that has just failed, in the View.
	Members []snapshot.Member
	Problem *placement.Problem
	Failure *placement.Failure
	View    View
	// Refund is what its queue gets back from the pods that the Members replace.
	Refund events.Resources
	// Held are its held members, if the Members need room beside them.
	Held []*cluster.Pod
}

// Outcome is the answer to a Request.
type Outcome struct {
	// Reservation is nil if the gang gets none. Ousted are the gangs that must give up theirs for it.
	Reservation *Reservation
	Ousted      []*cluster.Gang
	// WakeAt is when time alone changes the answer, or zero.
	WakeAt time.Time
}

// Starves reports whether a gang has anyone to keep room from: the lowest priority that waits or, once it has waited for long, all.
func (t *Table) Starves(gang *waitqueue.Ticket, lowest int32) bool {
	return gang.Priority > lowest || t.matured(gang)
}

// WorthAPlan reports whether a starving gang that has no reservation may try for one now.
func (t *Table) WorthAPlan(gang *waitqueue.Ticket, lack *Lack, lowest int32) bool {
	may, _ := t.standing(gang, lack, lowest)
	return may && t.of[gang.Gang] == nil && !t.state.Now.Before(t.restraints.Of(gang.Gang).ReserveAfter) &&
		(lack.Limit.Queue != "" || len(t.onNodes) < maxOnNodes/2) && t.budget.Allows(budget.Reserve, gang.Gang)
}

// Plan says what an unschedulable gang reserves from now on. It leaves the table as it is.
func (t *Table) Plan(r Request) (out Outcome) {
	old, lacksQuota := t.of[r.Gang], r.Limit.Queue != ""
	if !t.matured(r.Ticket) {
		out.WakeAt = r.Arrived.Add(t.holdAfter)
	}
	may, pausedUntil := false, t.followLapse(r.Gang)
	if r.Starves {
		may, r.beside = t.standing(r.Ticket, r.Lack, r.Lowest)
	}
	switch {
	case t.state.Now.Before(pausedUntil):
		out.WakeAt = core.Earlier(out.WakeAt, pausedUntil)
	case !r.Starves:
	case old != nil && old.Limit == "" && !lacksQuota && old.starves(): // it has the seats already, and only moves them
		r.beside = old.Beside
		out.Reservation = t.foresee(r)
	case may && (old != nil || t.WorthAPlan(r.Ticket, r.Lack, r.Lowest)) && (lacksQuota || len(t.onNodes) < maxOnNodes):
		if out.Reservation = t.foresee(r); out.Reservation != nil {
			out.Ousted = t.oustedBy(out.Reservation, r.Lack)
			// It takes the place of the first among its rivals. Or else that one could win it back by its age, by way of a third.
			if slices.ContainsFunc(out.Ousted, func(rival *cluster.Gang) bool { return !t.of[rival].Beside }) {
				out.Reservation.Beside = false
			}
		}
	case old != nil && old.Limit != "" && !lacksQuota: // it keeps its quota until it can have seats
		out.Reservation = t.OfQuota(r.Ticket, old.Limit, old.Amounts[0]).Under(old.Ceiling)
	}
	if out.Reservation != nil {
		out.WakeAt = core.Earlier(out.WakeAt, out.Reservation.Gained.Add(lapseAfter))
	}
	return out
}

// followLapse returns until when a gang makes no reservation.
func (t *Table) followLapse(gang *cluster.Gang) time.Time {
	restraint := t.restraints.Of(gang)
	if old := t.of[gang]; old != nil && !t.state.Now.Before(old.Gained.Add(lapseAfter)) {
		restraint.ReserveAfter = t.state.Now.Add(lapsePause)
		t.restraints.Set(gang, restraint)
	}
	return restraint.ReserveAfter
}
