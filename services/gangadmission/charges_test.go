package gangadmission_test

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/internal/sim/simtest"
)

func TestJobThatWaitsForAResourceQuotaGivesUpItsCharge(t *testing.T) {
	for name, test := range map[string]struct {
		used    int64
		givesUp bool
	}{"the quota is full": {4, true}, "its pods are coming": {0, false}} {
		t.Run(name, func(t *testing.T) {
			s := simtest.WithJobs()
			s.Apply(sim.Node("a", "gpu=8"), sim.Queue("team", "gpu=4"), simtest.GPUQuota(4, test.used))
			simtest.SubmitJob(t, s, "job", "team", 4)
			arrive(s, sim.Pod("g-0", "g", "", "gpu=4"), group("g", 4))
			g := s.State.Gangs[types.NamespacedName{Namespace: sim.Namespace, Name: "g"}]
			if s.Advance(4 * time.Second); g.Admitted() {
				t.Error("g is admitted before the job has been idle for 5 s")
			}
			if s.Advance(2 * time.Second); g.Admitted() != test.givesUp {
				t.Errorf("g is admitted: %t, want %t", g.Admitted(), test.givesUp)
			}
		})
	}
}
