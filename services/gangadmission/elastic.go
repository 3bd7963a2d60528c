package gangadmission

import (
	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// elastic knows the gangs whose spare members wait for quota. They take it the moment that it comes
// free, so a group has to be admitted before that for its minimum to come first.
type elastic struct {
	// waitingFor lists them by the queue whose capability stops them, and queueOf is the reverse.
	waitingFor cluster.Index[string, *cluster.Gang]
	queueOf    map[*cluster.Gang]string
}

// follow returns the queue that a gang's spare members have begun to wait for, if they have.
func (e *elastic) follow(gang *cluster.Gang) (queue string) {
	if wait := gang.Wait; wait != nil && wait.Why.Spare && wait.Why.Cause == events.OverQuota {
		queue = wait.Why.Name
	}
	if queue == e.queueOf[gang] {
		return ""
	}
	e.waitingFor.Remove(e.queueOf[gang], gang)
	delete(e.queueOf, gang)
	if queue != "" {
		e.queueOf[gang] = queue
		e.waitingFor.Add(queue, gang)
	}
	return queue
}

// comesBeforeSpares reports whether a group would fit a limit, were it not for elastic gangs that it need not yield to.
func (c *cycle) comesBeforeSpares(p *entry, ceiling quota.Ceiling, asked int64) bool {
	used := c.ledger.Amount(quota.Branch{Queue: c.state.Queues[ceiling.Queue]}, ceiling.Resource)
	for gang := range c.elastic.waitingFor[ceiling.Queue] {
		if gang.Group.Queue != p.Queue || c.state.Priority(gang) <= p.Priority {
			used -= gang.Used.Get(ceiling.Resource)
		}
	}
	return used+asked <= ceiling.Capability
}
