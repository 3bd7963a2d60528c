package reservations

import (
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// backfills reports whether a gang will have ended before a reservation can use its room.
func (t *Table) backfills(c *Contender, res *Reservation) bool {
	end := c.Lifetime.End(t.state.Now)
	return !end.IsZero() && !end.After(t.usableAt(res))
}

// usableAt is when a reservation can be expected to have all its room, if each pod runs to its deadline. One with none may end at once.
func (t *Table) usableAt(res *Reservation) (at time.Time) {
	known := t.cacheOf(res)
	if known.usable != nil {
		return *known.usable
	}
	if c, binds := t.ceilingOf(res); binds {
		at = t.whenFree(res.Gang, t.snapshot.Holders(c), events.Resources{{Name: c.Resource, Value: c.Left}}, res.Amounts)
	}
	for name, amounts := range res.room.ByNode {
		if node := t.state.ExistingNode(name); node != nil {
			if free := t.whenFree(res.Gang, slices.Clone(node.Members), node.Allocatable.Plus(node.Used, -1), amounts); free.After(at) {
				at = free
			}
		}
	}
	known.usable = new(at)
	return at
}

func (t *Table) whenFree(gang *cluster.Gang, pods []*cluster.Pod, free, wanted events.Resources) (at time.Time) {
	pods = slices.DeleteFunc(pods, func(pod *cluster.Pod) bool { return pod.Stays() || t.outlasts(pod, gang) })
	slices.SortFunc(pods, func(a, b *cluster.Pod) int { return a.End().Compare(b.End()) })
	for i := 0; i < len(pods) && !free.Covers(wanted); i++ {
		free, at = free.Plus(pods[i].Needs.Requests, 1), pods[i].End()
	}
	return at
}
