package allocator

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/budget"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/services/allocator/reservations"
	"github.com/muster-scheduler/muster/services/allocator/snapshot"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// request is for places for the first so many of a gang's unplaced members.
type request struct {
	goal    snapshot.Goal
	minimum cluster.Minimum
	count   int
}

// failure is a turn's last attempt that left members out, and what bounded it.
type failure struct {
	placement.Result
	members  []snapshot.Member
	problem  *placement.Problem
	ceilings []quota.Ceiling
	view     reservations.View
}

// place assumes room for the members that fit, and returns the reason for the rest.
//
// A preemptor goes before the gangs that starve, but only once its victims have gone and their room
// has proved too little. Or else it would evict, and then take the room that a starving gang keeps.
func (a *allocator) place(t *turn, r request, exempt []*reservations.Reservation) *events.Reason {
	who, others := a.contender(t.entry, exempt), len(t.members.List)-r.count
	who.Early = t.members.Holding() && t.whole && !t.plan.MustReplace(a.evictions.Dooms)
	patient := who
	patient.Preemptor = false
	why := a.attempt(t, r, &patient)
	if !who.Preemptor || t.failed == nil || !a.reservations.GivesWayToStarving(&patient) || !a.evictions.VictimsHaveGone(&who, t.whole || t.announcing) {
		return why
	}
	t.members.FormSubgroups() // the first attempt may have placed spare members
	r.count = len(t.members.List) - others
	return a.attempt(t, r, &who)
}

func (a *allocator) attempt(t *turn, r request, who *reservations.Contender) *events.Reason {
	t.failed = nil
	some := t.members.List[:r.count]
	problem := t.members.Problem(some, r.minimum)
	ceilings, closed := a.reservations.Ceilings(who, problem)
	if closed = cmp.Or(t.gang.Fault(), whyNotMoved(t.gang), closed); closed != nil && !t.mayFinish(closed) {
		return closed
	}
	view := a.reservations.ViewOf(who)
	a.reservations.Show(view)
	problem.Limit(ceilings)

	assumed, cutShort := a.assume(t.gang, some, problem, r.goal)
	if assumed.Nodes != nil {
		if why := a.assign(t, assumed, r.goal); why != nil {
			a.snapshot.Forget(assumed)
			return why
		}
		t.members.Strike(assumed.Nodes)
	}
	if assumed.Failure == nil {
		return nil
	}
	t.failed = &failure{assumed.Result, some, problem, ceilings, view}
	if old := t.gang.Wait; cutShort && old != nil && old.Why.Cause == events.NoRoom && !old.Why.Spare {
		return old.Why // the answer of the last full search stands until the next
	}
	return a.explain(t.failed, who)
}

// mayFinish reports whether the attempt only makes or keeps whole a gang that has begun, as it may in a closed queue.
// One with no pod left must not start where no limit is known.
func (t *turn) mayFinish(closed *events.Reason) bool {
	if t.gang.Tally[cluster.Bound]+t.gang.Tally[cluster.Assigned] == 0 && closed.Cause != events.QueueNotOpen {
		return false
	}
	return (t.partial && !t.whole) || (t.members.Holding() && t.plan.UnderRepair())
}

func (a *allocator) assign(t *turn, assumed snapshot.Assumption, goal snapshot.Goal) *events.Reason {
	if starts := goal == snapshot.Minimum && len(t.gang.Used) == 0; starts {
		if why, retryAt := a.announced.Admit(t.gang, assumed); why != nil {
			a.queue.AwaitTime(t.gang, retryAt)
			return why
		}
	}
	a.snapshot.LimitProtection(&assumed)
	return t.plan.Assign(assumed)
}

// assume gives the search what the budget allows. If that cuts it short, the gang is woken for when it may search in full.
func (a *allocator) assume(gang *cluster.Gang, some []snapshot.Member, problem *placement.Problem, goal snapshot.Goal) (assumed snapshot.Assumption, cutShort bool) {
	next := a.budget.Next(budget.Search, gang)
	if problem.Budget = budget.LongSteps; a.state.Now.Before(next) {
		problem.Budget = budget.QuickSteps
	}
	assumed = a.snapshot.Assume(gang, some, problem, goal)
	if assumed.Nodes == nil && len(problem.Avoid) > 0 {
		problem.Avoid = nil // no other node will do, and the refusal may pass
		assumed = a.snapshot.Assume(gang, some, problem, goal)
	}
	ranOut := assumed.Failure != nil && assumed.Failure.RanOut
	if problem.Budget == budget.LongSteps && assumed.Steps > budget.QuickSteps {
		a.budget.Spend(budget.Search, gang, assumed.Steps/budget.StepsPerLook, ranOut)
	}
	if cutShort = ranOut && problem.Budget == budget.QuickSteps; cutShort {
		a.queue.AwaitTime(gang, next)
	}
	return assumed, cutShort
}

func (a *allocator) explain(f *failure, who *reservations.Contender) *events.Reason {
	if over := f.Failure.OverQuota; over != nil {
		return a.exceeded(who, f.exceeded(), over.Value)
	}
	stuck, need := f.Failure.Stuck, f.Failure.Need
	why := &events.Reason{
		Cause: events.NoRoom, Name: stuck.Role, Obstacles: markOwnHolds(a.nameOwners(f), who.Gang), Need: need, Have: max(0, min(f.Failure.Placed, need-1)),
		Asks: stuck.Needs.Requests.Plus(events.Resources{{Name: corev1.ResourcePods, Value: 1}}, -1),
	}
	if !why.SuitsNoNode() {
		why.Budget = a.snapshot.Limits().Budget(who.Gang, f.Failure.Least)
	}
	if f.Failure.RanOut {
		why.Cause = events.SearchRanOut
	}
	return cmp.Or(f.overNodeGroupCaps(why), why)
}
