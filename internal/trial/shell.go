package trial

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
)

// act stands in for the allocator's shell during a trial, and returns the facts that a decision leads to.
// Victims go at once. Pods are bound only if eviction is on, because only it treats them otherwise than assigned ones.
func (c *Cluster) act(decision events.Event) (facts []events.Event) {
	plan, isPlan := decision.(*events.Placement)
	if !isPlan || c.depth == 0 || !c.Settings.Evict {
		return nil
	}
	for _, member := range plan.Members {
		if pod := c.Pods[member.Pod]; pod != nil && pod.Node == "" && !member.Preparing && !plan.BackingOff() {
			bound := *pod.Pod
			bound.Node, bound.Phase, bound.Since = member.Node, corev1.PodRunning, c.Now
			facts = append(facts, &bound)
		}
	}
	for _, victim := range plan.Victims {
		victim.Pods = slices.DeleteFunc(slices.Clone(victim.Pods), func(uid types.UID) bool { return c.Pods[uid] == nil })
		for _, uid := range victim.Pods {
			facts = append(facts, &events.Gone{UID: uid})
		}
		if len(victim.Pods) > 0 {
			c.Evicted = append(c.Evicted, Eviction{victim, plan.Group.Key()})
		}
	}
	return facts
}
