package allocator

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/casualties"
	"github.com/muster-scheduler/muster/services/allocator/plan"
	"github.com/muster-scheduler/muster/services/allocator/reservations"
	"github.com/muster-scheduler/muster/services/allocator/snapshot"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// replaceRetry is how often a member that is due to be replaced looks for room, if nothing else would wake its gang for that.
const replaceRetry = time.Minute

// observeLosses tells gangs of the members that they have lost. No room is held for one that was evicted for its room.
func (a *allocator) observeLosses(changes *cluster.Changes) {
	a.inbox.dirty.AddAll(a.casualties.Observe(changes))
	tellEach := func(pods []*events.Pod, list func(*plan.News) *[]*events.Pod) {
		for _, pod := range pods {
			if !a.evictions.Displaces(pod.UID) {
				a.tell(types.NamespacedName{Namespace: pod.Namespace, Name: pod.Group}, func(n *plan.News) {
					*list(n), n.Faulted = append(*list(n), pod), n.Faulted || a.casualties.Blames(pod)
				})
			}
		}
	}
	tellEach(changes.Lost, func(n *plan.News) *[]*events.Pod { return &n.Losses })
	tellEach(changes.Vacated, func(n *plan.News) *[]*events.Pod { return &n.Vacated })
}

func (a *allocator) followFaults(t *turn) {
	all := slices.DeleteFunc(a.casualties.Of(t.gang), func(c casualties.Casualty) bool { return a.evictions.Displaces(c.UID) })
	if t.plan.FollowFaults(a.state, all, a.restraints.Of(t.gang).Unevictable); t.plan.UnderRepair() && a.evictions.GoesWhole(t.gang) {
		t.plan.GiveUpRepair()
	}
}

// reopenHolds frees the gang's held room, to be placed anew, and charges the pods that this had superseded.
func (a *allocator) reopenHolds(t *turn) {
	a.snapshot.ForgetHolds(t.gang)
	t.plan.ReopenHolds()
	for _, pod := range t.plan.Superseded() {
		a.snapshot.Supersede(pod, true)
	}
}

// holdRoom holds what it can for the members that a gang has lost or may lose, and returns those that may now be replaced.
func (a *allocator) holdRoom(t *turn, exempt []*reservations.Reservation) (due []plan.Standby) {
	ofMinimum := t.failed
	t.members.WhileHolding(func() {
		t.members.GatherRepairs(t.whole)
		a.holdSome(t, exempt)
		a.holdAll(t, exempt)
		needed, spare := t.plan.StandBy()
		a.standByNeeded(t, needed, exempt)
		if ofMinimum == nil && t.unheld == nil && !slices.ContainsFunc(needed, isUnheld) { // or else the gang would not be whole
			a.standBySpares(t, spare)
			due = slices.DeleteFunc(slices.Concat(needed, spare), func(s plan.Standby) bool { return !s.Due || isUnheld(s) || a.isHeldInVain(t, s) })
		}
	})
	if t.failed = ofMinimum; !t.whole {
		t.failed = cmp.Or(ofMinimum, t.unheld)
	}
	return due
}

func isUnheld(s plan.Standby) bool { return len(s.Hold.Nodes) == 0 }

// isHeldInVain reports whether a replacement would be no better off, since it may go to avoided nodes and has room only on one.
func (a *allocator) isHeldInVain(t *turn, s plan.Standby) bool {
	avoided := a.state.Nodes[s.Hold.Nodes[0]].Suspicion.Avoided() != nil
	if avoided {
		a.queue.AwaitTime(t.gang, a.state.Now.Add(replaceRetry))
	}
	return avoided
}

// holdSome places as many of the listed members as fit.
func (a *allocator) holdSome(t *turn, exempt []*reservations.Reservation) {
	if count := len(t.members.List); count > 0 {
		a.place(t, request{snapshot.AsManyAsFit, cluster.Minimum{}, count}, exempt)
	}
}

// holdAll places all the listed members or none. The turn remembers the first that are left out, as a minimum of their own.
func (a *allocator) holdAll(t *turn, exempt []*reservations.Reservation) *events.Reason {
	count := len(t.members.List)
	if count == 0 {
		return nil
	}
	t.members.FormSubgroups()
	why := a.place(t, request{snapshot.Minimum, cluster.Minimum{Total: count}, count}, exempt)
	t.unheld = cmp.Or(t.unheld, t.failed)
	return why
}

