package plan_test

import (
	"testing"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/plan"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// binding has a on its way to n1, and b to n2.
func binding(t *testing.T) *story {
	t.Helper()
	s := newStory(t)
	s.turn(plan.Idle)
	s.turn(plan.Binding, s.put("a", "n1"), s.put("b", "n2"))
	return s
}

// retrying has had the bind of b refused. That of a is still in flight.
func retrying(t *testing.T) *story {
	t.Helper()
	s := binding(t)
	s.refuse("b")
	s.turn(plan.Retrying)
	return s
}

// preBinding waits for the volume of a.
func preBinding(t *testing.T) *story {
	t.Helper()
	s := newStory(t)
	s.turn(plan.PreBinding, s.putWithClaim("a", "n1"), s.put("b", "n2"))
	return s
}

func TestBindingEndsOnceAllAreSeenBoundHoweverLongThatTakes(t *testing.T) {
	s := binding(t)
	s.bind("a")
	s.pass(time.Hour)
	s.turn(plan.Binding)
	s.turn(plan.Binding, s.put("c", "n1"))
	s.bind("b")
	s.turn(plan.Binding)
	s.bind("c")
	s.turn(plan.Idle)
	check(t, "the placement", s.gang.Placement, nil)
}

func TestAPlanThatHasNotChangedIsNotRecordedAgain(t *testing.T) {
	for _, s := range []*story{binding(t), retrying(t), preBinding(t)} {
		s.pass(time.Second)
		p := plan.Follow(s.state, s.gang, plan.News{})
		decision, _ := p.Decision(nil)
		check(t, "the decision while "+p.State().String(), decision, nil)
	}
}

func TestARefusedMemberIsPlacedAgainUntilTheGangIsWhole(t *testing.T) {
	s := retrying(t)
	check(t, "reopened", s.plan.Reopened, []*cluster.Pod{s.pod("b")})
	check(t, "avoided", s.plan.Avoid(), []string{"n2"})

	s.turn(plan.Retrying, s.put("b", "n1"))
	s.bind("a", "b")
	s.turn(plan.Idle)
	check(t, "the placement", s.gang.Placement, nil)
}

func TestARepeatedRefusalDoesNotUndoTheNextTry(t *testing.T) {
	s := binding(t)
	s.refuse("b")
	old := s.news
	s.turn(plan.Retrying, s.put("b", "n2"))
	s.news = old
	s.turn(plan.Retrying)
	check(t, "reopened", s.plan.Reopened, nil)
}

func TestAMemberThatGoesUnboundCountsAsAFailedBind(t *testing.T) {
	s := binding(t)
	s.fold(&events.Gone{UID: "pod/b"})
	s.turn(plan.Retrying)
}

func TestPatienceRunsFromTheFirstRefusal(t *testing.T) {
	s := binding(t)
	s.pass(time.Hour)
	s.refuse("b")
	s.turn(plan.Retrying, s.put("b", "n1"))
	s.pass(29 * time.Second)
	s.refuse("b")
	s.turn(plan.Retrying)
	check(t, "wakes in", s.wakesIn(), time.Second)
	s.pass(time.Second)
	s.turn(plan.Overdue)
	check(t, "why", s.plan.Why(), &events.Reason{Cause: events.BindRefused, Detail: "denied"})
}

func TestAnOverdueGangIsRolledBackOnceItsBindsHaveLanded(t *testing.T) {
	s := retrying(t)
	s.pass(time.Hour)
	s.turn(plan.Overdue)
	s.bind("a")
	s.turn(plan.RollingBack)
	check(t, "to roll back", s.gang.Placement.Members, []events.Assignment{{Pod: "pod/a", Node: "n1"}})

	s.pass(time.Hour)
	s.turn(plan.RollingBack)
	s.fold(&events.Gone{UID: "pod/a"})
	s.turn(plan.Idle)
	check(t, "still avoided", s.plan.Avoid(), []string{"n2"})
}

func TestAnOverdueGangThatBecomesWholeIsLeftToRun(t *testing.T) {
	s := retrying(t)
	s.turn(plan.Retrying, s.put("b", "n1"))
	s.pass(30 * time.Second)
	s.turn(plan.Overdue)
	s.bind("a", "b")
	s.turn(plan.Idle)
}

func TestAGangThatHasItsMinimumBacksOffWithoutARollback(t *testing.T) {
	s := binding(t)
	s.turn(plan.Binding, s.put("c", "n1"))
	s.bind("a")
	s.refuse("b")
	s.turn(plan.Retrying, s.put("b", "n1"))
	s.pass(30 * time.Second)
	s.turn(plan.Overdue)
	s.bind("c")
	s.refuse("b")
	s.turn(plan.BackingOff)
	check(t, "to roll back", s.gang.Placement.Members, nil)
	s.pass(10 * time.Second)
	s.turn(plan.Idle)
}

func TestEachBackOffIsTwiceAsLongUpToFiveMinutes(t *testing.T) {
	s := newStory(t)
	for _, seconds := range []time.Duration{10, 20, 40, 80, 160, 300, 300} {
		s.turn(plan.Binding, s.put("a", "n1"), s.put("b", "n2"))
		s.refuse("a")
		s.refuse("b")
		s.turn(plan.Retrying)
		s.pass(30 * time.Second)
		s.turn(plan.RollingBack)
		check(t, "the pause in seconds", s.wakesIn()/time.Second, seconds)
		s.pass(s.wakesIn() - time.Second)
		s.turn(plan.RollingBack)
		s.pass(time.Second)
		s.turn(plan.Idle)
	}
}

func TestTheWholeGangWaitsForOneClaimAndIsThenPlacedAgain(t *testing.T) {
	s := preBinding(t)
	s.turn(plan.PreBinding)
	check(t, "b, which has no claim, is kept back", s.pod("b").Assignment.Preparing, true)
	check(t, "why", s.plan.Why(), &events.Reason{Cause: events.ClaimsPending, Need: 1})

	s.provision()
	s.turn(plan.Idle)
	check(t, "reopened", s.plan.Reopened, []*cluster.Pod{s.pod("a"), s.pod("b")})
}

func TestALaterClaimInterruptsAStateAndThenReturnsToIt(t *testing.T) {
	for was, s := range map[plan.State]*story{plan.Binding: binding(t), plan.Retrying: retrying(t)} {
		s.turn(plan.PreBinding, s.putWithClaim("c", "n1"))
		check(t, "a, which was being bound, is kept back", s.pod("a").Assignment.Preparing, false)
		s.provision()
		s.turn(was)
		check(t, "reopened", s.plan.Reopened, []*cluster.Pod{s.pod("c")})
	}
}

func TestAGangWhoseClaimsFailBacksOff(t *testing.T) {
	for fault, fail := range map[string]func(*story){
		"denied": func(s *story) { s.refuse("a") },
		"its claims did not become ready in time":              func(s *story) { s.pass(10 * time.Minute) },
		`PersistentVolumeClaim "data" was deleted`:             func(s *story) { s.fold(&events.Gone{UID: "claim/data"}) },
		"node n2 was deleted":                                  func(s *story) { s.fold(&events.Gone{UID: "node/n2"}) },
		"a member went while its claims were being made ready": func(s *story) { s.fold(&events.Gone{UID: "pod/b"}) },
	} {
		t.Run(fault, func(t *testing.T) {
			s := preBinding(t)
			fail(s)
			s.turn(plan.BackingOff)
			check(t, "the fault", s.plan.Why().Detail, fault)
			check(t, "claims kept for writes in flight", len(s.gang.Placement.Claims), 1)
			s.pass(2 * time.Second)
			s.turn(plan.BackingOff)
			check(t, "claims kept after the pause", len(s.gang.Placement.Claims), 0)
			s.turn(plan.Idle)
		})
	}
}

func TestAPartlyBoundGangWaitsForClaimsNoLongerThanForBinds(t *testing.T) {
	s := retrying(t)
	s.bind("a")
	s.turn(plan.PreBinding, s.putWithClaim("b", "n1"))
	s.pass(29 * time.Second)
	s.turn(plan.PreBinding)
	s.pass(time.Second)
	s.turn(plan.RollingBack)
}

func TestBindsInFlightKeepTheirRoomWhenThePodGroupGoes(t *testing.T) {
	s := retrying(t)
	s.fold(&events.Gone{UID: "group/g"})
	s.turn(plan.Binding)
	s.bind("a")
	s.turn(plan.Idle)
}
