package allocator

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/reason"
)

func (a *allocator) warningDecision(t *turn) events.Event {
	cause, message := a.warningOf(t)
	message = reason.Clip(message, reason.MaxBytes)
	if message == ptr.Deref(t.gang.Warning, events.Warning{}).Message {
		return nil
	}
	return &events.Warning{Group: t.gang.Group.Object, Reason: cause, Message: message}
}

// warningOf returns what is wrong with a PodGroup that does not keep it from running, if anything is.
func (a *allocator) warningOf(t *turn) (cause, message string) {
	gang := t.gang
	if fault := gang.Fault(); fault != nil { // a gang that runs has no other way to hear of it
		return string(fault.Cause), reason.Message(fault)
	}
	if why := whyNotMoved(gang); why != nil {
		return string(why.Cause), reason.Message(why)
	}
	if gang.Group != nil {
		if class := a.state.IgnoredClass(gang); class != "" {
			return events.PriorityClassIgnored, classIgnored(class)
		}
	}
	old := ptr.Deref(gang.Warning, events.Warning{})
	if !gang.Admitted() && old.Reason != events.InvalidTaskTopology {
		return "", ""
	}
	topology, err := placement.ParseTopology(gang.Group.Topology)
	if err != nil {
		return events.InvalidTaskTopology, "Task topology is ignored: " + err.Error()
	}
	if topology == nil {
		return "", ""
	}
	for _, role := range topology.Roles {
		if _, exists := gang.Roles[role]; exists || cluster.CountPromised(gang.Promised(), role) > 0 {
			continue
		}
		// A role is known to be missing only when the gang has all its members. Until the next such time, the warning stays as it is.
		missing := fmt.Sprintf("A role is ignored: the task topology names the role %q, which no pod has", role)
		if t.members != nil && t.members.Gathered {
			return events.InvalidTaskTopology, fmt.Sprintf("%s; the gang's roles are %q", missing, strings.Join(slices.Sorted(maps.Keys(gang.Roles)), ","))
		}
		if strings.HasPrefix(old.Message, missing) {
			return old.Reason, old.Message
		}
	}
	return "", ""
}

func classIgnored(class string) string {
	if class == events.OwnPriorityClass {
		return fmt.Sprintf("The PriorityClass %q is ignored: it is for Muster's own pods.", class)
	}
	return fmt.Sprintf("The PriorityClass %q is ignored: a system class, or one that a ResourceQuota limits, counts only if all the gang's pods have it.", class)
}

// reviewClasses gives a turn to the gangs whose class has come to be ignored, or has ceased to be.
func (a *allocator) reviewClasses(changes *cluster.Changes) {
	if !changes.Priorities {
		return
	}
	for _, gang := range a.state.Gangs {
		warned := gang.Warning != nil && gang.Warning.Reason == events.PriorityClassIgnored
		if gang.Group != nil && warned != (a.state.IgnoredClass(gang) != "") {
			a.inbox.dirty.Add(gang)
		}
	}
}
