package nodepools

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// part is the amounts that are filed under one key.
type part[K comparable] struct {
	key     K
	amounts events.Resources
}

// parts is a list and not a map, since most queues use one or two kinds of node. It has no empty parts.
type parts[K comparable] []part[K]

func (ps parts[K]) plus(key K, amounts events.Resources, times int) parts[K] {
	at := slices.IndexFunc(ps, func(p part[K]) bool { return p.key == key })
	if at < 0 {
		at, ps = len(ps), append(ps, part[K]{key: key})
	}
	if ps[at].amounts = ps[at].amounts.Plus(amounts, times); len(ps[at].amounts) == 0 {
		return slices.Delete(ps, at, at+1)
	}
	return ps
}

// sum adds up the parts that a test picks. The result must not be changed.
func (ps parts[K]) sum(picks func(K) bool) (total events.Resources) {
	for _, p := range ps {
		if picks(p.key) {
			total = add(total, p.amounts)
		}
	}
	return total
}

func add(total, amounts events.Resources) events.Resources {
	if total == nil {
		return amounts
	}
	return total.Plus(amounts, 1)
}

// totals are parts for each branch of the queues' tree.
type totals[K comparable] map[quota.Branch]parts[K]

func (t totals[K]) add(queue *cluster.Queue, key K, amounts events.Resources, times int) {
	for b := range quota.Branches(queue, nil) {
		if t[b] = t[b].plus(key, amounts, times); len(t[b]) == 0 {
			delete(t, b)
		}
	}
}
