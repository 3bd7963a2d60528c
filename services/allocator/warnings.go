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
	if t.warning == nil {
		return nil
	}
	consequence := "Task topology is ignored: "
	if t.topology != nil {
		consequence = "A role is ignored: "
	}
	message := reason.Clip(consequence+t.warning.Error(), reason.MaxBytes)
	if old := t.gang.Warning; old != nil && old.Message == message {
		return nil
	}
	return &events.Warning{Group: t.gang.Group.Object, Reason: "InvalidTaskTopology", Message: message}
}
