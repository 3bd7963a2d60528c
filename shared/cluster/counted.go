package cluster

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
)

// counted says which resources the totals have: those that some node has or some queue names. No other can be shared
// out or limited. Anybody may make up names for their pods, and every sum for every gang would grow with them.
type counted struct {
	names Set[corev1.ResourceName]
	// mentions counts the nodes and queues by name. Those that it has gained or lost are unsettled until the fold ends.
	mentions  Counts[corev1.ResourceName]
	unsettled Set[corev1.ResourceName]
}

func newCounted() counted {
	c := counted{mentions: Counts[corev1.ResourceName]{}}
	for _, name := range []corev1.ResourceName{corev1.ResourcePods, corev1.ResourceCPU, corev1.ResourceMemory} {
		c.mentions[name] = 1
		c.names.Add(name)
	}
	return c
}

func (c *counted) mention(sign int, lists ...events.Resources) {
	for _, amount := range slices.Concat(lists...) {
		c.mentions.Add(amount.Name, sign)
		if (c.mentions[amount.Name] > 0) != c.names.Has(amount.Name) {
			c.unsettled.Add(amount.Name)
		} else {
			delete(c.unsettled, amount.Name)
		}
	}
}

// Counted returns the amounts of the resources that some node has or some queue names. The totals have only those.
func (s *State) Counted(amounts events.Resources) events.Resources {
	unknown := func(amount events.Amount) bool { return !s.counted.names.Has(amount.Name) }
	if !slices.ContainsFunc(amounts, unknown) {
		return amounts
	}
	return slices.DeleteFunc(slices.Clone(amounts), unknown)
}

// settleCounted takes out of the totals whatever asks for a resource that has come or gone, and counts it anew.
func (s *State) settleCounted() {
	c := &s.counted
	if len(c.unsettled) == 0 {
		return
	}
	pods := Where(maps.Values(s.Pods), func(pod *Pod) bool {
		return slices.ContainsFunc(pod.Needs.Requests, func(amount events.Amount) bool { return c.unsettled.Has(amount.Name) })
	})
	recount := func(sign int) {
		for _, pod := range pods {
			s.count(pod, sign)
			s.take(pod.room(), sign)
		}
		for _, gang := range s.Gangs {
			if holds := gang.Holds(); len(holds) > 0 {
				s.takeHolds(gang, holds, sign)
				s.changes.Gangs.Add(gang)
			}
		}
	}
	recount(-1)
	for name := range c.unsettled {
		if delete(c.names, name); c.mentions[name] > 0 {
			c.names.Add(name)
		}
	}
	recount(+1)
	c.unsettled, s.changes.Counted = nil, true
}
