package allocator

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

const (
	// bindPatience is how long after the first refusal a gang may stay partly bound.
	bindPatience = 30 * time.Second
	firstBackoff = 10 * time.Second
	maxBackoff   = 5 * time.Minute
	// maxAvoided bounds the refused nodes that a placement remembers.
	maxAvoided = 32
)

// followPlan carries the plan forward from what has become of its binds. A gang is
// rolled back only if its placement has failed, never because facts show it below
// its minimum: after an outage that could be a gang that has trained for days.
func (t *turn) followPlan() {
	gang, plan := t.gang, &t.plan
	for _, refusal := range t.refusals {
		t.takeRefusal(refusal)
	}
	orphaned := gang.Group == nil || gang.Group.UID != plan.Group.UID
	if !orphaned && !plan.BackingOff() && len(plan.Claims) == 0 {
		t.followDepartures()
	}
	switch {
	case plan.BackingOff() && (!orphaned || len(plan.Claims) > 0):
		t.endBackoff()
	case len(plan.Claims) > 0:
		t.followClaims()
	case orphaned: // only the binds in flight are left to wait for
		if !t.binding() {
			plan.Members = nil
		}
		plan.Trouble = nil
	case plan.Trouble != nil && !plan.Trouble.Since.IsZero():
		t.endTrouble()
	case !t.binding():
		plan.Members = nil
		if gang.Tally.Unbound() == 0 {
			plan.Trouble = nil
		}
	}
	plan.Began = plan.Began && len(plan.Members) > 0
}

// binding reports whether any bind is in flight. Its room must not be given up.
func (t *turn) binding() bool {
	if len(t.plan.Claims) == 0 {
		return t.gang.Tally[cluster.Assigned] > len(t.reopened)
	}
	return slices.ContainsFunc(t.plan.Members, func(member events.Assignment) bool {
		pod := t.gang.Pods[member.Pod]
		return !member.Preparing && pod != nil && pod.Stage == cluster.Assigned
	})
}

func (t *turn) takeRefusal(refusal *events.Refusal) {
	plan := &t.plan
	at, pod := slices.Index(plan.Members, refusal.Assignment), t.gang.Pods[refusal.Pod]
	if at < 0 || plan.BackingOff() || refusal.Preparing || pod == nil || pod.Stage != cluster.Assigned {
		return
	}
	t.reopened = append(t.reopened, pod)
	plan.Members = slices.Delete(slices.Clone(plan.Members), at, at+1)
	t.failBind(refusal.Error, refusal.Node)
}

// failBind starts the gang's patience, unless that is running already.
func (t *turn) failBind(cause, node string) {
	t.addTrouble(cause, node)
	if t.plan.Trouble.Since.IsZero() {
		t.plan.Trouble.Since = t.state.Now
	}
}

// addTrouble leaves the plan with a Trouble of its own, which the turn may change.
func (t *turn) addTrouble(cause, node string) {
	trouble := ptr.Deref(t.plan.Trouble, events.Trouble{})
	trouble.Error, trouble.Refusals = cause, trouble.Refusals+1
	if node != "" && !slices.Contains(trouble.Nodes, node) {
		trouble.Nodes = slices.Concat(trouble.Nodes[max(0, len(trouble.Nodes)-maxAvoided+1):], []string{node})
	}
	t.plan.Trouble = &trouble
}

// endTrouble ends it with the gang whole, or else when patience runs out, with a back-off.
func (t *turn) endTrouble() {
	plan := &t.plan
	if t.gang.Started() && !t.binding() && len(t.reopened) == 0 {
		plan.Members, plan.Trouble = nil, nil
		return
	}
	if deadline := plan.Trouble.Since.Add(bindPatience); t.state.Now.Before(deadline) {
		t.waiting.alarms.Set(t.gang, deadline)
		return
	}
	t.overdue = true
	if !t.binding() {
		t.backOff(firstBackoff)
	}
}

// backOff gives up the gang's room for a while. What a refused placement bound is rolled back, unless it made the minimum.
func (t *turn) backOff(first time.Duration) {
	trouble := *t.plan.Trouble
	trouble.Rollback = !trouble.Since.IsZero() && !t.plan.Began && t.gang.Group != nil && !t.gang.Started()
	trouble.BackoffUntil = t.state.Now.Add(min(first<<min(trouble.Backoffs, 8), maxBackoff))
	trouble.Since, trouble.Backoffs = time.Time{}, trouble.Backoffs+1
	t.plan.Trouble, t.plan.At = &trouble, t.state.Now
	if !trouble.Rollback {
		t.plan.Members = nil
	}
	t.waiting.alarms.Set(t.gang, trouble.BackoffUntil)
}

func (t *turn) endBackoff() {
	trouble := *t.plan.Trouble
	// Volumes and devices are kept only until the writes that were in flight have landed.
	if len(t.plan.Claims) > 0 {
		if settled := t.plan.At.Add(firstClaimBackoff); t.state.Now.Before(settled) {
			t.waiting.alarms.Set(t.gang, settled)
			return
		}
		t.plan.Claims = nil
		return // they count as taken until this is recorded, which brings another turn
	}
	if t.state.Now.Before(trouble.BackoffUntil) {
		t.waiting.alarms.Set(t.gang, trouble.BackoffUntil)
		return
	}
	if trouble.Rollback && t.gang.Group != nil && !t.gang.Started() && slices.ContainsFunc(t.plan.Members, func(member events.Assignment) bool {
		pod := t.gang.Pods[member.Pod]
		return pod != nil && pod.Stage == cluster.Bound
	}) {
		return // the rollback is not done yet
	}
	trouble.BackoffUntil, trouble.Rollback = time.Time{}, false
	t.plan.Members, t.plan.Trouble = nil, &trouble
}
