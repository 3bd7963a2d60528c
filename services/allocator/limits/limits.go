// Package limits has the ceilings that depend on where pods are, and on whether they can be taken back:
// those that other queues' guarantees set, and a queue's cap for each node group.
//
// Use that cannot be taken back is firm (firmness.go). A queue is committed to its guarantee or, if that
// is more, to its firm use and its children's commitments. A gang may take what keeps the sum within the
// nodes that the owners can use, and within each capability above it (tree.go). owners.go says which
// guarantees count, and on which nodes. use.go follows the state, so that the cost is that of what changed.
package limits

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// Book belongs to the snapshot. It is empty, and costs nothing, while no queue has a guarantee or a node-group cap.
type Book struct {
	state *cluster.State
	// evicts is unset if nothing can be taken back.
	evicts bool
	stale  stale
	// records is nil while the book is empty.
	*records
	guarantees guarantees
	// assumed is the cycle's use that the state does not show yet.
	assumed map[use]events.Resources
	news    News
}

// News is whom the changes before a cycle could help.
type News struct {
	// Loosened are queues above which some ceiling may allow more.
	Loosened cluster.Set[string]
	// Softened are waiting gangs that could now be taken back.
	Softened cluster.Set[*cluster.Gang]
}

// New returns a book that must Observe every change to the state.
func New(state *cluster.State) *Book {
	return &Book{state: state, evicts: true, assumed: map[use]events.Resources{}}
}

// SetEviction says whether pods can be evicted at all, as they can by default.
func (b *Book) SetEviction(on bool) {
	if b.evicts != on {
		b.evicts, b.records, b.stale.policy = on, nil, true
	}
}

// News returns what the last Refresh found.
func (b *Book) News() News { return b.news }

// Of returns the ceilings that bind a gang which has a PodGroup.
func (b *Book) Of(gang *cluster.Gang) []quota.Ceiling { return b.In(gang, gang.Queue()) }

// In is Of for any queue.
func (b *Book) In(gang *cluster.Gang, name string) (ceilings []quota.Ceiling) {
	queue := b.state.ExistingQueue(name)
	if b.records == nil || queue == nil {
		return nil
	}
	for _, limit := range queue.NodeGroupLimits {
		for _, amount := range limit.Amounts {
			ceiling, _ := b.Ceiling(quota.Limit{Queue: queue.Name, Resource: amount.Name, Kind: quota.NodeGroup, Scope: limit.Group})
			ceilings = append(ceilings, ceiling)
		}
	}
	soft := !b.isFirm(gang) && !queue.Unreclaimable
	for _, t := range b.guarantees.trees {
		for level := queue; level != nil; level = level.Up {
			if _, limited := t.size(level); limited {
				limit := quota.Limit{Queue: level.Name, Resource: t.resource, Kind: t.kind(), Scope: t.name, From: t.nearest(queue).queue.Name, Soft: soft}
				if ceiling, binds := t.ceiling(limit, now); binds {
					ceilings = append(ceilings, ceiling)
				}
			}
		}
	}
	return ceilings
}

// Ceiling returns what a limit allows now. It reports false for one that has gone, or that keeps nothing for any other queue.
func (b *Book) Ceiling(limit quota.Limit) (quota.Ceiling, bool) { return b.ceiling(limit, now) }

// Ever returns what a limit will allow once every job has ended.
func (b *Book) Ever(limit quota.Limit) int64 {
	if ceiling, binds := b.ceiling(limit, lasting); binds {
		return ceiling.Left
	}
	return quota.Unlimited
}

