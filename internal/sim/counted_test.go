package sim_test

import (
	"testing"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
)

func TestResourceIsCountedWhileANodeOrQueueHasIt(t *testing.T) {
	t.Parallel()
	const widget = "example.test/widget"
	s := sim.New(sim.Settings())
	bound := sim.Pod("bound", "g", "worker", widget+"=2")
	bound.Spec.NodeName = "a"
	s.Apply(sim.Node("a"), sim.PodGroup("g", 1), bound, sim.Pod("waits", "g", "worker", widget+"=5"))
	expect := func(when string, used, asked int64) {
		t.Helper()
		total := s.State.Queues[events.RootQueue].Total
		if total.Used.Get(widget) != used || s.State.Nodes["a"].Used.Get(widget) != min(used, 2) || total.Asked.Get(widget) != asked {
			t.Errorf("%s, the queues have %+v and the node %v, want %d used and %d asked for", when, total, s.State.Nodes["a"].Used, used, asked)
		}
	}
	expect("at first", 0, 0)
	s.Apply(sim.Node("a", widget+"=6"))
	expect("once the node has 6", 2, 5)
	s.Apply(sim.Node("a"))
	expect("once it has none again", 0, 0)
	s.Apply(sim.Queue("default", widget+"=6"), sim.Node("b", widget+"=8"))
	expect("under a capability of 6", 2, 5)
	s.Apply(sim.Queue("default", widget+"=7"))
	expect("under a capability of 7", 7, 0)
	must(t, s.Verify())
}
