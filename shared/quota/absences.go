package quota

import (
	"fmt"
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/reason"
)

func nodeGroups(state *cluster.State) (groups cluster.Set[string]) {
	for _, node := range state.Nodes {
		if node.Node != nil {
			groups.Add(node.Labels[events.NodeGroupLabel])
		}
	}
	return groups
}

// stranded says so if a queue is guaranteed something, and may use none of the node groups that there are.
func (c Check) stranded(queue *cluster.Queue) string {
	groups := c.state.NodeGroupsOf(queue.Name)
	if len(queue.Guarantee) == 0 || len(groups.Required) == 0 || len(c.groups()) == 0 {
		return ""
	}
	for group := range c.groups() {
		if groups.Allows(group) {
			return ""
		}
	}
	return fmt.Sprintf("No node is in a node group that it may use, such as %q, so nothing is kept for its guarantee.", reason.Clip(groups.Required[0], maxLabel))
}

// Absences lists the node groups and resources that a queue names and no node has. They are no faults, since such nodes may be yet to come.
func (c Check) Absences(queue *cluster.Queue) (found []string) {
	groups, limits := slices.Clone(queue.NodeGroups.Required), slices.Clone(queue.Capability)
	for _, limit := range queue.NodeGroupLimits {
		groups, limits = append(groups, limit.Group), append(limits, limit.Amounts...)
	}
	if at := slices.IndexFunc(groups, func(group string) bool { return !c.groups().Has(group) }); at >= 0 {
		found = append(found, fmt.Sprintf("It names the node group %q, which no node is in now.", reason.Clip(groups[at], maxLabel)))
	}
	if at := slices.IndexFunc(limits, func(a events.Amount) bool { return c.state.Capacity.Get(a.Name) == 0 }); at >= 0 {
		found = append(found, fmt.Sprintf("It limits %s, which no node has now.", limits[at].Name))
	}
	return found
}
