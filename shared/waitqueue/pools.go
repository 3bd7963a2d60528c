package waitqueue

import (
	"slices"

	"github.com/tidwall/btree"

	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// Gauge measures the room for pods of one shape.
type Gauge interface {
	// Room is how many of them a node could take now.
	Room(node string) int
}

// Pool is something that gangs wait for more of: one queue's quota of one resource, or room on nodes for one shape.
// Its gangs are counted by how much they need, so that an amount too small for all of them costs one look.
type Pool[G Gauge] struct {
	// Limit is set for quota, and Gauge for nodes.
	Limit quota.Limit
	Gauge G

	key poolKey
	// needs counts the gangs by how much they need, and then by queue.
	needs btree.Map[int64, cluster.Counts[string]]
	// grown lasts until the end of the cycle, and unreviewed until the next review.
	grown, unreviewed bool
	// supply was measured at this version of the Server.
	supply  int64
	version int
}

type poolKey struct {
	limit  quota.Limit
	shape  cluster.Shape
	groups string
}

// want says that a gang cannot be placed unless a pool has so much.
type want[G Gauge] struct {
	pool *Pool[G]
	need int64
}

// IsQuota tells the two kinds of pool apart.
func (p *Pool[G]) IsQuota() bool { return p.Limit.Queue != "" }

// Most is the largest need, and at least 1. A supply need not be counted beyond it.
func (p *Pool[G]) Most() int {
	need, _, _ := p.needs.Max()
	return int(max(1, need))
}

func (p *Pool[G]) count(queue string, need int64, sign int) {
	queues, known := p.needs.Get(need)
	if !known {
		queues = cluster.Counts[string]{}
		p.needs.Set(need, queues)
	}
	queues.Add(queue, sign)
	if len(queues) == 0 {
		p.needs.Delete(need)
	}
}

// pools are those that any gang waits for.
type pools[G Gauge] struct {
	byKey   map[poolKey]*Pool[G]
	ofNodes cluster.Set[*Pool[G]]
	ofQueue cluster.Index[string, *Pool[G]]

	freedNodes, freedQueues cluster.Set[string]
	grown                   []*Pool[G]
}

// AwaitQuota has a gang tried again once a limit has grown, and allows so much.
func (q *Queue[N, G]) AwaitQuota(e *Entry[N, G], limit quota.Limit, need int64) {
	q.pools.ofQueue.Add(limit.Queue, q.subscribe(e, poolKey{limit: limit}, need))
}

// AwaitingQuotaOf returns the gangs that await any of one queue's limits. It looks at every entry.
func (q *Queue[N, G]) AwaitingQuotaOf(queue string) (gangs cluster.Set[*cluster.Gang]) {
	for gang, e := range q.byGang {
		if slices.ContainsFunc(e.wants, func(w want[G]) bool { return w.pool.Limit.Queue == queue }) {
			gangs.Add(gang)
		}
	}
	return gangs
}

// AwaitRoom has a gang tried again once room for a shape has grown, and is enough for so many pods.
// groups is equal for gangs that may use the same node groups. It returns the gauge that all such gangs share.
func (q *Queue[N, G]) AwaitRoom(e *Entry[N, G], shape cluster.Shape, groups string, need int, newGauge func() G) G {
	pool := q.subscribe(e, poolKey{shape: shape, groups: groups}, int64(need))
	if !q.pools.ofNodes.Has(pool) {
		pool.Gauge = newGauge()
		q.pools.ofNodes.Add(pool)
	}
	return pool.Gauge
}

func (q *Queue[N, G]) subscribe(e *Entry[N, G], key poolKey, need int64) *Pool[G] {
	pool := q.pools.byKey[key]
	if pool == nil {
		pool = &Pool[G]{Limit: key.limit, key: key}
		q.pools.byKey[key] = pool
	}
	pool.count(e.Queue, need, +1)
	e.wants = append(e.wants, want[G]{pool, need})
	return pool
}

func (ps *pools[G]) unsubscribe(queue string, wants []want[G]) {
	for _, w := range wants {
		if w.pool.count(queue, w.need, -1); w.pool.needs.Len() == 0 {
			delete(ps.byKey, w.pool.key)
			delete(ps.ofNodes, w.pool)
			ps.ofQueue.Remove(w.pool.Limit.Queue, w.pool)
		}
	}
}

// Freed tells of room that has come free without the state showing it, as when a reservation ends.
func (q *Queue[N, G]) Freed(nodes, queues []string) {
	q.pools.freedNodes.Add(nodes...)
	q.pools.freedQueues.Add(queues...)
}

// AllFreed has every pool count as grown in this cycle.
func (q *Queue[N, G]) AllFreed() {
	q.pools.markGrown(q.state)
	for _, pool := range q.pools.byKey {
		q.pools.mark(pool)
	}
}

func (ps *pools[G]) observe(changes *cluster.Changes) {
	if len(ps.ofNodes) > 0 {
		for node := range changes.FreedNodes {
			ps.freedNodes.Add(node.Name)
		}
	}
	if len(ps.ofQueue) > 0 {
		for queue := range changes.FreedQueues {
			ps.freedQueues.Add(queue.Name)
		}
	}
}

// markGrown marks the pools that the freed nodes and queues add to.
func (ps *pools[G]) markGrown(state *cluster.State) {
	for name := range ps.freedQueues {
		for queue := range state.Lineage(name) {
			for pool := range ps.ofQueue[queue.Name] {
				ps.mark(pool)
			}
		}
	}
	if len(ps.freedNodes) > 0 {
		for pool := range ps.ofNodes {
			if !pool.grown && ps.gainsFromFreedNodes(pool) {
				pool.unreviewed = true
				ps.mark(pool)
			}
		}
	}
	ps.freedNodes, ps.freedQueues = nil, nil
}

func (ps *pools[G]) gainsFromFreedNodes(pool *Pool[G]) bool {
	for name := range ps.freedNodes {
		if pool.Gauge.Room(name) > 0 {
			return true
		}
	}
	return false
}

func (ps *pools[G]) mark(pool *Pool[G]) {
	if !pool.grown {
		pool.grown = true
		ps.grown = append(ps.grown, pool)
	}
}

// AnyPoolGrew reports whether something that the gang waits for has grown since the last cycle.
func (e *Entry[N, G]) AnyPoolGrew() bool {
	return slices.ContainsFunc(e.wants, func(w want[G]) bool { return w.pool.grown })
}

// RoomGrewSinceReview is AnyPoolGrew for nodes alone, and for all the cycles since the last review.
func (e *Entry[N, G]) RoomGrewSinceReview() bool {
	return slices.ContainsFunc(e.wants, func(w want[G]) bool { return w.pool.unreviewed })
}

// Supplied reports whether each of the gang's pools has enough, and one that has grown has any.
func (e *Entry[N, G]) Supplied(supply func(*Pool[G]) int64) (gains bool) {
	for _, w := range e.wants {
		amount := supply(w.pool)
		if amount < w.need {
			return false
		}
		gains = gains || (w.pool.grown && amount > 0)
	}
	return gains
}
