package quota

import (
	"fmt"
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/reason"
)

// contradictions lists where a queue's spec is at odds with itself, or with those above and below it, whatever nodes there are.
func contradictions(state *cluster.State, queue *cluster.Queue) (found []string) {
	say := func(format string, args ...any) { found = append(found, fmt.Sprintf(format, args...)) }
	if queue.Negative != "" {
		say("It has a negative limit of %s, which counts as 0.", queue.Negative)
	}
	if more, limit := firstAbove(queue.Guarantee, queue.Capability); more != "" {
		say("Its guarantee of %s is more than its capability of %s, which still holds.", more, limit)
	}
	if more, limit := firstAbove(queue.Deserved, queue.Capability); more != "" {
		say("It deserves %s, more than its capability of %s, which still holds.", more, limit)
	}
	if more, limit := firstAbove(queue.Guarantee, queue.Deserved); more != "" {
		say("Its guarantee of %s is more than the %s that it deserves, and counts in place of that.", more, limit)
	}
	for above := range state.Lineage(queue.Name) {
		if more, limit := firstAbove(queue.Capability, above.Capability); more != "" {
			say("Its capability of %s is more than the %s of queue %q above it, which still holds.", more, limit, above.Name)
			break
		}
	}
	if more, limit := firstAbove(guaranteedBelow(queue), queue.Guarantee); more != "" {
		say("Its children are guaranteed %s, more than its own guarantee of %s.", more, limit)
	}
	groups := queue.NodeGroups
	if at := slices.IndexFunc(groups.Required, func(group string) bool { return slices.Contains(groups.Forbidden, group) }); at >= 0 {
		say("It both requires and forbids the node group %q, and may not use it.", reason.Clip(groups.Required[at], maxLabel))
	}
	return found
}

const maxLabel = 63

// firstAbove words the first amount that is more than a limit which is set, and that limit. Both are empty if there is none.
func firstAbove(amounts, limits events.Resources) (more, limit string) {
	for _, amount := range amounts {
		if most, set := limits.Lookup(amount.Name); set && amount.Value > most {
			return reason.Amounts(events.Resources{amount}), reason.Number(events.Amount{Name: amount.Name, Value: most})
		}
	}
	return "", ""
}

func guaranteedBelow(queue *cluster.Queue) (sum events.Resources) {
	for _, child := range queue.Children {
		sum = sum.Plus(child.Guarantee, 1)
	}
	return sum
}
