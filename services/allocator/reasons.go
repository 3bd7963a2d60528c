package allocator

import (
	"maps"
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/reason"
)

const (
	// arrivalPatience is how long a gang's count of pods must stand still before it is said to lack some.
	arrivalPatience = time.Second
	// The counts in a reason move with every pod in the cluster, and each change
	// is a write for every member. So the longer a gang has waited, the less often they are renewed.
	minRecount = time.Second
	maxRecount = 15 * time.Minute
)

// shortage is a gang's lack of pods, and when it last changed.
type shortage struct {
	have  int
	since time.Time
}

func placeable(pods cluster.Tally) int { return pods.PlacedOrAssigned() + pods[cluster.Waiting] }
func existing(pods cluster.Tally) int  { return placeable(pods) + pods[cluster.Blocked] }

// whyNotReady returns what stops a gang before any node is looked at.
func (t *turn) whyNotReady() *events.Reason {
	gang := t.gang
	if t.evicted != nil {
		return t.evicted
	}
	if t.plan.BackingOff() || t.overdue {
		return &events.Reason{Cause: events.BindRefused, Detail: t.plan.Trouble.Error, Spare: gang.Started()}
	}
	if gang.Group.Unsupported != "" && (gang.Tally.Unbound() > 0 || !gang.Started()) {
		return &events.Reason{Cause: events.Unsupported, Name: gang.Group.Unsupported, Detail: "The PodGroup", Spare: gang.Started() && gang.Tally.Placed() > 0}
	}
	if why := t.shortOf(existing, events.TooFewPods); why != nil {
		return why
	}
	for _, promise := range gang.Promised() {
		if promise.Needs.Unsupported != "" {
			return &events.Reason{Cause: events.Unsupported, Name: promise.Needs.Unsupported, Detail: "The " + promise.Role}
		}
	}
	why := t.shortOf(placeable, events.SchedulingGates)
	if why == nil {
		return nil
	}
	var first *cluster.Pod
	for _, pod := range gang.Pods {
		if pod.Stage == cluster.Blocked && pod.Needs.Unsupported != "" && (first == nil || byName(pod, first) < 0) {
			first = pod
		}
	}
	if first != nil {
		return unsupported(first)
	}
	return why
}

func unsupported(pod *cluster.Pod) *events.Reason {
	return &events.Reason{Cause: events.Unsupported, Name: pod.Needs.Unsupported, Detail: "Pod " + pod.Name}
}

func invalid(field string, err error) *events.Reason {
	return &events.Reason{Cause: events.InvalidField, Name: field, Detail: reason.Clip(err.Error(), reason.MaxBytes/2)}
}

// shortOf returns a reason with the given cause if the pods that count do not make the minimum.
func (t *turn) shortOf(count func(cluster.Tally) int, cause events.Cause) *events.Reason {
	lacking := t.gang.Lacking(count)
	switch {
	case lacking.Total > 0:
		have := count(t.gang.Tally)
		return &events.Reason{Cause: cause, Have: have, Need: have + lacking.Total}
	case len(lacking.Roles) > 0:
		role := slices.Min(slices.Collect(maps.Keys(lacking.Roles)))
		have := count(t.gang.Roles[role])
		return &events.Reason{Cause: cause, Name: role, Have: have, Need: have + lacking.Roles[role]}
	}
	return nil
}

func (t *turn) waitDecision() events.Event {
	old, now := t.gang.Wait, t.state.Now
	if t.why == nil {
		delete(t.searches.pauses, t.gang)
	} else if t.usesCatalogue {
		t.waiting.onCatalogue.Add(t.gang)
	}
	if !t.gang.Admitted() {
		t.why = nil
	}
	due := t.whenToTell()
	switch {
	case t.why == nil && old != nil:
		return &events.Wait{Group: old.Group}
	case t.why == nil || (old != nil && old.Why.Equal(t.why)):
		return nil
	case now.Before(due):
		t.waiting.alarms.Set(t.gang, due)
		return nil
	}
	next := &events.Wait{Group: t.gang.Group.Object, Why: t.why, Since: now, At: now}
	if old != nil && old.Why.SameKind(t.why) {
		next.Since = old.Since
	}
	return next
}

// whenToTell returns the earliest time at which the turn's reason is worth a write.
func (t *turn) whenToTell() time.Time {
	if t.why != nil && (t.why.Cause == events.TooFewPods || t.why.Cause == events.SchedulingGates || t.why.Cause == events.TooFewSubgroups) {
		known, seen := t.incomplete[t.gang]
		if !seen || known.have != t.why.Have {
			known = shortage{t.why.Have, t.state.Now}
			t.incomplete[t.gang] = known
		}
		return known.since.Add(arrivalPatience)
	}
	delete(t.incomplete, t.gang)
	if old := t.gang.Wait; t.why != nil && old != nil && old.Why.SameKind(t.why) {
		return recountDue(old.Since, old.At)
	}
	return time.Time{}
}

func recountDue(since, counted time.Time) time.Time {
	return counted.Add(min(max(counted.Sub(since)/2, minRecount), maxRecount))
}
