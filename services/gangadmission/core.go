// Package gangadmission decides which PodGroups may compete for nodes, and every change of their phase.
// It writes the status of PodGroups and Queues, and makes the ones that users need not.
package gangadmission

import (
	"time"

	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/quota"
	"github.com/muster-scheduler/muster/shared/waitqueue"
)

type admission struct {
	state    *cluster.State
	settings events.Settings
	// ledger has all the charges, and idle those of the groups that may never get a pod.
	ledger, idle *quota.Ledger
	// version changes whenever the ledger may have.
	version int

	dirty   cluster.Set[*cluster.Gang]
	charges map[*cluster.Gang]charge
	// announcing are the groups whose charge may change with the nodes and queues.
	announcing cluster.Set[*cluster.Gang]
	backlog    *backlog
	elastic    elastic

	pending *waitqueue.Queue[struct{}, waitqueue.Gauge]
	// reviewed are the pending groups that more than freed quota could let in: what they may evict or come before, or a shorter backlog.
	reviewed  cluster.Set[*cluster.Gang]
	newPolicy bool
	recounts  recounts
}

// entry is a Pending group's place in the wait queue.
type entry = waitqueue.Entry[struct{}, waitqueue.Gauge]

// NewCore returns gang-admission's core.
func NewCore(state *cluster.State, settings events.Settings) core.Core {
	return &admission{
		state: state, settings: settings, ledger: quota.NewLedger(state), idle: quota.NewLedger(state), charges: map[*cluster.Gang]charge{},
		pending: waitqueue.New[struct{}, waitqueue.Gauge](state), backlog: newBacklog(state),
		elastic: elastic{cluster.Index[string, *cluster.Gang]{}, map[*cluster.Gang]string{}}, recounts: recounts{counts: map[*cluster.Gang]count{}},
	}
}

func (a *admission) Observe(changes *cluster.Changes) {
	a.dirty.AddAll(changes.Gangs)
	a.dirty.AddAll(changes.Described)
	a.pending.Observe(changes)
	a.newPolicy = a.newPolicy || changes.QueuePolicy || changes.Priorities
	if len(a.reviewed) > 0 && len(changes.Queues)+len(changes.Nodes)+len(changes.Gangs)+len(changes.Reserved) > 0 {
		a.pending.ReviewSoon()
	}
	if len(changes.Queues) > 0 {
		a.quotaMoved()
	}
	a.backlog.observe(changes)
	if changes.NodeFacts || changes.QueuePolicy {
		a.dirty.AddAll(a.announcing)
	}
	if changes.Counted {
		for gang := range a.charges {
			a.dirty.Add(gang)
		}
	}
	if changes.QueueTree {
		a.ledger, a.idle = quota.NewLedger(a.state), quota.NewLedger(a.state)
		for _, owed := range a.charges {
			a.book(owed, +1)
		}
	}
}

func (a *admission) Deadline() time.Time {
	return core.Earlier(a.pending.Deadline(), a.recounts.checkAt)
}

func (a *admission) Decide() []events.Event {
	a.wake()
	c := &cycle{admission: a, below: map[string]map[int32]events.Resources{}}

	// 1. Follow each group's pods. This can end charges, and so make room for step 2.
	for _, gang := range cluster.Sorted(a.dirty) {
		a.reset(gang)
		a.pending.Leave(gang)
		phase := phaseOf(gang)
		a.recharge(gang, phase)
		a.backlog.count(gang, phase)
		if phase == scheduling.PodGroupPending {
			a.pending.Activate(a.pending.Join(waitqueue.NewTicket(a.state, gang)))
		} else if gang.Group != nil {
			c.record(gang, phase, nil)
		}
	}
	a.dirty = nil

	// 2. Admit what fits, queue by queue in turn.
	c.admit()
	return c.decisions
}

// wake adds to the dirty groups those that have to be looked at anew.
func (a *admission) wake() {
	var contested cluster.Set[string] // the queues whose quota spare members have begun to wait for
	for gang := range a.dirty {
		if queue := a.elastic.follow(gang); queue != "" {
			contested.Add(queue)
		}
	}
	a.checkCounts()
	a.dirty.AddAll(a.pending.Woken())
	if a.newPolicy || a.pending.ReviewDue() || len(contested) > 0 {
		a.dirty.AddAll(a.reviewed)
		a.pending.EndReview()
		a.newPolicy = false
	}
	for queue := range contested {
		a.dirty.AddAll(a.pending.AwaitingQuotaOf(queue))
	}
}

func (a *admission) reset(gang *cluster.Gang) {
	a.pending.Reset(gang)
	delete(a.reviewed, gang)
	delete(a.recounts.counts, gang)
}

// record adds a decision unless it stands already.
func (c *cycle) record(gang *cluster.Gang, phase scheduling.PodGroupPhase, why *events.Reason) {
	why, counted := c.toTell(gang, why)
	next := &events.Phase{Group: gang.Group.Object, Phase: phase, Why: why, Counted: counted, Since: c.since(gang, phase), Arrived: c.state.Now, Ran: hasRun(gang), Past: pastOf(gang, phase)}
	next.Place = c.placeOf(gang, phase)
	if old := gang.Phase; old != nil {
		if old.Phase == phase && old.Why.Equal(why) && old.Past.Equal(next.Past) && old.Place.Equal(next.Place) {
			return
		}
		next.Arrived = old.Arrived
	}
	c.decisions = append(c.decisions, next)
}

func (a *admission) since(gang *cluster.Gang, phase scheduling.PodGroupPhase) time.Time {
	if gang.InPhase(phase) {
		return gang.Phase.Since
	}
	return a.state.Now
}

func hasRun(gang *cluster.Gang) bool {
	return gang.Tally[cluster.Bound] > 0 || (gang.Phase != nil && gang.Phase.Ran)
}
