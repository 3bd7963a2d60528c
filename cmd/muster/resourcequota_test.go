package main

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/explain"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/internal/sim/simtest"
)

func TestExplainRaisesAResourceQuotaForThoseAheadToo(t *testing.T) {
	s := simtest.WithJobs()
	s.Apply(sim.Node("a", "gpu=8"), simtest.GPUQuota(4, 4))
	simtest.SubmitJob(t, s, "first", "default", 2)
	simtest.SubmitJob(t, s, "second", "default", 3)
	simtest.SubmitJob(t, s, "third", "default", 4)
	s.Apply(sim.PodGroup("foreign", 2), sim.Pod("foreign-0", "foreign", "", "gpu=1"))
	s.Advance(10 * time.Second)
	log := exportOf(t, s.Log)
	for name, want := range map[string]string{
		"first":   "raise ResourceQuota gpus to 6 requests.nvidia.com/gpu",
		"second":  "raise ResourceQuota gpus to 9 requests.nvidia.com/gpu",
		"third":   "raise ResourceQuota gpus to 13 requests.nvidia.com/gpu, and then add 1 node like a",
		"foreign": "raise ResourceQuota gpus to 5 requests.nvidia.com/gpu, and then create 1 more pod like foreign-0",
	} {
		var e explain.Explanation
		must(t, json.Unmarshal([]byte(succeeds(t, "", "explain", "podgroup/"+name, "--log", log, "-o", "json")), &e))
		if len(e.Suggestions) == 0 || !strings.HasPrefix(e.Suggestions[0].Text, want) {
			t.Errorf("%s (%s) is told %s, want %q", name, e.Message, events.JSON(e.Suggestions), want)
		}
	}
}
