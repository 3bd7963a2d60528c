// Package gangadmission decides which PodGroups may compete for nodes, and every change of their phase.
// It writes the status of PodGroups and Queues, and makes the ones that users need not.
package gangadmission

import (
	"slices"
	"time"

	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/line"
	"github.com/muster-scheduler/muster/shared/quota"
)

// chargeLifetime is how long an admitted group may keep quota for pods that do not appear.
const chargeLifetime = time.Minute

type admission struct {
	state    *cluster.State
	settings events.Settings
	ledger   *quota.Ledger

	dirty   cluster.Set[*cluster.Gang]
	expiry  core.Alarms[*cluster.Gang]
	charges map[*cluster.Gang]charge
	pending *pending
	backlog *backlog
	elastic elastic
}

// charge is the minResources of an admitted group whose pods have yet to appear.
type charge struct {
	queue   string
	amounts events.Resources
}

// NewCore returns gang-admission's core.
func NewCore(state *cluster.State, settings events.Settings) core.Core {
	return &admission{
		state: state, settings: settings, ledger: quota.NewLedger(state), charges: map[*cluster.Gang]charge{},
		pending: newPending(state), backlog: newBacklog(state),
		elastic: elastic{cluster.Index[string, *cluster.Gang]{}, map[*cluster.Gang]string{}},
	}
}

func (a *admission) Observe(changes *cluster.Changes) {
	a.dirty.AddAll(changes.Gangs)
	a.dirty.AddAll(changes.Described)
	a.pending.observe(changes)
	a.backlog.observe(changes)
	if changes.Counted {
		for gang := range a.charges {
			a.dirty.Add(gang)
		}
	}
	if changes.QueueTree {
		a.ledger = quota.NewLedger(a.state)
		for _, owed := range a.charges {
			a.ledger.Charge(owed.queue, owed.amounts, +1)
		}
	}
}

func (a *admission) Deadline() time.Time { return core.Earlier(a.expiry.Next(), a.pending.review.At()) }

func (a *admission) Decide() []events.Event {
	for gang := range a.dirty {
		if queue := a.elastic.follow(gang); queue != "" {
			a.pending.contested.Add(queue)
		}
	}
	a.dirty.AddAll(a.expiry.Ring(a.state.Now))
	a.dirty.AddAll(a.pending.woken())
	r := &round{admission: a, desks: map[string]*desk{}}

	// 1. Follow each group's pods. This can end charges, and so make room for step 2.
	for _, gang := range cluster.Sorted(a.dirty) {
		if old := a.pending.line.Of(gang); old != nil {
			r.open(old.Queue) // whoever was behind it may be first now
		}
		a.pending.leave(gang)
		phase := phaseOf(gang)
		a.recharge(gang, phase)
		a.backlog.count(gang, phase)
		if phase == scheduling.PodGroupPending {
			a.pending.line.Join(line.NewTicket(a.state, gang)).Note.awake = true
			r.open(gang.Group.Queue).awake++
		} else if gang.Group != nil {
			r.record(gang, phase, nil)
		}
	}
	a.dirty = nil

	// 2. Admit what fits, queue by queue in turn.
	r.sweep()
	return r.decisions
}

// record adds a decision unless it stands already.
func (r *round) record(gang *cluster.Gang, phase scheduling.PodGroupPhase, why *events.Reason) {
	next := &events.Phase{Group: gang.Group.Object, Phase: phase, Why: why, Since: r.since(gang, phase), Arrived: r.state.Now, Ran: hasRun(gang)}
	if old := gang.Phase; old != nil {
		if old.Phase == phase && old.Why.Equal(why) {
			return
		}
		next.Arrived = old.Arrived
	}
	r.decisions = append(r.decisions, next)
}

func (a *admission) since(gang *cluster.Gang, phase scheduling.PodGroupPhase) time.Time {
	if gang.InPhase(phase) {
		return gang.Phase.Since
	}
	return a.state.Now
}

// recharge makes the ledger hold what the gang owes in the given phase.
func (a *admission) recharge(gang *cluster.Gang, phase scheduling.PodGroupPhase) {
	var owed charge
	expires := a.since(gang, phase).Add(chargeLifetime)
	a.expiry.Clear(gang)
	if phase == scheduling.PodGroupInqueue && len(gang.Group.MinResources) > 0 && awaitsPods(gang) && a.state.Now.Before(expires) {
		owed = charge{gang.Group.Queue, a.state.Counted(gang.Group.MinResources)}
		a.expiry.Set(gang, expires)
	}
	old := a.charges[gang]
	if old.queue == owed.queue && slices.Equal(old.amounts, owed.amounts) {
		return
	}
	if old.queue != "" {
		a.ledger.Charge(old.queue, old.amounts, -1)
		a.pending.freed.Add(old.queue)
		a.backlog.expect(old.amounts, -1)
		delete(a.charges, gang)
	}
	if owed.queue != "" {
		a.ledger.Charge(owed.queue, owed.amounts, +1)
		a.charges[gang] = owed
		a.backlog.expect(owed.amounts, +1)
	}
}

// awaitsPods holds until the allocator has had the gang's pods, and has placed them or said why
// not. Any sooner, and a rival would be admitted into the gap. Pods that ran and went may never be back.
func awaitsPods(gang *cluster.Gang) bool {
	return gang.Tally[cluster.Assigned]+gang.Tally[cluster.Bound] == 0 && (gang.Wait == nil || gang.Wait.Why.Cause == events.TooFewPods) &&
		(gang.Tally.Unbound() > 0 || !hasRun(gang))
}

func hasRun(gang *cluster.Gang) bool {
	return gang.Tally[cluster.Bound] > 0 || (gang.Phase != nil && gang.Phase.Ran)
}
