// Package nodepools says within which nodes queues are compared.
//
// A gang's pool is the kinds of node that its unplaced members may use. So nodes that are cordoned or tainted are
// shared out to nobody, and queues that compete for one GPU model are compared by their use of that model.
// A pod that names single nodes gets all of their kind, or it could claim a share of each.
package nodepools

import (
	"slices"
	"strings"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// staleSlack is by how much the changes may outnumber the gangs and nodes before it is cheaper to count anew.
const staleSlack = 1024

// Pools is a cache, which does no work until it is asked. One that outlives a change to the state must Observe that, and then Begin.
type Pools struct {
	state *cluster.State
	// index is nil until it is needed.
	index *index

	// The rest lasts from one Begin to the next.
	ledger  *quota.Ledger
	version int
	byKinds map[string]*Pool
	usable  *Pool
	// pending are the charges that charged does not have yet.
	pending []charge
	charged totals[*kind]
}

type charge struct {
	queue, node string
	amounts     events.Resources
	times       int
}

// New returns the pools of a state.
func New(state *cluster.State) *Pools {
	p := &Pools{state: state}
	p.Begin(quota.NewLedger(state))
	return p
}

// Observe notes what a message has touched.
func (p *Pools) Observe(changes *cluster.Changes) {
	x := p.index
	if x == nil {
		return
	}
	x.staleGangs.AddAll(changes.Gangs)
	for node := range changes.Nodes {
		x.staleNodes.Add(node.Name)
	}
	if changes.QueuePolicy || changes.Counted || len(x.staleGangs)+len(x.staleNodes) > len(p.state.Gangs)+len(p.state.Nodes)+staleSlack {
		p.index = nil
	}
}

// Begin ends all earlier pools and charges. Whatever the ledger is charged from now on must be told to Charge too.
func (p *Pools) Begin(ledger *quota.Ledger) {
	*p = Pools{state: p.state, index: p.index, ledger: ledger, version: p.version + 1, pending: p.pending[:0]}
}

// Charge adds times × amounts to a queue's use of a node; a negative factor refunds.
func (p *Pools) Charge(queue, node string, amounts events.Resources, times int) {
	p.pending = append(p.pending, charge{queue, node, amounts, times})
}

func (p *Pools) current() *index {
	if p.index == nil {
		p.index = newIndex(p.state)
	}
	if p.byKinds == nil {
		p.index.refresh()
		p.byKinds, p.charged = map[string]*Pool{}, totals[*kind]{}
	}
	return p.index
}

func (p *Pools) chargesOf(b quota.Branch) parts[*kind] {
	for _, c := range p.pending {
		if k := p.index.kinds.of(c.node); k != nil {
			p.charged.add(p.state.Queues[c.queue], k, c.amounts, c.times)
		}
	}
	p.pending = p.pending[:0]
	return p.charged[b]
}

// Of returns a gang's pool. That of a gang with no member to place is the Usable one.
func (p *Pools) Of(gang *cluster.Gang) *Pool {
	s := p.current().asks[gang].selection
	if s == nil {
		return p.Usable()
	}
	if s.version != p.version {
		s.version, s.pool = p.version, p.poolOf(s.among(p.index.kinds))
	}
	return s.pool
}

// Usable returns the pool of the nodes that are open to any pod, or that some waiting gang may use.
func (p *Pools) Usable() *Pool {
	if p.usable != nil {
		return p.usable
	}
	x, some := p.current(), cluster.Set[*kind]{}
	for _, k := range x.kinds.byKey {
		if k.isOpen() {
			some.Add(k)
		}
	}
	for _, s := range x.selections {
		some.AddAll(s.among(x.kinds))
	}
	p.usable = p.poolOf(some)
	return p.usable
}

func (p *Pools) poolOf(some cluster.Set[*kind]) *Pool {
	var keys []string
	for k := range some {
		keys = append(keys, k.key)
	}
	slices.Sort(keys)
	key := strings.Join(keys, "")
	if p.byKinds[key] == nil {
		p.byKinds[key] = newPool(p, some)
	}
	return p.byKinds[key]
}
