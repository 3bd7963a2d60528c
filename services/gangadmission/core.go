// Package gangadmission decides which PodGroups may compete for nodes, and every change of their phase.
// It writes the status of PodGroups and Queues, and makes the ones that users need not.
package gangadmission

import (
	"cmp"
	"maps"
	"slices"
	"time"

	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/quota"
)

// chargeLifetime is how long an admitted group may keep quota for pods that do not appear.
const chargeLifetime = time.Minute

type admission struct {
	state  *cluster.State
	ledger *quota.Ledger

	dirty   cluster.Set[*cluster.Gang]
	expiry  core.Alarms[*cluster.Gang]
	charges map[*cluster.Gang]charge
	pending *quota.Waiters
}

// charge is the minResources of an admitted group whose pods have yet to appear.
type charge struct {
	queue   string
	amounts events.Resources
}

// NewCore returns gang-admission's core.
func NewCore(state *cluster.State, _ events.Settings) core.Core {
	return &admission{state: state, ledger: quota.NewLedger(state), charges: map[*cluster.Gang]charge{}, pending: quota.NewWaiters(state)}
}

func (a *admission) Observe(changes *cluster.Changes) {
	a.dirty.AddAll(changes.Gangs)
	a.dirty.AddAll(changes.Described)
	a.pending.Observe(changes)
	if changes.QueueTree {
		a.ledger = quota.NewLedger(a.state)
		for _, owed := range a.charges {
			a.ledger.Charge(owed.queue, owed.amounts, +1)
		}
	}
}

func (a *admission) Deadline() time.Time { return a.expiry.Next() }

func (a *admission) Decide() []events.Event {
	// 1. Follow each group's pods. This can end charges, and so make room for step 2.
	a.dirty.AddAll(a.expiry.Ring(a.state.Now))
	var decisions []events.Event
	var candidates cluster.Set[*cluster.Gang]
	for _, gang := range cluster.Sorted(a.dirty) {
		a.pending.Remove(gang)
		phase := phaseOf(gang)
		a.recharge(gang, phase)
		if phase == scheduling.PodGroupPending {
			candidates.Add(gang)
		} else if gang.Group != nil {
			decisions = a.record(decisions, gang, phase, nil)
		}
	}
	a.dirty = nil

	// 2. Admit what fits its queue. A group that does not is passed over, and blocks no other.
	candidates.AddAll(a.pending.Woken())
	for _, gang := range a.byPriority(candidates) {
		phase, why := scheduling.PodGroupInqueue, a.ledger.Check(gang.Group.Queue, gang.Group.MinResources)
		if why != nil {
			phase = scheduling.PodGroupPending
			a.pending.Add(gang, why.Name)
		}
		a.recharge(gang, phase)
		decisions = a.record(decisions, gang, phase, why)
	}
	return decisions
}

func (a *admission) byPriority(gangs cluster.Set[*cluster.Gang]) []*cluster.Gang {
	priority := make(map[*cluster.Gang]int32, len(gangs))
	for gang := range gangs {
		priority[gang] = a.state.Priority(gang)
	}
	return slices.SortedFunc(maps.Keys(gangs), func(x, y *cluster.Gang) int {
		return cmp.Or(cmp.Compare(priority[y], priority[x]), cluster.ByArrival(x, y))
	})
}

// record appends a decision unless it stands already.
func (a *admission) record(decisions []events.Event, gang *cluster.Gang, phase scheduling.PodGroupPhase, why *events.Reason) []events.Event {
	next := &events.Phase{Group: gang.Group.Object, Phase: phase, Why: why, Since: a.since(gang, phase), Arrived: a.state.Now}
	if old := gang.Phase; old != nil {
		if old.Phase == phase && old.Why.Equal(why) {
			return decisions
		}
		next.Arrived = old.Arrived
	}
	return append(decisions, next)
}

func (a *admission) since(gang *cluster.Gang, phase scheduling.PodGroupPhase) time.Time {
	if gang.Phase != nil && gang.Phase.Phase == phase {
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
		owed = charge{gang.Group.Queue, gang.Group.MinResources}
		a.expiry.Set(gang, expires)
	}
	old := a.charges[gang]
	if old.queue == owed.queue && slices.Equal(old.amounts, owed.amounts) {
		return
	}
	if old.queue != "" {
		a.ledger.Charge(old.queue, old.amounts, -1)
		a.pending.Freed(old.queue)
		delete(a.charges, gang)
	}
	if owed.queue != "" {
		a.ledger.Charge(owed.queue, owed.amounts, +1)
		a.charges[gang] = owed
	}
}

// awaitsPods holds until the allocator has had the gang's pods, and has placed
// them or said why not. Any sooner, and a rival would be admitted into the gap.
func awaitsPods(gang *cluster.Gang) bool {
	return gang.Tally[cluster.Assigned]+gang.Tally[cluster.Bound] == 0 && (gang.Wait == nil || gang.Wait.Why.Cause == events.TooFewPods)
}
