package timeline

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/reason"
)

func (n *Narrator) tellServices(message events.Message) {
	if message.Service == "" || len(message.Events) != 1 {
		return
	}
	entry := Entry{Kind: Service, Name: string(message.Service)}
	switch event := message.Events[0].(type) {
	case *events.Lead:
		if n.writers[message.Service] == message.Writer {
			return // a leader repeats its Lead after each checkpoint
		}
		n.writers[message.Service] = message.Writer
		entry.Milestone, entry.Detail = Leading, strings.TrimPrefix(event.Holder+", version "+event.Version, ", ")
	case *events.Synced:
		entry.Milestone, entry.Detail = Synced, "the log has all of the cluster"
	default:
		return
	}
	n.add(entry)
}

func (n *Narrator) tellNodes(changes *cluster.Changes) {
	if !changes.NodeFacts {
		return
	}
	for node := range changes.Nodes {
		old, now := n.nodes[node.Name], node.Node
		tell := func(milestone Milestone, detail string) {
			n.add(Entry{Kind: Node, Name: node.Name, Milestone: milestone, Detail: detail, Nodes: []string{node.Name}})
		}
		switch {
		case old == now:
			continue
		case now == nil:
			tell(Deleted, "")
			delete(n.nodes, node.Name)
			continue
		case old == nil:
			tell(Joined, "with "+screen.Amounts(now.Allocatable))
			old = &events.Node{Allocatable: now.Allocatable, Labels: now.Labels}
		}
		n.nodes[node.Name] = now
		if now.Cordoned && !old.Cordoned {
			tell(Cordoned, "")
		} else if old.Cordoned && !now.Cordoned {
			tell(Uncordoned, "")
		}
		if edits := nodeEdits(old, now); len(edits) > 0 {
			tell(Changed, strings.Join(edits, "; "))
		}
	}
}

func nodeEdits(old, now *events.Node) (edits []string) {
	if !slices.Equal(old.Allocatable, now.Allocatable) {
		edits = append(edits, "now has "+screen.Amounts(now.Allocatable))
	}
	taints := func(node *events.Node) map[string]string {
		byKey := map[string]string{}
		for _, taint := range node.Taints {
			byKey[taint.Key] = taint.Value + ":" + string(taint.Effect)
		}
		return byKey
	}
	return slices.Concat(edits, mapEdits("taints ", taints(old), taints(now)), mapEdits("labels ", old.Labels, now.Labels))
}

// mapEdits uses kubectl's notation: key=value is set, and key- is removed.
func mapEdits(what string, old, now map[string]string) []string {
	var edits []string
	for _, key := range distinct(slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(now))) {
		before, had := old[key]
		if value, has := now[key]; !has {
			edits = append(edits, key+"-")
		} else if !had || before != value {
			edits = append(edits, strings.Replace(key+"="+value, "=:", ":", 1))
		}
	}
	if edits == nil {
		return nil
	}
	return []string{what + screen.Some(edits)}
}

func (n *Narrator) tellQueues(changes *cluster.Changes) {
	if !changes.QueuePolicy {
		return
	}
	for queue := range changes.Queues {
		old, entry := n.queues[queue.Name], Entry{Kind: Queue, Name: queue.Name}
		switch {
		case old == queue.Queue:
		case queue.Queue == nil:
			entry.Milestone = Deleted
		case old == nil:
			entry.Milestone, entry.Detail = Created, describeQueue(queue.Queue)
		case describeQueue(old) != describeQueue(queue.Queue):
			entry.Milestone, entry.Detail = Changed, describeQueue(queue.Queue)
		}
		n.queues[queue.Name] = queue.Queue
		if queue.Queue == nil {
			delete(n.queues, queue.Name)
		}
		if entry.Milestone != "" {
			n.add(entry)
		}
	}
}

func describeQueue(queue *events.Queue) string {
	parts := []string{cmp.Or(string(queue.Status.State), "Open")}
	if queue.Parent != "" && queue.Parent != events.RootQueue {
		parts = append(parts, "under "+queue.Parent)
	}
	if len(queue.Capability) > 0 {
		parts = append(parts, "capability "+reason.Amounts(queue.Capability))
	}
	if len(queue.Guarantee) > 0 {
		parts = append(parts, "guaranteed "+reason.Amounts(queue.Guarantee))
	}
	if len(queue.Deserved) > 0 {
		parts = append(parts, "deserves "+reason.Amounts(queue.Deserved))
	}
	if len(queue.NodeGroupLimits) > 0 {
		parts = append(parts, "at most "+screen.SomeOf(queue.NodeGroupLimits, func(limit events.NodeGroupLimit) string {
			return reason.Amounts(limit.Amounts) + " in node group " + limit.Group
		}))
	}
	return strings.Join(parts, "; ")
}
