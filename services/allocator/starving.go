package allocator

import (
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

const (
	// A reservation that has come no closer for lapseAfter ends, and its gang makes none for lapsePause.
	lapseAfter = 72 * time.Hour
	lapsePause = 24 * time.Hour
	// podsPatience is how long a group keeps reserved quota, once admitted, for pods that do not appear.
	podsPatience = time.Minute
)

// starves reports whether a gang has anyone to keep room from.
func (r *round) starves(p *place) bool {
	return p.Note.lack != nil && !p.Note.spare && (p.Priority > r.lowest || r.matured(p.Arrived))
}

// rivalsOf returns the starving gangs that have reserved what a gang waits for. Only one may, since each idles room.
func (r *round) rivalsOf(p *place) (rivals []*reservation) {
	if limit := p.Note.lack.limit; limit.Queue != "" {
		return r.reservations.byQueue[limit.Queue]
	}
	for _, w := range p.Note.wants {
		r.refreshPool(w.pool)
		if rivals == nil {
			rivals = slices.Clip(w.rivals)
		} else {
			rivals = append(rivals, w.rivals...)
		}
	}
	return rivals
}

func (r *round) beatsRivals(p *place) bool {
	for _, res := range r.rivalsOf(p) {
		if res.Gang != p.Gang && (res.Preempting || !r.replaces(p, res)) {
			return false
		}
	}
	return true
}

// couldReserve reports whether a gang that has no reservation is worth a plan for one.
func (r *round) couldReserve(p *place) bool {
	return r.starves(p) && r.beatsRivals(p) && r.reservations.of[p.Gang] == nil &&
		(p.Note.lack.limit.Queue != "" || len(r.reservations.seated) < maxSeated/2) && r.foresight.allows(r.waiting, &p.Note.foresight)
}

// starve returns what a gang that lacks room or quota may reserve, or nil.
func (t *turn) starve() *reservation {
	p, old := t.place, t.reservations.of[t.gang]
	if !t.matured(p.Arrived) {
		t.waiting.alarms.Set(t.gang, p.Arrived.Add(t.settings.HoldAfter))
	}
	if old != nil && !t.state.Now.Before(old.Gained.Add(lapseAfter)) {
		p.Note.foresight = failedPlan{until: t.state.Now.Add(lapsePause)}
		t.waiting.alarms.Set(t.gang, p.Note.foresight.until)
		return nil
	}
	var res *reservation
	switch limit := p.Note.lack.limit; {
	case t.partial || !t.starves(p):
	case old != nil && old.Limit == "" && limit.Queue == "" && !old.Preempting: // it has the seats already, and only moves them
		res = t.foresee()
	case t.beatsRivals(p) && (old != nil || t.couldReserve(p)) && (limit.Queue != "" || len(t.reservations.seated) < maxSeated):
		if res = t.foresee(); res != nil {
			for _, rival := range slices.Clone(t.rivalsOf(p)) {
				if rival.Gang != t.gang {
					t.reserve(rival.Gang, nil)
				}
			}
		}
	case old != nil && old.Limit != "" && limit.Queue == "": // it keeps its quota until it can have seats
		res = t.keepQuota(old.Limit, old.Amounts[0])
	}
	if res != nil {
		t.waiting.alarms.Set(t.gang, res.Gained.Add(lapseAfter))
	}
	return res
}

// foresee plans a reservation. It returns nil for a gang that would not fit even if every job ended.
func (t *turn) foresee() *reservation {
	lack := t.place.Note.lack
	t.place.Note.foreseeing = true
	defer func() { t.place.Note.foreseeing = false }()
	ceilings, closed := t.ledger.Ceilings(t.place.Queue)
	var nodes []string
	looks, possible := 1, closed == nil
	ever := events.Resources{}
	for _, c := range ceilings {
		room := events.Amount{Name: c.Resource, Value: c.Capability - t.state.Queues[c.Queue].Total.Lasting.Get(c.Resource)}
		ever = append(ever, room)
		possible = possible && lack.least.Get(room.Name) <= room.Value
	}
	if possible && t.failed == nil { // it has no pods yet
		possible = quota.Pool(t.state, nil).Covers(lack.least)
	} else if possible {
		nodes, looks = t.placeAtHorizon(ever)
		possible = nodes != nil
	}
	t.foresight.spend(t.state.Now, &t.place.Note.foresight, looks, !possible)
	switch {
	case !possible:
		return nil
	case lack.limit.Queue != "":
		return t.keepQuota(lack.limit.Queue, events.Amount{Name: lack.limit.Resource, Value: max(1, lack.least.Get(lack.limit.Resource))})
	}
	return t.seatMembers(t.unplaced, nodes)
}

func (t *turn) placeAtHorizon(quotaLeft events.Resources) (nodes []string, looks int) {
	t.view(t.place)
	problem, failure := *t.failed.problem, t.failed.Failure
	problem.Quota, problem.Budget, problem.Avoid = quotaLeft, quickSteps, nil
	if failure == nil || failure.OverQuota != nil || t.maskOf(t.place) != t.failed.bound {
		result := t.fleet.Try(&problem)
		if failure = result.Failure; failure == nil {
			return result.Nodes, len(problem.Members)
		}
	}
	var vacated []*cluster.Pod
	t.fleet.Census.Quietly(func() {
		nodes, looks = t.fleet.Foresee(&problem, failure, func(node string) {
			for _, pod := range t.state.Nodes[node].Members {
				if !pod.Stays() && pod.Gang != t.gang {
					vacated = append(vacated, pod)
					t.seat(pod.UID, placement.Occupant{})
				}
			}
		})
		for _, pod := range vacated {
			t.seat(pod.UID, occupantOf(pod))
		}
	})
	return nodes, looks + len(vacated)
}

// awaitsQuota reports whether a gang that cannot be placed yet may still reserve quota:
// until it is admitted, and then until its pods appear.
func (t *turn) awaitsQuota() bool {
	phase, old := t.gang.Phase, t.gang.Reservation
	switch {
	case phase == nil:
		return false
	case t.gang.Admitted():
		return old != nil && old.Limit != "" && !t.gang.Lacking(placeable).Met() && t.state.Now.Before(phase.Since.Add(podsPatience))
	}
	return phase.Why != nil && phase.Why.Cause == events.OverQuota && (t.gang.Tally.Unbound() == 0 || t.gang.Lacking(placeable).Met())
}

// starveForQuota is starve for a gang that awaitsQuota.
func (t *turn) starveForQuota() *reservation {
	gang, p := t.gang, t.place
	if gang.Admitted() {
		t.waiting.alarms.Set(gang, gang.Phase.Since.Add(podsPatience))
		return t.keepQuota(gang.Reservation.Limit, gang.Reservation.Amounts[0])
	}
	p.Note.lack = &lack{least: gang.Group.MinResources, limit: quota.Limit{Queue: gang.Phase.Why.Name, Resource: gang.Phase.Why.Asks[0].Name}}
	if gang.Tally.Unbound() > 0 && t.starves(p) && t.beatsRivals(p) {
		lacking, _, why := t.gatherMinimum()
		if why != nil {
			p.Note.lack = nil
			return nil
		}
		t.failed = &failed{problem: t.problem(t.unplaced, lacking, nil)}
	}
	return t.starve()
}
