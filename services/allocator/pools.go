package allocator

import (
	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/line"
	"github.com/muster-scheduler/muster/shared/quota"
)

// pool is something that gangs wait for more of: room for one shape, or one queue's quota of one resource.
type pool struct {
	poolKey
	line.Demand
	// probe is nil for quota.
	probe *placement.Probe
	// stirred is set for the round after it has grown, and outdated until the next review.
	stirred, outdated bool

	// supplies and rivals, the starving gangs that have reserved some of it, are known for one version of the world.
	version  int
	supplies []supply
	rivals   []*reservation
}

type poolKey struct {
	shape  cluster.Shape
	groups string
	limit  quota.Limit
}

// supply is what a pool has for the gangs that are bound by one set of reservations.
type supply struct {
	bound  mask
	amount int64
}

// want says that a gang cannot be placed unless a pool has so much.
type want struct {
	*pool
	need int64
}

// pools are those that any gang waits for.
type pools struct {
	state *cluster.State
	fleet *placement.Fleet
	byKey map[poolKey]*pool
	// ofRoom and ofQueue list them by kind.
	ofRoom  cluster.Set[*pool]
	ofQueue cluster.Index[string, *pool]

	freedNodes, freedQueues cluster.Set[string]
	stirred                 []*pool
}

func newPools(state *cluster.State, fleet *placement.Fleet) pools {
	return pools{state: state, fleet: fleet, byKey: map[poolKey]*pool{}, ofQueue: cluster.Index[string, *pool]{}}
}

func (ps *pools) awaitRoom(p *place, m placement.Member, groups events.NodeGroups, need int) {
	room := ps.subscribe(p, poolKey{shape: m.Shape, groups: placement.GroupsKey(groups)}, int64(need))
	if room.probe == nil {
		room.probe = ps.fleet.NewProbe(&m.Needs, groups)
		ps.ofRoom.Add(room)
	}
}

func (ps *pools) awaitQuota(p *place, limit quota.Limit, need int64) {
	ps.ofQueue.Add(limit.Queue, ps.subscribe(p, poolKey{limit: limit}, need))
}

func (ps *pools) subscribe(p *place, key poolKey, need int64) *pool {
	if ps.byKey[key] == nil {
		ps.byKey[key] = &pool{poolKey: key}
	}
	ps.byKey[key].Count(p.Queue, need, +1)
	p.Note.wants = append(p.Note.wants, want{ps.byKey[key], need})
	return ps.byKey[key]
}

func (ps *pools) unsubscribe(p *place) {
	for _, w := range p.Note.wants {
		w.Count(p.Queue, w.need, -1)
		if w.Empty() {
			delete(ps.byKey, w.poolKey)
			delete(ps.ofRoom, w.pool)
			ps.ofQueue.Remove(w.limit.Queue, w.pool)
		}
	}
	p.Note.wants = nil
}

func (ps *pools) observe(changes *cluster.Changes) {
	if len(ps.byKey) == 0 {
		return
	}
	for node := range changes.FreedNodes {
		ps.freedNodes.Add(node.Name)
	}
	for queue := range changes.FreedQueues {
		ps.freedQueues.Add(queue.Name)
	}
}

// stir marks the pools that what was freed adds to.
func (ps *pools) stir() {
	for name := range ps.freedQueues {
		for queue := range ps.state.Lineage(name) {
			for limit := range ps.ofQueue[queue.Name] {
				ps.mark(limit)
			}
		}
	}
	if len(ps.freedNodes) > 0 {
		for room := range ps.ofRoom {
			if !room.stirred && ps.gainsFromFreedNodes(room) {
				room.outdated = true
				ps.mark(room)
			}
		}
	}
	ps.freedNodes, ps.freedQueues = nil, nil
}

func (ps *pools) gainsFromFreedNodes(room *pool) bool {
	for name := range ps.freedNodes {
		if room.probe.Room(name) > 0 {
			return true
		}
	}
	return false
}

func (ps *pools) mark(p *pool) {
	if !p.stirred {
		p.stirred = true
		ps.stirred = append(ps.stirred, p)
	}
}

// calm ends a round's stirring.
func (ps *pools) calm() {
	for _, p := range ps.stirred {
		p.stirred = false
	}
	ps.stirred = nil
}

// couldFit reports whether something that a sleeping gang waits for has grown, and each of its pools now has enough.
func (r *round) couldFit(p *place) bool {
	if !p.Note.stirred() || !supplied(p, func(w want) int64 { return r.supply(w.pool, 0) }) {
		return false
	}
	if len(r.reservations.of) == 0 {
		return true
	}
	bound := r.maskOf(p)
	return supplied(p, func(w want) int64 {
		if w.probe == nil {
			kept, _ := r.quotaKeptFrom(p, w.limit)
			return r.supply(w.pool, 0) - kept
		}
		return r.supply(w.pool, bound)
	})
}

// supplied reports whether each pool of a gang has enough, and one that has grown has any.
func supplied(p *place, supply func(want) int64) bool {
	gains := false
	for _, w := range p.Note.wants {
		amount := supply(w)
		if amount < w.need {
			return false
		}
		gains = gains || (w.stirred && amount > 0)
	}
	return gains
}

// supply counts no further than the largest need.
func (r *round) supply(p *pool, bound mask) int64 {
	r.refreshPool(p)
	for _, known := range p.supplies {
		if known.bound == bound {
			return known.amount
		}
	}
	var amount int64
	if p.probe == nil {
		amount = r.ledger.Left(p.limit)
	} else {
		r.show(bound)
		amount = int64(p.probe.Supply(int(max(1, p.Most()))))
	}
	p.supplies = append(p.supplies, supply{bound, amount})
	return amount
}

// refreshPool drops what is known of a pool if room has been taken or reserved since.
func (r *round) refreshPool(p *pool) {
	if p.version == r.version {
		return
	}
	p.version, p.supplies, p.rivals = r.version, p.supplies[:0], p.rivals[:0]
	for _, res := range r.reservations.seated {
		if p.probe != nil && !res.Preempting && p.probe.Suits(res.ground) {
			p.rivals = append(p.rivals, res)
		}
	}
}
