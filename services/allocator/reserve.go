package allocator

import (
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/reservations"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// podsPatience is how long a group keeps reserved quota, once admitted, for pods that do not appear.
// One that has none at all, as when its job is suspended, keeps it for firstPodPatience.
const podsPatience, firstPodPatience = time.Minute, 5 * time.Second

func podsDue(gang *cluster.Gang) time.Time {
	if len(gang.Pods) == 0 {
		return gang.Phase.Since.Add(firstPodPatience)
	}
	return gang.Phase.Since.Add(podsPatience)
}

// contender returns a gang as reservations see it.
func (a *allocator) contender(e *entry, exempt []*reservations.Reservation) reservations.Contender {
	who := reservations.Contender{Ticket: &e.Ticket, Lifetime: e.Note.lifetime, Exempt: exempt, Preemptor: a.reservations.Of(e.Gang).IsPreemptor()}
	if a.queue.IsPartial(e) {
		if who.Purpose = reservations.Complete; a.lacksOnlyAnnounced(e.Gang) && e.Gang.Repair() == nil {
			who.Purpose = reservations.Join
		}
	}
	return who
}

func (a *allocator) lacksOnlyAnnounced(gang *cluster.Gang) bool {
	return gang.MayAnnounce() && (gang.Started() || gang.Growing()) && len(gang.Promised()) == 0 && a.state.Unmet(gang, nil) != nil
}

func (a *allocator) starves(e *entry) bool {
	return !e.HasMinimum && a.reservations.Starves(&e.Ticket, a.cycle.lowest)
}

// reserve replaces a gang's reservation, and tells the wait queue what that frees. Nil ends it.
func (a *allocator) reserve(gang *cluster.Gang, next *reservations.Reservation) {
	freed := a.reservations.Set(gang, next)
	a.queue.Freed(freed.Nodes, freed.Queues)
	if freed.Repelled {
		a.queue.PodsChanged()
	}
	a.inbox.vacancy = a.inbox.vacancy || freed.Vacancy
}

// audit returns the queues' overdrafts that have changed. That can wait for a review, but for a new core's first look.
func (a *allocator) audit(review bool) []events.Event {
	if a.inbox.audited && !review {
		return nil
	}
	a.inbox.audited = true
	decisions, next := a.reservations.Audit()
	a.queue.ReviewBy(next)
	return decisions
}

// awaitsQuota reports whether a gang that cannot be placed yet may still reserve quota: until it is admitted, and then until its pods appear.
func (a *allocator) awaitsQuota(gang *cluster.Gang) bool {
	phase, old := gang.Phase, gang.Reservation
	switch {
	case phase == nil:
		return false
	case gang.Admitted():
		return old != nil && old.Limit != "" && !gang.Lacking(cluster.Tally.Placeable).Met() && a.state.Now.Before(podsDue(gang))
	}
	// Behind an idle group it would only keep the quota idle too, and suspended jobs would take turns at that.
	return phase.Why != nil && phase.Why.Cause == events.OverQuota && !phase.Why.Idle && (gang.Tally.Unbound() == 0 || gang.Lacking(cluster.Tally.Placeable).Met())
}

// planReservation returns what a gang that has no victims to wait for reserves from now on, or nil.
func (a *allocator) planReservation(t *turn) *reservations.Reservation {
	if t.entry.Note.repairs = t.awaitsRepair(); t.entry.Note.repairs {
		return a.reserveForRepair(t)
	}
	gang, e := t.gang, t.entry
	r := reservations.Request{Starves: (!t.partial || t.plan.Resumes()) && a.starves(e), Lowest: a.cycle.lowest}
	switch {
	case t.failed != nil && t.failed == t.unheld: // it has no pods that wait for that room
		return nil
	case t.failed != nil:
		r.Problem, r.Failure, r.View = t.failed.problem, t.failed.Failure, t.failed.view
	case !a.awaitsQuota(gang):
		return nil
	case gang.Admitted():
		a.queue.AwaitTime(gang, podsDue(gang))
		return a.reservations.OfQuota(&e.Ticket, gang.Reservation.Limit, gang.Reservation.Amounts[0]).Under(gang.Reservation.Ceiling)
	default: // admission has turned it away
		lack := &reservations.Lack{Least: gang.Group.MinResources, Limit: quota.Limit{Queue: gang.Phase.Why.Name, Resource: gang.Phase.Why.Asks[0].Name}}
		if gang.Tally.Unbound() > 0 && r.Starves && a.reservations.BeatsRivals(&e.Ticket, lack) {
			lacking, _, why := t.members.Gather()
			if why != nil {
				return nil
			}
			r.Problem = t.members.Problem(t.members.List, lacking)
		}
		e.Note.lack = lack
	}
	r.Contender, r.Lack, r.Members = a.contender(e, nil), e.Note.lack, t.members.List
	out := a.reservations.Plan(r)
	for _, rival := range out.Ousted {
		a.reserve(rival, nil)
	}
	a.queue.AwaitTime(gang, out.WakeAt)
	return out.Reservation
}