func (b *Book) ceiling(limit quota.Limit, when horizon) (quota.Ceiling, bool) {
	if t := b.guarantees.byKey[treeKey{limit.Resource, limit.Scope}]; t != nil && limit.IsGuarantee() {
		return t.ceiling(limit, when)
	}
	queue := b.state.ExistingQueue(limit.Queue)
	if limit.Kind != quota.NodeGroup || queue == nil || b.records == nil {
		return quota.Ceiling{}, false
	}
	most, limited := queue.NodeGroupLimit(limit.Scope).Lookup(limit.Resource)
	left := most - b.inGroups[inGroup{queue.Name, limit.Scope, when}].Get(limit.Resource)
	return quota.Ceiling{Limit: limit, Capability: most, Left: max(0, left), Over: max(0, -left), Nodes: quota.ScopeOf(limit.Scope)}, limited
}

// Owners names the first few queues whose guarantees a limit keeps room for.
func (b *Book) Owners(limit quota.Limit) []string {
	if t := b.guarantees.byKey[treeKey{limit.Resource, limit.Scope}]; t != nil && limit.IsGuarantee() {
		return t.owners(limit)
	}
	return nil
}

// Covers reports whether a node is one of a ceiling's.
func (b *Book) Covers(c quota.Ceiling, node string) bool { return c.Nodes.Has(b.kindOf(node)) }

// Counts reports whether a ceiling would count the room that a gang takes in a queue on a node.
func (b *Book) Counts(c quota.Ceiling, gang *cluster.Gang, queue, node string) bool {
	if !b.Covers(c, node) {
		return false
	}
	if c.Kind == quota.NodeGroup {
		return queue == c.Queue
	}
	firm := b.isFirm(gang)
	for above := range b.state.Lineage(queue) {
		if above.Name == c.Queue {
			return firm || (above.Unreclaimable && above.Name == queue)
		}
		firm = firm || above.Unreclaimable
	}
	return false
}

// Charge adds times × requests to the cycle's use; a negative factor refunds.
func (b *Book) Charge(gang *cluster.Gang, queue, node string, requests events.Resources, times int) {
	if b.records == nil || gang == nil {
		return
	}
	u := use{queue: queue, kind: b.kindOf(node), firm: b.isFirm(gang)}
	b.assumed[u] = b.assumed[u].Plus(requests, times)
	b.add(u, requests, times)
	b.noteGivenBack(gang, u.kind, requests, -times)
}

// GivenBack returns how much a gang has lost or given back under a ceiling since the last cycle, and no gang has taken again.
// A borrower has no claim to that for a pod which would be slow to give it back.
func (b *Book) GivenBack(c quota.Ceiling, gang *cluster.Gang) int64 {
	if b.records == nil || b.givenBack[gang] == nil || b.slowsDown(gang) {
		return 0
	}
	var own, all int64
	for giver, kinds := range b.givenBack {
		for kind, amounts := range kinds {
			if !c.Nodes.Has(kind) {
				continue
			}
			if all += amounts.Get(c.Resource); giver == gang {
				own += amounts.Get(c.Resource)
			}
		}
	}
	return min(own, all)
}

// Guarantee returns as much of a queue's guarantee as counts.
func (b *Book) Guarantee(queue *cluster.Queue, name corev1.ResourceName) int64 {
	if o := b.guarantees.owners[name][queue]; o != nil {
		return o.guarantee
	}
	return 0
}

// Wider reports whether one queue's guarantee can be met on all the nodes that another's can, and on others too.
func (b *Book) Wider(one, other *cluster.Queue, name corev1.ResourceName) bool {
	wide, narrow := b.guarantees.owners[name][one], b.guarantees.owners[name][other]
	return wide != nil && narrow != nil && wide.area != narrow.area && narrow.area.within(wide.area)
}

// Guards reports whether a queue has any of these ceilings, for itself or for its descendants.
func (b *Book) Guards(queue *cluster.Queue) bool {
	return len(queue.NodeGroupLimits) > 0 || (queue.Name == events.RootQueue && len(b.guarantees.trees) > 0)
}

func (b *Book) kindOf(node string) quota.NodeKind {
	if b.records == nil || b.nodes[node] == nil {
		return quota.NodeKind{}
	}
	return b.nodes[node].kind
}
