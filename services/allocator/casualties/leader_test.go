package casualties_test

import (
	"testing"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/services/allocator"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
)

// mortal is a core that decides nothing while its process is down.
type mortal struct {
	core.Core
	down *bool
}

func (m mortal) Decide() []events.Event {
	if *m.down {
		return nil
	}
	return m.Core.Decide()
}

func TestRoomStaysHeldIfTheMemberGoesBetweenTwoLeaders(t *testing.T) {
	cores, down := sim.Cores(), false
	cores[events.Allocator] = func(state *cluster.State, settings events.Settings) core.Core {
		return mortal{allocator.NewCore(state, settings), &down}
	}
	s := sim.NewWith(sim.Settings(), cores)
	s.Apply(sim.Node("dying", "gpu=1"), sim.PodGroup("g", 1), sim.Pod("old", "g", "", "gpu=1"))
	s.Apply(sim.Node("spare", "gpu=1"))
	s.Delete(sim.Node("dying"))
	s.Apply(sim.PodGroup("newcomer", 1), sim.Pod("newcomer", "newcomer", "", "gpu=1"))

	down = true
	s.Delete(sim.Pod("old", "g", ""))
	s.Report(&events.Lead{Service: events.Allocator, Version: "sim", Settings: sim.Settings()})
	down = false
	s.Restart()

	s.Apply(sim.Pod("new", "g", "", "gpu=1"))
	if node := sim.Get(s, sim.Pod("new", "g", "")).Spec.NodeName; node != "spare" {
		t.Errorf("the replacement is on %q, and not on the node that was held for it", node)
	}
}
