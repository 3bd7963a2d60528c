package cluster_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

func TestResourceQuotaIsBlamedForMissingPods(t *testing.T) {
	const requestedGPUs = "requests." + gpu
	quota := func(name corev1.ResourceName, hard, used int64, scopes ...corev1.ScopedResourceSelectorRequirement) *events.ResourceQuota {
		return &events.ResourceQuota{Object: object("quota/team"), Scopes: scopes, Hard: events.Resources{{Name: name, Value: hard}}, Used: events.Resources{{Name: name, Value: used}}}
	}
	wait := func(cause events.Cause) *events.Wait {
		return &events.Wait{Group: object("group/g"), Why: &events.Reason{Cause: cause}}
	}
	ofClass := corev1.ScopedResourceSelectorRequirement{ScopeName: corev1.ResourceQuotaScopePriorityClass, Operator: corev1.ScopeSelectorOpIn, Values: []string{"high"}}
	high := &events.PriorityClass{Object: object("class/high"), Value: 9}
	short := log{group("g", "default", 3), pod("a", "g"), wait(events.TooFewPods)}
	empty := log{with(group("g", "default", 3), func(g *events.PodGroup) { g.MinResources = gpus(6) }), wait(events.TooFewPods)}
	driver := log{with(group("g", "default", 1), func(g *events.PodGroup) { g.MinResources = gpus(4) }), node("n", gpus(8)), pod("a", "g", on("n"))}
	for name, c := range map[string]struct {
		log log
		// wantAsks is zero if the quota is not to blame.
		wantAsks int64
	}{
		"there is room for the rest":    {short.then(quota(requestedGPUs, 3, 1)), 0},
		"there is room for only one":    {short.then(quota(requestedGPUs, 3, 2)), 2},
		"the quota came first":          {log{quota(requestedGPUs, 3, 2)}.then(short...), 2},
		"pods are counted":              {short.then(quota("count/pods", 2, 1)), 2},
		"another resource is used up":   {short.then(quota("requests."+widget, 1, 1)), 0},
		"the quota is freed":            {short.then(quota(requestedGPUs, 3, 3), quota(requestedGPUs, 3, 1)), 0},
		"the quota is deleted":          {short.then(quota(requestedGPUs, 3, 3), gone("quota/team")), 0},
		"it waits for something else":   {short.then(quota(requestedGPUs, 3, 3), wait(events.NoRoom)), 0},
		"its pods are out of scope":     {short.then(high, quota(requestedGPUs, 3, 3, ofClass)), 0},
		"its pods are in scope":         {short.then(pod("a", "g", func(p *events.Pod) { p.Priority = 9 }), quota(requestedGPUs, 3, 3, ofClass), high), 2},
		"only minResources tells":       {empty.then(quota(requestedGPUs, 8, 4)), 6},
		"minResources fits":             {empty.then(quota(requestedGPUs, 8, 2)), 0},
		"its limits are what is over":   {short.then(pod("a", "g", func(p *events.Pod) { p.Limits = events.Resources{{Name: corev1.ResourceCPU, Value: 4}} }), quota(corev1.ResourceLimitsCPU, 9, 4)), 8},
		"its announced pods are over":   {driver.then(quota(requestedGPUs, 3, 1)), 3},
		"its announced pods fit":        {driver.then(quota(requestedGPUs, 4, 1)), 0},
		"its released launcher is over": {log{mpiJob("g", 1), with(group("g", "default", 2), ownedBy(events.KindMPI)), pod("a", "g", on("n")), quota("pods", 1, 1), launcher("g", false)}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			state, restored := c.log.fold(), cluster.New()
			fold(restored, state.Snapshot()...)
			why := state.Why(gangOf(state, "g"))
			var asks int64
			if why != nil && why.Cause == events.OverResourceQuota && why.Name == "team" {
				asks = why.Asks[0].Value
			}
			if asks != c.wantAsks || !why.Equal(restored.Why(gangOf(restored, "g"))) {
				t.Errorf("the reason is %s, and %s after a checkpoint; want the quota blamed for %d", events.JSON(why), events.JSON(restored.Why(gangOf(restored, "g"))), c.wantAsks)
			}
		})
	}
}
