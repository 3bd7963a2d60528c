package core_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
)

// fragile is a core that panics in any round in which breaks holds.
type fragile struct{ breaks func() bool }

func (fragile) Observe(*cluster.Changes) {}
func (fragile) Deadline() time.Time      { return time.Time{} }

func (f fragile) Decide() []events.Event {
	if f.breaks() {
		panic("broken")
	}
	return nil
}

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func object(name string) events.Object {
	return events.Object{UID: types.UID("uid-" + name), Namespace: "team", Name: name}
}

func stateWith(groups int) *cluster.State {
	all := []events.Event{&events.Job{Object: object("job"), Kind: events.KindVolcano}, &events.Synced{}}
	for i := range groups {
		all = append(all, &events.PodGroup{Object: object(fmt.Sprint("g", i)), Queue: "default"})
	}
	state := cluster.New()
	state.Fold(events.Message{Sequence: 1, Time: epoch, Events: all})
	return state
}

func sees(state *cluster.State, name string) bool {
	if job := state.Jobs[object(name).UID]; job != nil {
		return job.Fault == ""
	}
	gang := state.Gangs[object(name).Key()]
	return gang != nil && gang.Group != nil
}

func suspect(state *cluster.State, breaks func(*cluster.State) bool) (*events.Quarantine, error) {
	newCore := func(state *cluster.State, _ events.Settings) core.Core {
		return fragile{func() bool { return breaks(state) }}
	}
	return core.NewDriver(&events.Lead{Service: events.Allocator}, newCore, state).Suspect(&cluster.Changes{}, errors.New("panic: broken"))
}

func TestOnlyTheCausesOfAPanicGoIntoQuarantine(t *testing.T) {
	for seed := range uint64(200) {
		dice := rand.New(rand.NewPCG(seed, 0))
		groups := 1 + dice.IntN(40)
		causes := []string{fmt.Sprint("g", dice.IntN(groups)), fmt.Sprint("g", dice.IntN(groups)), "job"}[dice.IntN(3):]
		slices.Sort(causes)
		causes = slices.Compact(causes)
		state := stateWith(groups)
		var kept []string
		for range len(causes) + 1 {
			q, err := suspect(state, func(s *cluster.State) bool {
				return slices.ContainsFunc(causes, func(name string) bool { return sees(s, name) })
			})
			if err != nil {
				t.Fatal(err)
			}
			if q != nil {
				kept = append(kept, q.Object.Name)
				state.Fold(events.Message{Time: epoch, Events: []events.Event{q}})
			}
		}
		if slices.Sort(kept); !slices.Equal(kept, causes) {
			t.Errorf("seed %d: %q are in quarantine, want %q", seed, kept, causes)
		}
	}
}

func TestPanicWhateverTheGangsHasNoSuspect(t *testing.T) {
	for _, groups := range []int{0, 1, 7} {
		if q, err := suspect(stateWith(groups), func(*cluster.State) bool { return true }); q != nil || !errors.Is(err, core.ErrNoSuspect) {
			t.Errorf("with %d groups: got %+v, %v", groups, q, err)
		}
	}
}

func TestQuarantineOutlastsEditsAndCheckpointsAndThenEnds(t *testing.T) {
	state := stateWith(2)
	q, _ := suspect(state, func(s *cluster.State) bool { return sees(s, "g1") })
	pod := &events.Pod{Object: object("pod"), Group: "g1"}
	bound := &events.Pod{Object: object("bound"), Group: "g1", Node: "a"}
	bound.Needs.Requests = events.Resources{{Name: "cpu", Value: 500}}
	state.Fold(events.Message{Time: epoch, Events: []events.Event{
		pod, bound, q, &events.PodGroup{Object: object("g1"), Queue: "default", MinMember: 5}, &events.Phase{Group: object("g1"), Phase: "Inqueue"},
	}})
	restored := cluster.New()
	restored.Fold(events.Message{Events: state.Snapshot()})
	for _, s := range []*cluster.State{state, restored} {
		gang := s.Gangs[object("g1").Key()]
		if why := s.Why(gang); sees(s, "g1") || gang.Admitted() || why.Cause != events.Quarantined || !strings.Contains(why.Detail, "panic: broken") {
			t.Errorf("in quarantine the gang is %+v, and waits for %+v", gang, why)
		}
		if used := s.Queues["default"].Used; !slices.Equal(used, bound.Needs.Requests) {
			t.Errorf("in quarantine the queue is charged %v", used)
		}
		changes := s.Fold(events.Message{Time: s.QuarantineEnds()})
		if !changes.Gangs.Has(gang) || gang.Group == nil || gang.Group.MinMember != 5 || !s.QuarantineEnds().IsZero() {
			t.Errorf("after the quarantine the gang is %+v", gang)
		}
	}
}

func TestNamesakeInheritsNoQuarantine(t *testing.T) {
	state := stateWith(1)
	q, _ := suspect(state, func(s *cluster.State) bool { return sees(s, "g0") })
	successor := &events.PodGroup{Object: events.Object{UID: "new", Namespace: "team", Name: "g0"}, Queue: "default"}
	state.Fold(events.Message{Time: epoch, Events: []events.Event{q, successor, &events.Gone{UID: q.Object.UID}}})
	if !sees(state, "g0") || len(state.Quarantines) > 0 {
		t.Errorf("the new PodGroup is hidden, or a quarantine is left: %v", state.Quarantines)
	}
}
