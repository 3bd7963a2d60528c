package preemption

import (
	"testing"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/budget"
	"github.com/muster-scheduler/muster/services/allocator/restraints"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// ringWorld has one gang that has evicted, and has then had two setbacks.
type ringWorld struct {
	*Evictions
	gang *cluster.Gang
}

var ringGroup = events.Object{UID: "group", Name: "group"}

func newRingWorld() *ringWorld {
	w, state := &ringWorld{}, cluster.New()
	state.Fold(events.Message{Time: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), Events: []events.Event{
		&events.PodGroup{Object: ringGroup}, &events.Pod{Object: events.Object{UID: "pod"}, Group: ringGroup.Name, Node: "n"},
	}})
	w.start(state)
	w.rings.noteEviction(w.gang, nil)
	w.rings.setBack(w.gang)
	w.rings.setBack(w.gang)
	w.pass(0)
	return w
}

// start makes a new core from a checkpoint.
func (w *ringWorld) start(old *cluster.State) {
	state := cluster.New()
	state.Fold(events.Message{Time: old.Now, Events: old.Snapshot()})
	w.Evictions, w.gang = New(state, events.Settings{}, nil, nil, budget.New(state), &restraints.Book{}), state.Gangs[ringGroup.Key()]
	w.Observe(state.Everything())
	w.pass(0)
}

// pass folds facts after some time, and then the decisions of a cycle.
func (w *ringWorld) pass(d time.Duration, facts ...events.Event) {
	w.Observe(w.state.Fold(events.Message{Time: w.state.Now.Add(d), Events: facts}))
	w.Refresh()
	w.Observe(w.state.Fold(events.Message{Time: w.state.Now, Events: w.restraints.Decisions()}))
}

func (w *ringWorld) expectTrust(t *testing.T, want bool, when string) {
	t.Helper()
	before := w.rings.trusts(w.gang)
	if w.start(w.state); before != want || w.rings.trusts(w.gang) != want {
		t.Errorf("%s: it may evict is %t, and %t after a checkpoint", when, before, w.rings.trusts(w.gang))
	}
}

func TestAGangInARingAwaitsAChangeHoweverLong(t *testing.T) {
	w := newRingWorld()
	w.pass(100 * time.Hour)
	w.expectTrust(t, false, "with no change")
	w.pass(0, &events.Node{Object: events.Object{UID: "node", Name: "node"}})
	w.expectTrust(t, true, "with a new node")
}

func TestAChangeThatIsUndoneWithinThePauseCounts(t *testing.T) {
	w := newRingWorld()
	w.pass(time.Second, &events.PodGroup{Object: events.Object{UID: "short", Name: "short"}})
	w.pass(time.Second, &events.Gone{UID: "short"})
	w.expectTrust(t, false, "within the pause")
	w.pass(time.Minute)
	w.expectTrust(t, true, "after the pause")
}

func TestARefusedEvictionOutlastsACheckpoint(t *testing.T) {
	w := newRingWorld()
	w.leaveAlone(w.state.Pods["pod"], nil)
	w.pass(0)
	w.start(w.state)
	if left := w.restraints.Of(w.gang).Unevictable["pod"].Sub(w.state.Now); left != time.Minute {
		t.Errorf("the pod is left alone for %v", left)
	}
}
