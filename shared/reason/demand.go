package reason

import (
	"fmt"

	"github.com/muster-scheduler/muster/events"
)

// NoUseForNodes is the message of a pod that lacks a node, and would be over its quota if it had one.
func NoUseForNodes(over *events.Reason) string {
	return Clip(fmt.Sprintf("No node has room, and a new one would not help. It needs %s, more than queue %q will have left of its capability, %s, once the pods ahead of it run.",
		Amounts(over.Asks), over.Name, Amounts(over.Limit)), MaxBytes)
}
