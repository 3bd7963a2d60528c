package reservations

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/quota"
)

// givesWay reports whether a starving gang's reservation leaves its room to another queue, because that has less than its share and the
// reserver's would have more with what it reserves. It does until the gang has waited for long, and again while its queue's overdraft is paused.
func (t *Table) givesWay(res *Reservation, queue string) bool {
	if queue == res.Queue || (t.matured(&res.Ticket) && !t.isPaused(res.Queue)) {
		return false
	}
	known := t.cacheOf(res)
	if known.yields.queue != queue {
		mine, theirs := t.state.Queues[queue], t.state.Queues[res.Queue]
		shares, fork := t.snapshot.Pool(res.Gang).Shares, quota.Fork(mine, theirs)
		reserved := t.wantedByOthers(res, t.sumBeside(res, func(other *Reservation) events.Resources { return other.Amounts }))
		some := slices.Clone(reserved)
		for i := range some {
			some[i].Value = 1
		}
		known.yields.queue, known.yields.does = queue, !shares.Admits(theirs, fork, reserved) && shares.Admits(mine, fork, some)
	}
	return known.yields.does
}

// sumBeside adds up something of a reservation, and of the others that starving gangs of its queue have made of the same pool's nodes.
func (t *Table) sumBeside(res *Reservation, of func(*Reservation) events.Resources) events.Resources {
	sum := of(res)
	for _, other := range t.onNodes {
		if other != res && other.Queue == res.Queue && other.starves() && t.snapshot.Pool(other.Gang) == t.snapshot.Pool(res.Gang) {
			sum = sum.Plus(of(other), 1)
		}
	}
	return sum
}

// wantedByOthers narrows some amounts to the resources that other queues ask of a reservation's pool, and to those that are contended if any are.
func (t *Table) wantedByOthers(res *Reservation, amounts events.Resources) events.Resources {
	pool := t.snapshot.Pool(res.Gang)
	asked := pool.Asked(quota.Branch{Queue: t.state.Queues[events.RootQueue]})
	for own := range quota.Branches(t.state.Queues[res.Queue], nil) {
		asked = asked.Plus(pool.Asked(own), -1)
		break
	}
	contended := slices.ContainsFunc(amounts, func(a events.Amount) bool { return pool.Contended().Get(a.Name) > 0 })
	return slices.DeleteFunc(slices.Clone(amounts), func(a events.Amount) bool {
		return asked.Get(a.Name) <= 0 || (contended && pool.Contended().Get(a.Name) == 0)
	})
}

func (t *Table) isPaused(queue string) bool {
	account := t.state.Overdrafts[queue]
	return account != nil && t.state.Now.Before(account.PausedUntil)
}
