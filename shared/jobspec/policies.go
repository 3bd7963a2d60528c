package jobspec

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	bus "volcano.sh/apis/pkg/apis/bus/v1alpha1"
)

// The API knows further events and actions, which are not for policies.
var (
	policyEvents = []bus.Event{
		bus.AnyEvent, bus.PodFailedEvent, bus.PodEvictedEvent, bus.PodPendingEvent,
		bus.TaskCompletedEvent, bus.TaskFailedEvent, bus.JobUnknownEvent, bus.JobUpdatedEvent,
	}
	policyActions = []bus.Action{
		bus.RestartJobAction, bus.RestartTaskAction, bus.RestartPodAction, bus.RestartPartitionAction,
		bus.AbortJobAction, bus.ResumeJobAction, bus.TerminateJobAction, bus.CompleteJobAction,
	}
)

// validatePolicies checks that each policy can fire, and that no two claim the same cause.
func validatePolicies(list *field.Path, policies []batch.LifecyclePolicy) (errs field.ErrorList) {
	claimedEvents, claimedCodes := sets.New[bus.Event](), sets.New[int32]()
	for i, policy := range policies {
		path, events := list.Index(i), sets.New(policy.Events...).Insert(policy.Event).Delete("")
		if !slices.Contains(policyActions, policy.Action) {
			errs = append(errs, field.NotSupported(path.Child("action"), policy.Action, policyActions))
		}
		switch code := policy.ExitCode; {
		case code == nil && len(events) == 0:
			errs = append(errs, field.Required(path, "needs an event or an exitCode"))
		case code == nil:
		case len(events) > 0:
			errs = append(errs, field.Forbidden(path.Child("exitCode"), "may not be set beside an event"))
		case *code == 0:
			errs = append(errs, field.Invalid(path.Child("exitCode"), 0, "is no failure"))
		case claimedCodes.Has(*code):
			errs = append(errs, field.Duplicate(path.Child("exitCode"), *code))
		default:
			claimedCodes.Insert(*code)
		}
		for _, event := range sets.List(events) {
			at := path.Child("events")
			if event == policy.Event {
				at = path.Child("event")
			}
			if !slices.Contains(policyEvents, event) {
				errs = append(errs, field.NotSupported(at, event, policyEvents))
			} else if claimedEvents.Has(event) {
				errs = append(errs, field.Duplicate(at, event))
			}
			claimedEvents.Insert(event)
		}
	}
	if claimedEvents.Has(bus.AnyEvent) && len(claimedEvents) > 1 {
		errs = append(errs, field.Forbidden(list, `the event "*" may not be used beside another`))
	}
	return errs
}
