package quota

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Check looks for what is wrong with queues. It holds until the state changes.
type Check struct {
	state *cluster.State
	// groups are the node groups that have a node.
	groups func() cluster.Set[string]
}

// NewCheck looks at the nodes only if some queue calls for it.
func NewCheck(state *cluster.State) Check {
	return Check{state, sync.OnceValue(func() cluster.Set[string] { return nodeGroups(state) })}
}

// Fault says what is wrong with a queue that exists, and what is done about it. It is empty for a sound queue.
func (c Check) Fault(queue *cluster.Queue) string {
	found := append([]string{misfit(c.state, queue), c.stranded(queue)}, contradictions(c.state, queue)...)
	return strings.Join(slices.DeleteFunc(found, func(text string) bool { return text == "" }), " ")
}

// misfit says why a queue cannot be read, has no place in the tree, or is promised more than there is.
func misfit(state *cluster.State, queue *cluster.Queue) string {
	switch {
	case queue.Fault != "":
		return fmt.Sprintf("Its groups wait until it is mended: %s.", queue.Fault)
	case queue.InCycle:
		return fmt.Sprintf("Its parent %q leads back to it, so it counts as a child of %q.", queue.Parent, events.RootQueue)
	case queue.Up == nil && queue.Parent != "":
		return fmt.Sprintf("Its parent %q does not exist, so its groups wait.", queue.Parent)
	case len(queue.Guarantee)+len(queue.Deserved)+len(queue.Children) == 0 || len(state.Capacity) == 0:
		return ""
	}
	pool := Most(state, queue.Up)
	const ignored = "Its %s of %s %s is more than the cluster or its parent has, and is ignored while that is so."
	for _, amount := range queue.Guarantee {
		switch {
		case amount.Value > Guarantee(state, queue, amount.Name):
			return fmt.Sprintf(ignored, "guarantee", amount.Quantity(), amount.Name)
		case amount.Value > pool.Get(amount.Name):
			return fmt.Sprintf("Its guarantee of %s %s is more than the cluster has, so all that there is counts as guaranteed.", amount.Quantity(), amount.Name)
		}
	}
	for _, amount := range queue.Deserved {
		if amount.Value > pool.Get(amount.Name) {
			return fmt.Sprintf(ignored, "deserved", amount.Quantity(), amount.Name)
		}
	}
	for _, amount := range Most(state, queue) {
		var promised int64
		for _, child := range queue.Children {
			if guarantee := child.Guarantee.Get(amount.Name); guarantee <= amount.Value { // one that is more is the child's fault
				promised += guarantee
			}
		}
		if promised > amount.Value {
			return fmt.Sprintf("Its children are guaranteed more %s than it has, so not all can have their guarantees at once.", amount.Name)
		}
	}
	return ""
}
