package gangadmission

import (
	"slices"
	"time"

	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

const (
	// chargeLifetime is how long an admitted group may keep quota for pods that do not appear.
	chargeLifetime = time.Minute
	// idleAfter is how long one that gets no pod at all, as when its job is suspended, keeps it from groups that have theirs.
	idleAfter = 5 * time.Second
)

// charge is quota that an admitted group keeps for pods that take none yet: its first ones, or those that it has announced.
type charge struct {
	queue   string
	amounts events.Resources
	// idle is set once the group has gone without a pod for idleAfter.
	idle bool
}

// recharge makes the ledger hold what the gang owes in the given phase.
func (a *admission) recharge(gang *cluster.Gang, phase scheduling.PodGroupPhase) {
	old, owed := a.charges[gang], a.owed(gang, phase)
	if old.queue == owed.queue && old.idle == owed.idle && slices.Equal(old.amounts, owed.amounts) {
		return
	}
	if old.queue != "" {
		a.book(old, -1)
		a.pending.Freed(nil, []string{old.queue})
		if len(a.reviewed) > 0 {
			a.pending.ReviewSoon()
		}
		a.backlog.expect(old.amounts, -1)
		delete(a.charges, gang)
	}
	if owed.queue != "" {
		a.book(owed, +1)
		a.charges[gang] = owed
		a.backlog.expect(owed.amounts, +1)
	}
}

func (a *admission) book(owed charge, sign int) {
	a.ledger.Charge(owed.queue, owed.amounts, sign)
	a.quotaMoved()
	if owed.idle {
		a.idle.Charge(owed.queue, owed.amounts, sign)
	}
}

func (a *admission) owed(gang *cluster.Gang, phase scheduling.PodGroupPhase) charge {
	delete(a.announcing, gang)
	if phase == "" || phase == scheduling.PodGroupPending || len(gang.Group.MinResources) == 0 {
		return charge{}
	}
	if expires := a.since(gang, phase).Add(chargeLifetime); phase == scheduling.PodGroupInqueue && awaitsPods(gang) && a.state.Now.Before(expires) {
		a.pending.AwaitTime(gang, expires)
		idleAt := a.since(gang, phase).Add(idleAfter)
		if !getsPods(gang) && a.state.Now.Before(idleAt) {
			a.pending.AwaitTime(gang, idleAt)
		}
		return charge{gang.Group.Queue, a.state.Counted(gang.Group.MinResources), !getsPods(gang) && !a.state.Now.Before(idleAt)}
	}
	// A gang that waits to start keeps no quota. It would stop others though no node can take it, or a gang that it must itself wait for.
	if gang.Tally[cluster.Bound]+gang.Tally[cluster.Assigned] == 0 {
		return charge{}
	}
	if gang.MayAnnounce() && !gang.Took(nil).Covers(gang.Group.MinResources) {
		a.announcing.Add(gang)
	}
	if later := a.state.Announced(gang, nil); later != nil {
		return charge{queue: gang.Group.Queue, amounts: later}
	}
	return charge{}
}

// getsPods reports whether a group has pods, or is sure to get them once it is admitted.
func getsPods(gang *cluster.Gang) bool {
	return gang.Tally.Unbound() > 0 || (isRunByMuster(gang) && (gang.Job.Ration == nil || gang.Job.Ration.Why == nil))
}

func isRunByMuster(gang *cluster.Gang) bool {
	return gang.Job != nil && gang.Job.Run != nil && gang.Job.Run.Active()
}

// awaitsPods holds until the allocator has had the gang's pods, and has placed them or said why
// not. Any sooner, and a rival would be admitted into the gap. Pods that ran and went may never be back.
func awaitsPods(gang *cluster.Gang) bool {
	return gang.Tally[cluster.Assigned]+gang.Tally[cluster.Bound] == 0 && (gang.Wait == nil || gang.Wait.Why.Cause == events.TooFewPods) &&
		(gang.Tally.Unbound() > 0 || !hasRun(gang))
}

// leftBesideIdle is how much of a limit is left for a group that gets pods. It need not wait for those that have got none.
func (a *admission) leftBesideIdle(limit quota.Limit) int64 {
	queue := a.state.Queues[limit.Queue]
	branch := quota.Branch{Queue: queue}
	idle := a.idle.Amount(branch, limit.Resource) - queue.Total.Used.Get(limit.Resource)
	if idle == 0 {
		return a.ledger.Left(limit)
	}
	return max(0, queue.Capability.Get(limit.Resource)-a.ledger.Amount(branch, limit.Resource)+idle)
}
