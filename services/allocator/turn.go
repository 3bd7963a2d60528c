package allocator

import (
	"cmp"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/members"
	"github.com/muster-scheduler/muster/services/allocator/plan"
	"github.com/muster-scheduler/muster/services/allocator/preemption"
	"github.com/muster-scheduler/muster/services/allocator/reservations"
	"github.com/muster-scheduler/muster/services/allocator/snapshot"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Where gangs compete, each portion of spare members is this part of those before. That bounds both the unfairness and the portions.
const portionDivisor = 16

// turn is one gang's part in a cycle.
type turn struct {
	gang *cluster.Gang
	plan plan.Plan
	// entry and members are nil for a gang that has nothing to place or reserve.
	entry   *entry
	members *members.Unplaced

	hasMembersToPlace bool
	// partial is set for a gang that takes room already, and asks for no more than it has stood in line for. It goes first, and no reservation binds its minimum.
	partial bool
	// repairs is set if its minimum was raised, and this turn is only for the one that it had. The rest has a turn once that is bound.
	repairs bool
	// retakes is set if the room of a promised member's pod has just come free. It goes before the other partial gangs.
	retakes bool
	// announcing is set if what it lacks are announced pods, and not its minimum.
	announcing bool
	// begun is set once its minimum has had its chance, and whole if that is bound or assigned.
	begun, whole bool
	// sparesTried counts the spare members that it has had portions for.
	sparesTried int

	failed *failure
	// unheld is the attempt that has found no room for members that it has lost, or may lose. whyUnheld is its reason, if the gang is still whole.
	unheld    *failure
	whyUnheld *events.Reason
	// preempting is set if it will fit once its victims have gone.
	preempting *reservations.Reservation
	why        *events.Reason
}

// newTurn brings a gang's plan and its victims up to date with the news.
func (a *allocator) newTurn(gang *cluster.Gang) *turn {
	a.queue.Reset(gang)
	if e := a.queue.Of(gang); e != nil {
		if a.reservations.MaturedSince(gang, e.Note.lastTurn) {
			a.queue.ReviewSoon() // it may now be the reason why others wait
		}
		e.Note.lack, e.Note.lastTurn = nil, a.state.Now
	}
	news := a.inbox.news[gang]
	a.evictions.TakeRefusals(gang, news.Refusals)
	t := &turn{gang: gang, plan: plan.Follow(a.state, gang, news)}
	a.cycle.turns[gang] = t
	a.followFaults(t)
	// This must cost nothing, since it is asked again for every pod of a gang that arrives or is being bound.
	if t.competes() {
		keepsRoom, waiting := len(gang.Holds())+len(t.plan.Reopened) > 0 || t.plan.Broken(), gang.Tally[cluster.Waiting] > 0 || len(gang.Promised()) > 0
		hasLost := len(news.Losses) > 0 || (len(news.Vacated) > 0 && gang.Restarts())
		t.hasMembersToPlace = keepsRoom || t.plan.UnderRepair() || hasLost || (waiting && gang.LackingNext(cluster.Tally.Placeable).Met())
		t.repairs = gang.Repairing()
		t.partial = t.hasMembersToPlace && !a.evictions.HasEvicted(gang) && (keepsRoom || t.repairs || a.idles(gang)) && !a.state.Outgrown(gang)
		t.retakes = t.partial && t.plan.LostPromised()
	}
	return t
}

// competes reports whether the gang may take room. Admission may have seen a fault take its last pod, and has yet to see that it is under repair.
func (t *turn) competes() bool { return t.gang.Admitted() || t.plan.Broken() || t.gang.Restarts() }

// idles reports whether a gang takes room and cannot yet use it. Promised members count even
// if nothing is held for them, as after the loss of the log. One that is growing waits its turn.
func (a *allocator) idles(gang *cluster.Gang) bool {
	return gang.Tally[cluster.Bound]+gang.Tally[cluster.Assigned] > 0 &&
		((!gang.Started() && !gang.Growing()) || len(gang.Promised()) > 0 || a.state.Unmet(gang, nil) != nil)
}

// begin places the minimum. The turn ends there unless there are spare members to place.
func (a *allocator) begin(t *turn) {
	t.begun, a.cycle.served = true, append(a.cycle.served, t)
	if t.entry != nil {
		t.members = members.New(a.state, a.snapshot, t.gang, &t.plan)
		a.queue.SetPartial(t.entry, t.partial)
	}
	if wakeAt, overdue := a.evictions.FollowBroken(t.gang); overdue {
		a.queue.ReviewSoon() // its room may let a waiting gang start
	} else {
		a.queue.AwaitTime(t.gang, wakeAt)
	}
	if t.plan.State() == plan.PreBinding { // everything stays as it is until the claims are ready
		t.why = t.plan.Why()
		a.queue.AwaitCatalogue(t.gang)
	} else {
		a.placeMinimum(t)
	}
	if t.entry != nil {
		t.entry.HasMinimum = t.whole || t.plan.State() == plan.PreBinding
		a.queue.SetPartial(t.entry, t.partial && !t.whole)
	}
	if !t.whole || t.repairs || t.entry == nil || t.preempting != nil || t.plan.Vacancies() <= 0 || len(t.members.List) == 0 {
		a.end(t)
		return
	}
	t.members.List = t.members.List[:min(len(t.members.List), t.plan.Vacancies())]
	if len(a.snapshot.Assumed(t.gang).Amounts) > 0 && !t.partial && t.unheld == nil {
		a.reserve(t.gang, nil) // it has what it was waiting for
	}
}

// placeMinimum tries free room, then the room of victims, and last holds what it can for a running gang's repair.
func (a *allocator) placeMinimum(t *turn) {
	gang, evicted := t.gang, a.evictions.WhyEvicted(t.gang)
	a.followProgress(t)
	// A victim that still runs may yet be reprieved, so its holds stay.
	keepsHolds := (t.plan.KeepsHolds() || (evicted != nil && !t.plan.State().GaveUp())) && gang.Admitted()
	if !keepsHolds {
		a.reopenHolds(t)
	}
	for _, pod := range t.plan.Reopened {
		a.snapshot.ForgetPod(pod)
	}
	var exempt []*reservations.Reservation
	if gang.Admitted() {
		exempt = a.makeWhole(t, evicted)
	}
	var due []plan.Standby
	mayHold := t.entry != nil && t.competes() && t.preempting == nil && a.evictions.WhyEvicted(gang) == nil && !a.keepsBeingRefused(t)
	if mayHold && (!t.whole || t.plan.UnderRepair()) {
		due = a.holdRoom(t, exempt)
	}
	a.replace(t, due)
}

// makeWhole returns the reservations that gave way to the queue's share.
func (a *allocator) makeWhole(t *turn, evicted *events.Reason) (exempt []*reservations.Reservation) {
	if t.why = cmp.Or(evicted, t.plan.Why(), a.whyRefused(t), members.WhyNotReady(t.gang), members.WhyUnpreviewed(t.gang, a.settings)); t.why == nil && t.entry != nil {
		if t.why, exempt = a.completeMinimum(t); t.why == nil && !t.repairs {
			t.why = a.placeAnnounced(t)
		}
	}
	if t.whole = t.why == nil; !t.whole && !a.preempt(t, exempt, t.announcing) && a.evictions.IsReleasable(t.gang) {
		a.restartElsewhere(t)
	}
	return exempt
}

// completeMinimum places what the minimum lacks, or says why it cannot. It also returns the reservations that gave way to the queue's share.
func (a *allocator) completeMinimum(t *turn) (why *events.Reason, exempt []*reservations.Reservation) {
	if !t.partial && !t.entry.HasMinimum && a.queue.AwaitFirst(t.entry) {
		return &events.Reason{Cause: events.NotFirst, Name: t.entry.Queue}, nil
	}
	lacking, needed, why := t.members.Gather()
	if why != nil || !needed {
		return why, nil
	}
	minimum := request{snapshot.Minimum, lacking, len(t.members.List)}
	why = a.place(t, minimum, nil)
	if t.failed != nil && a.settings.Evict && !a.reservations.Empty() && !a.state.NeverPreempts(t.gang) {
		if exempt = a.reservations.Reclaimable(new(a.contender(t.entry, nil)), t.failed.ceilings, t.failed.Failure); len(exempt) > 0 {
			why = a.place(t, minimum, exempt)
		}
	}
	return why, exempt
}

// placeAnnounced places the members that minResources counts beyond the minimum, as they come. The first pods idle without them.
func (a *allocator) placeAnnounced(t *turn) *events.Reason {
	count := min(t.members.Within(a.state.Unmet(t.gang, a.snapshot.Assumed(t.gang).Amounts)), t.plan.Vacancies())
	if count <= 0 || t.plan.State() == plan.PreBinding {
		return nil
	}
	if _, closed := a.snapshot.Ledger().Ceilings(t.entry.Queue); closed != nil && closed.Cause != events.QueueNotOpen {
		return closed // they may join a gang in a closed queue, but not in one whose limits are not known
	}
	t.partial, t.announcing = true, true
	a.queue.SetPartial(t.entry, true)
	t.members.FormSubgroups()
	count = t.members.Portion(count)
	rest := len(t.members.List) - count
	why := a.place(t, request{snapshot.AsManyAsFit, cluster.Minimum{}, count}, nil)
	if why != nil {
		t.members.List = t.members.List[:len(t.members.List)-rest]
	}
	t.announcing = why != nil
	return why
}

// restartElsewhere releases a gang that cannot be repaired where it is, and would fit if it began anew.
func (a *allocator) restartElsewhere(t *turn) {
	if t.failed == nil || t.announcing {
		return
	}
	who := reservations.Contender{Ticket: &t.entry.Ticket}
	released, retryAt := a.evictions.ReleaseItself(&who, &t.plan, t.members)
	if a.queue.AwaitTime(t.gang, retryAt); released {
		t.why = a.evictions.WhyEvicted(t.gang)
	}
}

// placeSpares places a portion of the spare members if others compete for the room, and else all that fit.
func (a *allocator) placeSpares(t *turn, contested bool) {
	if a.queue.AwaitFirst(t.entry) {
		t.why = &events.Reason{Cause: events.NotFirst, Name: t.entry.Queue}
		a.end(t)
		return
	}
	t.members.FormSubgroups() // the last portion may have made some subgroups whole
	if contested {
		count := t.members.Portion(1 + t.sparesTried/portionDivisor)
		if t.sparesTried += count; count < len(t.members.List) {
			if a.place(t, request{snapshot.AsManyAsFit, cluster.Minimum{}, count}, nil) == nil {
				return
			}
			t.members.FormSubgroups()
		}
	}
	t.why = a.place(t, request{snapshot.AsManyAsFit, cluster.Minimum{}, len(t.members.List)}, nil)
	a.preempt(t, nil, true)
	a.end(t)
}

// preempt plans the evictions that let in what the last attempt left out, which may be beyond the minimum.
// It reports whether the gang now waits for victims.
func (a *allocator) preempt(t *turn, exempt []*reservations.Reservation, beyondMinimum bool) bool {
	if !a.settings.Evict || t.failed == nil || t.plan.State() == plan.PreBinding || a.awaitsStalled(t) {
		return false
	}
	starts := len(t.gang.Used) == 0 && !beyondMinimum
	if starts {
		if why, retryAt := a.announced.AdmitPreemptor(t.gang, &t.members.List[0].Needs); why != nil || a.announced.IsHopeless(t.gang) {
			a.queue.AwaitTime(t.gang, retryAt)
			t.why = cmp.Or(why, t.why)
			return false
		}
	}
	out := a.evictions.Preempt(preemption.Request{
		Contender: a.contender(t.entry, exempt), Plan: &t.plan, Members: t.members,
		Minimum: t.failed.problem.Minimum, Spares: beyondMinimum, Entitled: t.announcing || t.members.AreReplicas(),
		Failure: t.failed.Failure, RetryAt: t.entry.Note.retryAt,
	})
	t.preempting, t.why, t.entry.Note.retryAt = out.Reservation, cmp.Or(out.Why, t.why), out.RetryAt
	if out.RetryAt.After(a.state.Now) {
		a.queue.AwaitTime(t.gang, out.RetryAt)
	}
	if starts && t.preempting != nil && len(t.preempting.Seats) > 0 {
		a.announced.Clears(t.gang, t.preempting.Seats[0].Node)
	}
	return t.preempting != nil
}

// end settles what the gang waits for, reserves and evicts.
func (a *allocator) end(t *turn) {
	next := t.preempting
	if t.entry != nil {
		a.queue.Deactivate(t.entry)
		if a.requeue(t, t.failed); t.whole && t.unheld != nil {
			a.requeue(t, t.unheld)
			a.queue.SetPartial(t.entry, true)
		}
		if next == nil && t.plan.State() != plan.PreBinding {
			next = a.planReservation(t)
		}
		a.wakeStalled(t.entry)
	}
	a.reserve(t.gang, next)
	if t.preempting == nil {
		a.queue.AwaitNodes(t.gang, a.evictions.CallOff(t.gang))
	}
	if !t.whole || t.repairs || t.entry == nil {
		return
	}
	if t.plan.State() == plan.PreBinding {
		t.why = nil // the turn after this plan is recorded says that it waits for claims
	} else if t.whyUnheld != nil {
		t.why = t.whyUnheld
	} else if t.why = cmp.Or(t.why, t.members.ClaimFault); t.why != nil {
		t.why.Spare = true
	} else if t.plan.HoldsNoPromises() {
		t.why = &events.Reason{Cause: events.NoProgress}
	}
}

func (a *allocator) placementDecision(t *turn) events.Event {
	decision, nodes := t.plan.Decision(a.evictions.Of(t.gang))
	a.queue.AwaitNodes(t.gang, nodes)
	a.queue.AwaitTime(t.gang, t.plan.WakeAt)
	return decision
}
