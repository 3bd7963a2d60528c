package reservations

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// Ceilings returns what limits a contender's problem, beside what is reserved for others, and the reason if its queue takes no new work.
func (t *Table) Ceilings(who *Contender, problem *placement.Problem) (ceilings []quota.Ceiling, closed *events.Reason) {
	ceilings, closed = t.snapshot.Ceilings(who.Gang, problem)
	for i, c := range ceilings {
		kept, _ := t.KeptQuota(who, c.Limit)
		if ceilings[i] = c.Beside(kept); c.IsGuarantee() && who.Purpose == Complete {
			// A gang that ran before the guarantee did must not be broken by it.
			ceilings[i].Left = max(ceilings[i].Left, t.snapshot.Limits().GivenBack(c, who.Gang))
		}
	}
	return ceilings, closed
}

// isOwed reports whether a contender's own queue lacks some of its guarantee of a resource that a reservation
// of another queue keeps beyond any guarantee. The order of queues would miss that under a parent that has none.
func (t *Table) isOwed(c *Contender, res *Reservation) bool {
	mine, theirs := t.state.ExistingQueue(c.Queue), t.state.ExistingQueue(res.Queue)
	unused := func(queue *cluster.Queue, name corev1.ResourceName) int64 {
		if guarantee := t.snapshot.Limits().Guarantee(queue, name); guarantee > 0 {
			return guarantee - t.snapshot.Ledger().Amount(quota.Branch{Queue: queue}, name)
		}
		return 0
	}
	return mine != nil && mine != theirs && slices.ContainsFunc(mine.Guarantee, func(a events.Amount) bool {
		return c.Gang.Asked.Get(a.Name) > 0 && unused(mine, a.Name) > 0 && res.Amounts.Get(a.Name) > max(0, unused(theirs, a.Name))
	})
}

// keeps returns how much of a limit a reservation takes, from those that it binds.
func (t *Table) keeps(res *Reservation, limit quota.Limit) int64 {
	if res.Limit != "" || limit.Kind == quota.Capability {
		if !limit.HasName(res.Ceiling) {
			return 0
		}
		return res.Amounts.Get(limit.Resource)
	}
	ceiling := t.snapshot.Ceiling(limit)
	if ceiling.Left == quota.Unlimited {
		return 0
	}
	known := t.cacheOf(res)
	limit.From, limit.Soft = "", false
	sum, summed := known.keeps[limit]
	if summed {
		return sum
	}
	for node, amounts := range res.room.ByNode {
		if t.snapshot.Limits().Counts(ceiling, res.Gang, res.Queue, node) {
			sum += amounts.Get(limit.Resource)
		}
	}
	if known.keeps == nil {
		known.keeps = map[quota.Limit]int64{}
	}
	known.keeps[limit] = sum
	return sum
}

// KeptFromMost returns how much of a limit is kept by starving gangs that have waited long enough to keep out their equals.
func (t *Table) KeptFromMost(limit quota.Limit) (kept int64) {
	for _, res := range t.byQueue[limit.Queue] {
		if !res.Preempting && t.matured(&res.Ticket) {
			kept += t.keeps(res, limit)
		}
	}
	return kept
}

// Fulfilled returns the gangs that have reserved some of what guarantees or a node group's limit leave, and could have it now.
func (t *Table) Fulfilled() (gangs []*cluster.Gang) {
	for gang, res := range t.of {
		if res.Ceiling == "" {
			continue
		}
		if c, binds := t.ceilingOf(res); !binds || c.Left >= res.Amounts[0].Value {
			gangs = append(gangs, gang)
		}
	}
	return gangs
}

// keepersOf returns the reservations that compete for a limit. All the resources of a capability count as one.
func (t *Table) keepersOf(limit quota.Limit) []*Reservation {
	competes := func(res *Reservation) bool {
		if res.Repairing {
			return false
		}
		if limit.Kind == quota.Capability {
			return res.Ceiling == ""
		}
		return t.keeps(res, limit) > 0
	}
	return cluster.Where(slices.Values(t.byQueue[limit.Queue]), competes)
}

// Under makes a reservation of quota one of the named limit of its queue.
func (res *Reservation) Under(name string) *Reservation {
	res.Ceiling = name
	return res
}

// ceilingOf returns the one that a reservation of quota keeps, if that still binds its gang. One of seats has none.
func (t *Table) ceilingOf(res *Reservation) (quota.Ceiling, bool) {
	if res.Limit == "" || t.state.ExistingQueue(res.Limit) == nil || res.Gang.Group == nil {
		return quota.Ceiling{}, false
	}
	resource := res.Amounts[0].Name
	if res.Ceiling == "" {
		return t.snapshot.Ceiling(quota.Limit{Queue: res.Limit, Resource: resource}), true
	}
	for _, c := range t.snapshot.Limits().Of(res.Gang) {
		if c.Queue == res.Limit && c.Resource == resource && c.HasName(res.Ceiling) {
			return c, true
		}
	}
	return quota.Ceiling{}, false
}

// everLeft is what a ceiling will allow once every job has ended, but for some pods.
func (t *Table) everLeft(c quota.Ceiling, staying []*cluster.Pod) int64 {
	if c.Kind == quota.Capability {
		return c.Capability - t.state.Queues[c.Queue].Total.Lasting.Get(c.Resource) - t.chargedTo(c.Limit, staying)
	}
	left := t.snapshot.Limits().Ever(c.Limit)
	for _, pod := range staying {
		if t.snapshot.Counts(c, pod) {
			left -= pod.Needs.Requests.Get(c.Resource)
		}
	}
	return max(left, c.Left)
}

// capsIn returns a gauge's caps beside the seats of a view.
func (t *Table) capsIn(g *Gauge, view View) (caps []quota.Ceiling) {
	for _, limit := range g.Caps {
		var kept int64
		for i, res := range t.onNodes {
			if view.reservations&(1<<i) != 0 {
				kept += t.keeps(res, limit)
			}
		}
		if ceiling := t.snapshot.Ceiling(limit); ceiling.Nodes != nil {
			caps = append(caps, ceiling.Beside(kept))
		}
	}
	return caps
}
