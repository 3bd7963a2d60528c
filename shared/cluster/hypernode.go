package cluster

import (
	"fmt"

	topology "volcano.sh/apis/pkg/apis/topology/v1alpha1"

	"github.com/muster-scheduler/muster/events"
)

// HyperNodeFault says what is wrong with a HyperNode, and what comes of it. It is empty for a sound one.
func (s *State) HyperNodeFault(h *events.HyperNode) string {
	switch {
	case h.Unreadable:
		return fmt.Sprintf("It counts as missing until it is mended: %s.", h.Fault)
	case h.Fault != "":
		return fmt.Sprintf("It lacks nodes until it is mended: %s.", h.Fault)
	}
	for _, member := range h.Spec.Members {
		exact := member.Selector.ExactMatch
		if member.Type != topology.MemberTypeHyperNode || exact == nil {
			continue
		}
		switch inner := Get[*events.HyperNode](s, "", exact.Name); {
		case inner == nil:
			return fmt.Sprintf("Its member %q does not exist, and adds no nodes.", exact.Name)
		case inner.Spec.Tier >= h.Spec.Tier:
			return fmt.Sprintf("Its member %q adds no nodes, since its tier, %d, is not below %d.", exact.Name, inner.Spec.Tier, h.Spec.Tier)
		}
	}
	return ""
}
