package trial

import (
	"maps"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/writes"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// act stands in for the allocator's shell during a trial, and returns the facts that a decision leads to.
// Victims go at once, and so do those that are terminating already.
// Pods are bound only if eviction is on, because only it treats them otherwise than assigned ones.
func (c *Cluster) act(decision events.Event) (facts []events.Event) {
	plan, isPlan := decision.(*events.Placement)
	if !isPlan || c.depth == 0 || !c.Settings.Evict || plan.Empty() {
		return nil
	}
	gang := c.Gangs[plan.Group.Key()]
	for _, bound := range c.Bind(gang) {
		facts = append(facts, bound)
	}
	for _, victim := range writes.EvictionFor(c.State, gang).Victims {
		for _, uid := range victim.Pods {
			facts = append(facts, &events.Gone{UID: uid})
		}
		c.Evicted = append(c.Evicted, Eviction{victim, gang.Key})
	}
	return facts
}

// Bind returns a gang's assigned pods as they would be once they run. It applies nothing.
func (c *Cluster) Bind(gang *cluster.Gang) (pods []*events.Pod) {
	binds, _ := writes.Binds(maps.Values(gang.Pods))
	for _, bind := range binds {
		if bound := *bind.Pod; !bind.Assignment.Preparing {
			bound.Node, bound.Phase, bound.Since, bound.Charge = bind.Assignment.Node, corev1.PodRunning, c.Now, bind.Charge
			pods = append(pods, &bound)
		}
	}
	return pods
}
