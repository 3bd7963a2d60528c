package members

import (
	"maps"
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/plan"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/reason"
)

// WhyNotReady returns what stops a gang before any node is looked at, or nil.
func WhyNotReady(gang *cluster.Gang) *events.Reason {
	if gang.Group.Unsupported != "" && (gang.Tally.Unbound() > 0 || !gang.Started()) {
		return &events.Reason{Cause: events.Unsupported, Name: gang.Group.Unsupported, Detail: "The PodGroup", Spare: gang.Started() && gang.Tally.Placed() > 0}
	}
	if why := shortOf(gang, existing, events.TooFewPods); why != nil {
		if events.IsNativeGroup(gang.Key.Name) {
			why.Detail = events.SchedulerName
		}
		return why
	}
	for _, promise := range gang.Promised() {
		if promise.Needs.Unsupported != "" {
			return &events.Reason{Cause: events.Unsupported, Name: promise.Needs.Unsupported, Detail: "The " + promise.Role}
		}
	}
	why := shortOf(gang, cluster.Tally.Placeable, events.SchedulingGates)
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
		return &events.Reason{Cause: events.Unsupported, Name: first.Needs.Unsupported, Detail: "Pod " + first.Name}
	}
	return why
}

func existing(pods cluster.Tally) int { return pods.Placeable() + pods[cluster.Blocked] }

// shortOf returns a reason with the given cause if the pods that count do not make the minimum.
func shortOf(gang *cluster.Gang, count func(cluster.Tally) int, cause events.Cause) *events.Reason {
	lacking := gang.Lacking(count)
	switch {
	case gang.Repairing() && gang.LackingOfFormer(count).Met():
	case lacking.Total > 0:
		have := count(gang.Members())
		return &events.Reason{Cause: cause, Have: have, Need: have + lacking.Total}
	case len(lacking.Roles) > 0:
		role := slices.Min(slices.Collect(maps.Keys(lacking.Roles)))
		have := count(gang.MembersOf(role))
		return &events.Reason{Cause: cause, Name: role, Have: have, Need: have + lacking.Roles[role]}
	case lacking.InSubgroups > 0:
		for _, policy := range gang.SubgroupPolicies() {
			if whole := gang.WholeSubgroups(policy, count); whole < policy.Least {
				return &events.Reason{Cause: events.TooFewSubgroups, Name: policy.Name, Have: whole, Need: policy.Least}
			}
		}
	}
	return nil
}

func invalid(field string, err error) *events.Reason {
	return &events.Reason{Cause: events.InvalidField, Name: field, Detail: reason.Clip(err.Error(), reason.MaxBytes/2)}
}

func tooMany(pods int) *events.Reason {
	return &events.Reason{Cause: events.TooLarge, Name: "pods", Need: pods, Have: plan.MaxMembers}
}
