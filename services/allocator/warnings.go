package allocator

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/reason"
)

// unknownRoles is asked once the gang has its pods.
func (t *turn) unknownRoles() error {
	if t.topology == nil {
		return nil
	}
	for _, role := range t.topology.Roles {
		if _, exists := t.gang.Roles[role]; !exists && cluster.CountPromised(t.gang.Promised(), role) == 0 {
			return fmt.Errorf("the task topology names the role %q, which no pod has; the gang's roles are %q",
				role, strings.Join(slices.Sorted(maps.Keys(t.gang.Roles)), ","))
		}
	}
	return nil
}

func (t *turn) warningDecision() events.Event {
	var message string
	cause := "InvalidTaskTopology"
	switch fault := t.gang.Fault(); {
	case fault != nil: // a gang that runs has no other way to hear of it
		cause, message = string(fault.Cause), reason.Message(fault)
	case t.warning == nil:
		return nil
	case t.topology == nil:
		message = "Task topology is ignored: " + t.warning.Error()
	default:
		message = "A role is ignored: " + t.warning.Error()
	}
	message = reason.Clip(message, reason.MaxBytes)
	if old := t.gang.Warning; old != nil && old.Message == message {
		return nil
	}
	return &events.Warning{Group: t.gang.Group.Object, Reason: cause, Message: message}
}
