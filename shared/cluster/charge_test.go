package cluster_test

import (
	"testing"
	"time"

	"github.com/muster-scheduler/muster/events"
)

func TestAPodThatAnEarlierVersionPlacedKeepsItsProtection(t *testing.T) {
	protect := func(p *events.Pod) { p.Protected, p.Cooldown = true, time.Hour }
	for queue, want := range map[string]events.Protection{"": {Protected: true, Cooldown: time.Hour}, "q": {}} {
		plan := assign("g", "p", "n")
		plan.Queue = queue
		state := log{node("n", gpus(8)), group("g", "q", 1), pod("p", "g", protect)}.fold()
		fold(state, plan)
		fold(state, pod("p", "g", protect, on("n")))
		if got := state.Pods["pod/p"].ProtectionFromGuarantees(); got != want {
			t.Errorf("with the queue %q in its placement, it has %+v, want %+v", queue, got, want)
		}
	}
}
