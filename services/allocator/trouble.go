package allocator

import (
	"slices"
	"time"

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

// followBinds carries the plan forward from what has become of its binds. A gang
// is rolled back only on the shell's word that a bind failed, never because facts show a
// member missing: after an outage that could be a gang that has trained for days.
func (t *turn) followBinds() {
	gang, plan := t.gang, &t.plan
	if gang.Placement == nil {
		return
	}
	for _, refusal := range t.refusals[gang] {
		t.takeRefusal(refusal)
	}
	binding := gang.Tally[cluster.Assigned] > len(t.refused)
	switch {
	case gang.Group == nil || gang.Group.UID != plan.Group.UID:
		// The PodGroup is gone. Only the binds in flight are left to wait for.
		if plan.Trouble = nil; !binding {
			plan.Members = nil
		}
	case plan.BackingOff():
		t.endBackoff()
	case plan.Trouble != nil && !plan.Trouble.Since.IsZero():
		t.endTrouble(binding)
	case !binding:
		plan.Members = nil
		if gang.Tally.Unbound() == 0 {
			plan.Trouble = nil
		}
	}
}

func (t *turn) takeRefusal(refusal *events.Refusal) {
	plan := &t.plan
	at := slices.Index(plan.Members, refusal.Assignment)
	if at < 0 || plan.BackingOff() {
		return
	}
	pod := t.gang.Pods[refusal.Pod]
	if pod != nil && pod.Node != "" {
		return
	}
	if pod != nil && pod.Stage == cluster.Assigned {
		t.refused = append(t.refused, pod)
	} else if t.state.Now.Sub(plan.At) > bindPatience {
		return // so long after the placement, the pod may well have been bound and run before it went
	}
	plan.Members = slices.Delete(slices.Clone(plan.Members), at, at+1)
	var trouble events.Trouble
	if plan.Trouble != nil {
		trouble = *plan.Trouble
	}
	if trouble.Since.IsZero() {
		trouble.Since = t.state.Now
	}
	trouble.Error, trouble.Refusals = refusal.Error, trouble.Refusals+1
	if !slices.Contains(trouble.Nodes, refusal.Node) {
		trouble.Nodes = slices.Concat(trouble.Nodes[max(0, len(trouble.Nodes)-maxAvoided+1):], []string{refusal.Node})
	}
	plan.Trouble = &trouble
}

// endTrouble ends it with the gang whole, or else when patience runs out, with a back-off.
func (t *turn) endTrouble(binding bool) {
	plan, started := &t.plan, t.gang.Started()
	if started && !binding && len(t.refused) == 0 {
		plan.Members, plan.Trouble = nil, nil
		return
	}
	trouble := *plan.Trouble
	if deadline := trouble.Since.Add(bindPatience); t.state.Now.Before(deadline) {
		t.waiting.alarms.Set(t.gang, deadline)
		return
	}
	// Room is given up only when each bind in flight has landed or been refused; none is made anew meanwhile.
	if t.overdue = true; binding {
		return
	}
	trouble.BackoffUntil = t.state.Now.Add(min(firstBackoff<<min(trouble.Backoffs, 8), maxBackoff))
	trouble.Since, trouble.Backoffs, trouble.Rollback = time.Time{}, trouble.Backoffs+1, !started
	if plan.Trouble = &trouble; started {
		plan.Members = nil
	}
	t.waiting.alarms.Set(t.gang, trouble.BackoffUntil)
}

func (t *turn) endBackoff() {
	trouble := *t.plan.Trouble
	if t.state.Now.Before(trouble.BackoffUntil) {
		t.waiting.alarms.Set(t.gang, trouble.BackoffUntil)
		return
	}
	if trouble.Rollback && slices.ContainsFunc(t.plan.Members, func(member events.Assignment) bool {
		pod := t.gang.Pods[member.Pod]
		return pod != nil && pod.Stage == cluster.Bound && !t.gang.Started()
	}) {
		return // the rollback is not done yet
	}
	trouble.BackoffUntil, trouble.Rollback = time.Time{}, false
	t.plan.Members, t.plan.Trouble = nil, &trouble
}
