package chronicle

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/nodepools"
)

type queueState struct {
	exists, open            bool
	parent                  string
	used, share, capability events.Resources
}

func (q queueState) equal(other queueState) bool {
	return q.exists == other.exists && q.open == other.open && q.parent == other.parent &&
		slices.Equal(q.used, other.used) && slices.Equal(q.share, other.share) && slices.Equal(q.capability, other.capability)
}

type totals struct {
	allocatable, used events.Resources
	waiting           int
}

// samplePeriod spaces the samples, since one gang can move the share of every queue.
// A sample is taken before the message that ends a pause, so it is exact throughout the pause.
func (c *Chronicle) samplePeriod() Instant { return Instant(50 + 2*len(c.Moment.Queues)) }

func (c *Chronicle) sample() {
	c.sampled, c.stale = c.End, false
	c.totals.set(c.End, c.presentTotals())
	c.steps++
	present := c.presentQueues()
	for name := range present {
		if c.queues[name] == nil {
			c.queues[name] = &series[queueState]{}
		}
	}
	for name, queue := range c.queues {
		if !queue.last().value.equal(present[name]) {
			queue.set(c.End, present[name])
			c.steps++
		}
	}
}

func (c *Chronicle) presentTotals() totals {
	return totals{c.Moment.Capacity, c.nodes.used, c.waiting}
}

func (c *Chronicle) presentQueues() map[string]queueState {
	present := make(map[string]queueState, len(c.Moment.Queues))
	shares := nodepools.New(c.Moment.State).Usable().Shares
	for name, queue := range c.Moment.Queues {
		if queue.Queue == nil {
			continue
		}
		state := queueState{exists: true, open: queue.Open(), used: queue.Total.Used, share: shares.Of(queue), capability: queue.Capability}
		if queue.Up != nil {
			state.parent = queue.Up.Name
		}
		present[name] = state
	}
	return present
}

func (c *Chronicle) totalsAt(at Instant) totals {
	if at >= c.End {
		return c.presentTotals()
	}
	return c.totals.valueAt(at)
}

func (c *Chronicle) queuesAt(at Instant) map[string]queueState {
	if at >= c.End {
		return c.presentQueues()
	}
	then := map[string]queueState{}
	for name, queue := range c.queues {
		if state := queue.valueAt(at); state.exists {
			then[name] = state
		}
	}
	return then
}
