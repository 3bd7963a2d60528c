package reservations

import (
	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// bindsAnnounced reports whether a starving gang's reservation may keep announced pods out. A first pod costs
// nothing, so it must not buy a way past a higher priority or a better claim, unless that waits for first pods to end.
func (t *Table) bindsAnnounced(res *Reservation, c *Contender) bool {
	if ahead := (c.Queue == res.Queue && res.Priority > c.Priority) || t.compareQueues(c.Ticket, res).rank > 0; !ahead {
		return false
	}
	known := t.cacheOf(res)
	if known.awaitsFirstPods == nil {
		known.awaitsFirstPods = new(t.awaitsFirstPods(res))
	}
	return !*known.awaitsFirstPods
}

// awaitsFirstPods reports whether a reservation needs room of groups that still lack announced pods.
func (t *Table) awaitsFirstPods(res *Reservation) bool {
	lacks := map[*cluster.Gang]bool{}
	firstPods := func(pods []*cluster.Pod) (sum events.Resources) {
		for _, pod := range pods {
			if _, known := lacks[pod.Gang]; !known {
				lacks[pod.Gang] = t.state.Unmet(pod.Gang, nil) != nil
			}
			if !pod.Stays() && (lacks[pod.Gang] || t.outlasts(pod, res.Gang)) {
				sum = sum.Plus(pod.Needs.Requests, 1)
			}
		}
		return sum
	}
	for name, amounts := range res.room.ByNode {
		if node := t.state.ExistingNode(name); node == nil || !node.Allocatable.Covers(amounts.Plus(node.Lasting, 1).Plus(firstPods(node.Members), 1)) {
			return true
		}
	}
	for queue := range t.state.Lineage(res.Queue) {
		if len(queue.Capability) == 0 {
			continue
		}
		needed := res.Amounts.Plus(queue.Total.Lasting, 1).Plus(firstPods(queue.Members()), 1)
		for _, limit := range queue.Capability {
			if needed.Get(limit.Name) > limit.Value {
				return true
			}
		}
	}
	return false
}
