package reason

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/muster-scheduler/muster/events"
)

func guaranteed(why *events.Reason) string {
	return fmt.Sprintf("It needs %s, but the nodes have %s left for it. %s", Amounts(why.Asks), Amounts(why.Left), keptFor(why.Owners))
}

func keptFor(owners []string) string {
	return fmt.Sprintf("Room is kept for the guarantee of %s, and is lent only to pods that can be evicted.", Queues(owners))
}

// Queues names the owners of a reason.
func Queues(owners []string) string {
	var quoted []string
	for _, name := range owners[:min(len(owners), events.MaxOwners-1)] {
		quoted = append(quoted, strconv.Quote(Clip(name, 63)))
	}
	switch len(owners) {
	case 0:
		return "another queue"
	case 1:
		return "queue " + quoted[0]
	case len(quoted):
		return "queues " + strings.Join(quoted, " and ")
	}
	return "queues " + strings.Join(quoted, ", ") + " and others"
}

func overNodeGroupLimit(why *events.Reason) string {
	if why.Need > 0 {
		text := fmt.Sprintf("Queue %q has too little left of its limit for each node group that suits the pod, such as %s for %q.", why.Name, Amounts(why.Limit), why.NodeGroup)
		if why.Need > 1 {
			text = fmt.Sprintf("There is room for %d of the %s that the gang needs. %s", why.Have, Count(why.Need, "pod"), text)
		}
		return text
	}
	if len(why.Left) != 1 || len(why.Limit) != 1 {
		return fmt.Sprintf("It needs %s, more than the whole limit of queue %q for node group %q, %s.", Amounts(why.Asks), why.Name, why.NodeGroup, Amounts(why.Limit))
	}
	return fmt.Sprintf("It needs %s, but queue %q has %s left of its limit of %s for node group %q.",
		Amounts(why.Asks), why.Name, Number(why.Left[0]), Number(why.Limit[0]), why.NodeGroup)
}
