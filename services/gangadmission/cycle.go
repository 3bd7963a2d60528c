package gangadmission

import (
	"cmp"
	"slices"

	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
	"github.com/muster-scheduler/muster/shared/waitqueue"
)

// cycle is one Decide.
type cycle struct {
	*admission
	decisions []events.Event
	shares    *quota.Shares
	// below caches what each queue's gangs use or are charged, by priority.
	below map[string]map[int32]events.Resources
}

// admit passes over a group that does not fit, so it blocks no other unless its queue is FIFO.
func (c *cycle) admit() {
	c.version++
	scales := quota.NewScales(c.ledger, c.ledger.Everywhere()) // a group that has no pods yet has no pool
	c.pending.Serve(waitqueue.Server[struct{}, waitqueue.Gauge]{
		Scales:  func(*cluster.Gang) *quota.Scales { return scales },
		Supply:  func(pool *waitqueue.Pool[waitqueue.Gauge]) int64 { return c.leftBesideIdle(pool.Limit) },
		Version: func() int { return c.version },
		Worth:   c.pending.CouldFit,
		Turn:    c.turn,
	})
}

func (c *cycle) turn(e *entry, _ bool) {
	c.reset(e.Gang)
	phase, why := scheduling.PodGroupInqueue, c.whyNot(e)
	if e.HasMinimum = why == nil; why != nil {
		phase = scheduling.PodGroupPending
	}
	c.recharge(e.Gang, phase)
	c.backlog.count(e.Gang, phase)
	c.record(e.Gang, phase, why)
	c.pending.Deactivate(e)
	c.version++
}

// whyNot returns the reason why a group cannot be admitted, and makes it wait for that to change.
func (c *cycle) whyNot(e *entry) *events.Reason {
	ceilings, closed := c.ledger.Ceilings(e.Queue)
	if closed = cmp.Or(e.Gang.Fault(), closed); closed != nil {
		return closed
	}
	if c.pending.AwaitFirst(e) {
		return &events.Reason{Cause: events.NotFirst, Name: e.Queue}
	}
	for _, ceiling := range ceilings {
		asked := e.Gang.Group.MinResources.Get(ceiling.Resource)
		if asked <= ceiling.Left || (getsPods(e.Gang) && asked <= c.leftBesideIdle(ceiling.Limit)) || c.comesBeforeSpares(e, ceiling, asked) {
			continue
		}
		owed, owner := c.owedUnder(e, ceiling)
		if asked <= owed || (c.settings.Evict && c.couldPreempt(e, ceiling, asked)) {
			continue
		}
		c.pending.AwaitQuota(e, ceiling.Limit, asked)
		if asked <= ceiling.Capability && (c.settings.Evict || owner || len(c.elastic.waitingFor[ceiling.Queue]) > 0) {
			c.reviewed.Add(e.Gang)
		}
		why := ceiling.Exceeded(asked)
		if why.Left != nil {
			c.recounts.counts[e.Gang] = count{ceiling.Limit, ceiling.Left, c.state.Now}
		}
		if why.Idle = asked <= c.leftBesideIdle(ceiling.Limit); why.Idle {
			c.reviewed.Add(e.Gang) // others may take the quota meanwhile
		}
		return why
	}
	if c.backlog.stops(e) {
		c.reviewed.Add(e.Gang)
		return &events.Reason{Cause: events.Backlog, Name: e.Queue, Have: maxWaitingPods}
	}
	return nil
}

// owedUnder returns what a group's queue, or a queue above it, has yet to get of a guarantee within an ancestor's capability.
// Others may be charged for that, but the allocator keeps it from them.
func (c *cycle) owedUnder(e *entry, ceiling quota.Ceiling) (owed int64, owner bool) {
	for b := range quota.Branches(c.state.Queues[e.Queue], c.state.Queues[ceiling.Queue]) {
		if guarantee := b.Queue.Guarantee.Get(ceiling.Resource); !b.Own && guarantee > 0 && guarantee <= ceiling.Capability {
			owed, owner = max(owed, guarantee-c.ledger.Amount(b, ceiling.Resource)), true
		}
	}
	return owed, owner
}

// couldPreempt reports whether eviction could free enough of a limit. It errs towards
// yes, since admission takes no room and the allocator makes the real plan.
func (c *cycle) couldPreempt(e *entry, ceiling quota.Ceiling, asked int64) bool {
	if asked > ceiling.Capability || c.state.NeverPreempts(e.Gang) {
		return false
	}
	queue, limiting := c.state.Queues[e.Queue], c.state.Queues[ceiling.Queue]
	below := c.below[e.Queue]
	if below == nil {
		below = map[int32]events.Resources{}
		c.below[e.Queue] = below
		for _, gangs := range []cluster.Set[*cluster.Gang]{queue.Gangs, queue.Orphans} {
			for gang := range gangs {
				if owed := c.charges[gang].amounts; len(gang.Used)+len(owed) > 0 && (gang.Group == nil || !gang.Group.Protected) {
					priority := c.state.Priority(gang)
					below[priority] = below[priority].Plus(gang.Used, 1).Plus(owed, 1)
				}
			}
		}
	}
	for priority, used := range below {
		if priority < e.Priority {
			asked -= used.Get(ceiling.Resource)
		}
	}
	if asked <= ceiling.Left || len(limiting.Children) == 0 {
		return asked <= ceiling.Left
	}
	if c.shares == nil {
		c.shares = quota.NewShares(c.state, c.ledger.Everywhere())
	}
	return slices.ContainsFunc(limiting.Children, func(child *cluster.Queue) bool { return !child.Unreclaimable }) &&
		c.shares.Admits(queue, limiting, events.Resources{{Name: ceiling.Resource, Value: asked}})
}
