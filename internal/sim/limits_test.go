package sim_test

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/reason"
)

func TestGangBeyondTheLimitSaysSoAndHarmsNoOther(t *testing.T) {
	t.Parallel()
	const limit = 8192
	s := sim.New(sim.Settings())
	for i := range limit/8 + 1 {
		s.Apply(sim.Node(fmt.Sprint("node-", i), "gpu=8"))
	}
	gang := func(name string) *cluster.Gang {
		return s.State.Gangs[types.NamespacedName{Namespace: sim.Namespace, Name: name}]
	}
	s.Apply(waitingGang("beyond", "default", limit+1, 1, 0)...)
	s.Apply(waitingGang("largest", "default", limit, 1, 0)...)
	if bound := gang("largest").Tally[cluster.Bound]; bound != limit {
		t.Errorf("%d pods of the largest gang are bound, want %d", bound, limit)
	}
	const want = "The gang needs 8193 pods at once, and the limit is 8192."
	if why := s.State.Why(gang("beyond")); why == nil || reason.Message(why) != want {
		t.Errorf("the gang beyond the limit waits for %+v, want %q", why, want)
	}
}
