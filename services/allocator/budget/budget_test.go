package budget_test

import (
	"testing"
	"time"

	"github.com/muster-scheduler/muster/services/allocator/budget"
	"github.com/muster-scheduler/muster/shared/cluster"
)

func newBudget() (*budget.Budget, *cluster.State) {
	state := cluster.New()
	state.Now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	return budget.New(state), state
}

func TestWorkOfOneKindPutsOffAllKindsForAllGangs(t *testing.T) {
	b, state := newBudget()
	spender, other := &cluster.Gang{}, &cluster.Gang{}
	b.Spend(budget.Reserve, spender, 3_000_000, false)

	if wait := b.Next(budget.Search, other).Sub(state.Now); wait != 3*time.Second {
		t.Errorf("a long search waits for %v", wait)
	}
	// A gang's first plan may run a second ahead.
	if b.Allows(budget.Preempt, other) || b.Denied().Sub(state.Now) != 2*time.Second {
		t.Error("a plan is not put off for 2 s")
	}
	if state.Now = state.Now.Add(2 * time.Second); !b.Allows(budget.Preempt, other) || !b.Denied().IsZero() {
		t.Error("a plan is still put off")
	}
}

func TestAFailedPlanIsRepeatedOnlyAfterAChangeAndAPause(t *testing.T) {
	b, state := newBudget()
	gang := &cluster.Gang{}
	b.Spend(budget.Preempt, gang, 1000, true)
	if state.Now = state.Now.Add(time.Hour); b.Allows(budget.Preempt, gang) {
		t.Error("it is repeated with no change")
	}
	b.Spend(budget.Preempt, gang, 1000, true)
	if b.Changed(budget.Preempt); b.Allows(budget.Preempt, gang) {
		t.Error("it is repeated at once")
	}
	if state.Now = state.Now.Add(2 * time.Second); !b.Allows(budget.Preempt, gang) {
		t.Error("it is not repeated after its pause")
	}
}

func TestFailedSearchesBackOffUntilOneSucceeds(t *testing.T) {
	b, state := newBudget()
	gang := &cluster.Gang{}
	for _, want := range []float64{1, 2, 4, 8, 16, 32, 64, 120, 120} {
		b.Spend(budget.Search, gang, 250_000, true)
		next := b.Next(budget.Search, gang)
		if got := next.Sub(state.Now).Seconds(); got != want {
			t.Fatalf("the pause is %v s, want %v", got, want)
		}
		state.Now = next
	}
	if b.Spend(budget.Search, gang, 0, false); b.Next(budget.Search, gang).After(state.Now) {
		t.Error("the pause outlasts a success")
	}
}