// standBy lists the replacements of some casualties, and has them placed. Each that gets room takes the place of its pod in the queue.
func (a *allocator) standBy(t *turn, all []plan.Standby, place func()) {
	pods := make([]*cluster.Pod, len(all))
	for i, s := range all {
		pods[i] = s.Pod
	}
	a.snapshot.InPlaceOf(pods, func() {
		t.members.GatherStandbys(all)
		place()
	})
	for _, s := range all {
		if !isUnheld(s) {
			a.snapshot.Supersede(s.Pod, true)
		}
	}
}

// standByNeeded is for the casualties that the gang cannot do without. No reservation keeps room from them.
func (a *allocator) standByNeeded(t *turn, needed []plan.Standby, exempt []*reservations.Reservation) {
	if len(needed) == 0 {
		return
	}
	a.queue.SetPartial(t.entry, true)
	a.standBy(t, needed, func() {
		if !slices.ContainsFunc(needed, func(s plan.Standby) bool { return s.Stale }) {
			a.holdSome(t, exempt)
		}
		if why := a.holdAll(t, exempt); why != nil && t.whole {
			a.awaitReplacement(t, needed, why)
		}
	})
}

// standBySpares gives spare members only room that nobody has reserved, and has them wait for none.
func (a *allocator) standBySpares(t *turn, spare []plan.Standby) {
	if len(spare) == 0 {
		return
	}
	a.queue.SetPartial(t.entry, false)
	a.standBy(t, spare, func() { a.holdSome(t, nil) })
	if slices.ContainsFunc(spare, isUnheld) {
		a.queue.AwaitTime(t.gang, a.state.Now.Add(replaceRetry))
	}
}

// awaitReplacement is for a gang that is whole, and finds no room for the replacements of some members.
func (a *allocator) awaitReplacement(t *turn, needed []plan.Standby, why *events.Reason) {
	if t.why = why; a.evictions.WouldReplace(t.gang, slices.DeleteFunc(slices.Clone(needed), func(s plan.Standby) bool { return !isUnheld(s) })) {
		if !a.preempt(t, nil, false) && casualties.MayMove(t.gang) {
			a.restartElsewhere(t)
		}
	}
	t.whyUnheld, t.why = new(*t.why), nil
	t.whyUnheld.Replacement = t.whyUnheld.Cause != events.Evicted
}

// replace evicts the members that are due, and calls off the eviction of any other.
func (a *allocator) replace(t *turn, due []plan.Standby) {
	if a.evictions.Replace(t.gang, due); len(due) > 0 {
		t.plan.ExpectReplacement()
	}
}

// awaitsRepair reports whether a turn has left a gang without room for a minimum that it once had, or for the replacement of a casualty.
func (t *turn) awaitsRepair() bool {
	if t.whole {
		return t.unheld != nil
	}
	return t.partial && t.failed != nil && (t.plan.Broken() || (t.gang.Past().Had != nil && !t.announcing && !t.gang.Started()))
}

// reserveForRepair returns the room, still in use, that such a gang keeps from all who have not started.
func (a *allocator) reserveForRepair(t *turn) *reservations.Reservation {
	f := cmp.Or(t.unheld, t.failed)
	r := reservations.Request{Contender: a.contender(t.entry, nil), Members: f.members, Problem: f.problem, Lack: &reservations.Lack{Least: f.Failure.Least}}
	if t.unheld != nil {
		r.Held = a.snapshot.HeldFor(t.gang)
	}
	if f.Failure.OverQuota != nil {
		r.Limit = f.exceeded().Limit
	}
	for _, m := range f.members {
		if m.Hold != nil && m.Hold.Replaces != "" && !a.snapshot.IsSuperseded(t.gang.Pods[m.Hold.Replaces]) {
			r.Refund = r.Refund.Plus(m.Needs.Requests, 1)
		}
	}
	out := a.reservations.PlanRepair(r)
	a.queue.AwaitTime(t.gang, out.WakeAt)
	return out.Reservation
}
