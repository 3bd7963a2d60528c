package reservations

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// bindsAnnounced reports whether a starving gang's reservation may keep announced pods out. A first pod costs
// nothing, so it must not buy a way past a higher priority or a better claim, unless that waits for first pods to end.
func (t *Table) bindsAnnounced(res *Reservation, c *Contender) bool {
	if ahead := (c.Queue == res.Queue && res.Priority > c.Priority) || t.compareQueues(c.Ticket, res).rank > 0; !ahead || res.Gang.Group == nil {
		return false
	}
	known := t.cacheOf(res)
	if known.awaitsFirstPods == nil {
		known.awaitsFirstPods = new(t.awaitsFirstPods(res))
	}
	return !*known.awaitsFirstPods
}

// awaitsFirstPods reports whether a reservation needs room or quota of groups that still lack announced pods.
func (t *Table) awaitsFirstPods(res *Reservation) bool {
	unmet := map[*cluster.Gang]events.Resources{}
	staying := func(pods []*cluster.Pod) []*cluster.Pod {
		return cluster.Where(slices.Values(pods), func(pod *cluster.Pod) bool {
			if _, known := unmet[pod.Gang]; !known {
				unmet[pod.Gang] = t.state.Unmet(pod.Gang, nil)
			}
			return !pod.Stays() && (unmet[pod.Gang] != nil || t.outlasts(pod, res.Gang))
		})
	}
	for name, needed := range res.room.ByNode {
		node := t.state.ExistingNode(name)
		if node == nil {
			return true
		}
		for _, pod := range staying(node.Members) {
			needed = needed.Plus(pod.Needs.Requests, 1)
		}
		if !node.Allocatable.Covers(needed.Plus(node.Lasting, 1)) {
			return true
		}
	}
	ceilings, _ := t.snapshot.Ledger().Ceilings(res.Queue)
	return slices.ContainsFunc(append(ceilings, t.snapshot.Limits().Of(res.Gang)...), func(c quota.Ceiling) bool {
		clear(unmet)
		left := t.everLeft(c, staying(t.snapshot.Holders(c)))
		for _, remainder := range unmet { // admission charges those too
			left -= remainder.Get(c.Resource)
		}
		return left < max(res.Amounts.Get(c.Resource), res.Gang.Group.MinResources.Get(c.Resource)-res.Gang.Used.Get(c.Resource))
	})
}
