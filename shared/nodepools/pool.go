package nodepools

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/noderules"
	"github.com/muster-scheduler/muster/shared/quota"
)

// Pool is some kinds of node. It holds until the state changes.
type Pool struct {
	// Shares and Scales compare the queues within it.
	Shares *quota.Shares
	Scales *quota.Scales

	pools    *Pools
	kinds    cluster.Set[*kind]
	capacity events.Resources
	// overlaps and contended are worked out when first needed.
	overlaps  map[*selection]overlap
	contended *events.Resources
}

// overlap is the part of a pool that a selection allows.
type overlap struct {
	kinds    int
	capacity events.Resources
}

func newPool(pools *Pools, some cluster.Set[*kind]) *Pool {
	p := &Pool{pools: pools, kinds: some, overlaps: map[*selection]overlap{}}
	for k := range some {
		p.capacity = add(p.capacity, k.capacity)
	}
	p.Shares, p.Scales = quota.NewShares(pools.state, p), quota.NewScales(pools.ledger, p)
	return p
}

// Capacity implements quota.Pool.
func (p *Pool) Capacity() events.Resources { return p.capacity }

// Used implements quota.Pool.
func (p *Pool) Used(b quota.Branch) events.Resources { return p.pools.index.used[b].sum(p.kinds.Has) }

// Charged implements quota.Pool.
func (p *Pool) Charged(b quota.Branch) events.Resources { return p.pools.chargesOf(b).sum(p.kinds.Has) }

// Asked implements quota.Pool. Pods that may use only a part of the pool ask for no more than their branch lacks of that part.
func (p *Pool) Asked(b quota.Branch) (asked events.Resources) {
	x := p.pools.index
	for _, ask := range x.asked[b] {
		switch both := p.overlapWith(ask.key); both.kinds {
		case 0:
		case len(p.kinds):
			asked = add(asked, ask.amounts)
		default:
			used := x.used[b].sum(func(k *kind) bool { return p.kinds.Has(k) && ask.key.kinds.Has(k) })
			some := slices.Clone(ask.amounts)
			for i, amount := range some {
				some[i].Value = min(amount.Value, max(0, both.capacity.Get(amount.Name)-used.Get(amount.Name)))
			}
			asked = asked.Plus(some, 1)
		}
	}
	return asked
}

func (p *Pool) overlapWith(s *selection) overlap {
	both, known := p.overlaps[s]
	if !known {
		for k := range s.among(p.pools.index.kinds) {
			if p.kinds.Has(k) {
				both = overlap{both.kinds + 1, add(both.capacity, k.capacity)}
			}
		}
		p.overlaps[s] = both
	}
	return both
}

// Contended lists the resources of which the pool has less than is asked for.
func (p *Pool) Contended() events.Resources {
	if p.contended == nil {
		p.contended = new(quota.Contended(p, p.pools.state.Queues[events.RootQueue]))
	}
	return *p.contended
}

// Shields returns the test for the running gangs that a queue may not reclaim so much from, whatever their use of this pool, or nil if there are none.
// Those are the gangs that compete with it on other nodes too, if it has its share of all the Usable ones. So a selector buys no larger share.
func (p *Pool) Shields(queue *cluster.Queue, amounts events.Resources) func(*cluster.Gang) bool {
	all := p.pools.Usable()
	if all == p {
		return nil
	}
	used := all.Used(quota.Branch{Queue: p.pools.state.Queues[events.RootQueue]})
	scarce := slices.DeleteFunc(slices.Clone(amounts), func(a events.Amount) bool { return used.Get(a.Name)+a.Value <= all.capacity.Get(a.Name) })
	if len(scarce) == 0 {
		return nil
	}
	return func(gang *cluster.Gang) bool {
		return !all.Shares.Admits(queue, quota.Fork(queue, p.pools.state.Queues[gang.Queue()]), scarce) && p.mayLeave(gang, scarce)
	}
}

// mayLeave reports whether a gang has a pod that uses some of the resources, and could do so outside the pool.
func (p *Pool) mayLeave(gang *cluster.Gang, amounts events.Resources) bool {
	groups := p.pools.state.NodeGroupsOf(gang.Queue())
	for _, pod := range gang.Pods {
		if pod.Location() == "" || !slices.ContainsFunc(amounts, func(a events.Amount) bool { return pod.Needs.Requests.Get(a.Name) > 0 }) {
			continue
		}
		own := term{noderules.Parse(noderules.ForKind(pod.Needs.Rules), groups), pod.Needs.Requests.Extended()}
		for k := range p.pools.Usable().kinds {
			if !p.kinds.Has(k) && own.allows(k) {
				return true
			}
		}
	}
	return false
}
