package limits

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// horizon says which use counts.
type horizon int

const (
	now horizon = iota
	// lasting leaves only what no gang can wait out.
	lasting
	horizons
)

// tree sums the queues' commitments of one resource on some nodes, which limit the root. With no nodes it
// sums them wherever they are, and is for the capabilities.
type tree struct {
	treeKey
	nodes quota.Scope
	// room is what the nodes have.
	room int64
	// accounts has the root, and the queues that alter or limit a sum. Any other passes it on as it is.
	accounts map[*cluster.Queue]*account
	byName   map[string]*account
	root     *account
}

type treeKey struct {
	resource corev1.ResourceName
	name     string
}

type account struct {
	queue    *cluster.Queue
	up       *account
	children []*account
	// guarantee is 0 unless it must be met on the tree's nodes. usable is the most of it that the queue's nodes have.
	guarantee, usable int64
	sums              [horizons]sums
}

// sums are those of a queue and its descendants.
type sums struct {
	// used is on the tree's nodes, and away on others.
	used, away int64
	// firm is the part of used that nobody in the queue can take back. inner adds what its children are still owed.
	firm, inner int64
}

func (a *account) committed(when horizon) int64 {
	return max(a.sums[when].inner, min(a.usable, a.guarantee-a.sums[when].away))
}

// outside returns the queue's firm use and commitment as its parent sees them.
func (a *account) outside(when horizon) (firm, committed int64) {
	if s := a.sums[when]; a.queue.Unreclaimable {
		return s.used, max(s.used, a.committed(when))
	}
	return a.sums[when].firm, a.committed(when)
}

func (t *tree) kind() quota.Kind {
	if t.nodes == nil {
		return quota.GuaranteesInQueue
	}
	return quota.GuaranteesOnNodes
}

// size returns what a queue's commitments must stay within, if the tree limits them.
func (t *tree) size(queue *cluster.Queue) (int64, bool) {
	if t.nodes != nil {
		return t.room, queue == t.root.queue
	}
	size, limited := queue.Capability.Lookup(t.resource)
	return size, limited && len(queue.Children) > 0
}

// nearest returns the account of a queue or of its nearest ancestor. It is nil outside the root's family.
func (t *tree) nearest(queue *cluster.Queue) *account {
	for ; queue != nil; queue = queue.Up {
		if a := t.accounts[queue]; a != nil {
			return a
		}
	}
	return nil
}

// add counts some use of a queue, which may be nil, and reports whether any commitment fell.
func (t *tree) add(queue *cluster.Queue, u use, amount int64) (fell bool) {
	a, firm := t.nearest(queue), u.firm || (queue != nil && queue.Unreclaimable)
	if a == nil && t.nodes == nil {
		return false
	}
	if a == nil {
		a, firm = t.root, true // no queue can take it back
	}
	change := sums{away: amount}
	if t.nodes.Has(u.kind) {
		if change = (sums{used: amount}); firm {
			change.firm, change.inner = amount, amount
		}
	}
	if u.lasting {
		a.change(lasting, change)
	}
	before := t.root.sums[now].inner
	a.change(now, change)
	return t.root.sums[now].inner < before
}

func (a *account) change(when horizon, by sums) {
	for ; a != nil; a = a.up {
		firmBefore, committedBefore := a.outside(when)
		s := &a.sums[when]
		*s = sums{s.used + by.used, s.away + by.away, s.firm + by.firm, s.inner + by.inner}
		firm, committed := a.outside(when)
		by.firm, by.inner = firm-firmBefore, committed-committedBefore
	}
}

// ceiling reports false if the limit keeps nothing from its gangs that the nodes or the capability would give them.
func (t *tree) ceiling(limit quota.Limit, when horizon) (quota.Ceiling, bool) {
	level := t.root
	if t.nodes == nil {
		level = t.byName[limit.Queue]
	}
	if level == nil {
		return quota.Ceiling{}, false
	}
	// own is how much the gangs can take before the level's sum grows.
	var own int64
	if limit.Soft {
		own = quota.Unlimited
	}
	for a := t.byName[limit.From]; a != nil && a.isBelow(level); a = a.up {
		_, outside := a.outside(when)
		if own = min(quota.Unlimited, own+outside-a.sums[when].inner); a.queue.Unreclaimable {
			own = min(own, outside-a.sums[when].used)
		}
	}
	size, limited := t.size(level.queue)
	s := level.sums[when]
	ceiling := quota.Ceiling{Limit: limit, Capability: size, Own: own, Left: own + max(0, size-s.inner), Over: max(0, s.inner-size), Nodes: t.nodes}
	ceiling.Kept = max(0, s.inner-s.firm-own)
	return ceiling, limited && ceiling.Kept > 0
}

func (a *account) isBelow(other *account) bool {
	return a.up != nil && (a.up == other || a.up.isBelow(other))
}

// owners leaves out the queues that the limit's own gangs are in.
func (t *tree) owners(limit quota.Limit) (names []string) {
	from := t.byName[limit.From]
	var visit func(*account)
	visit = func(parent *account) {
		for _, a := range parent.children {
			if len(names) == events.MaxOwners {
				return
			}
			switch firm, committed := a.outside(now); {
			case committed == firm:
			case a.committed(now) > a.sums[now].inner && a != from && (from == nil || !from.isBelow(a)):
				names = append(names, a.queue.Name)
			default:
				visit(a)
			}
		}
	}
	if level := t.byName[limit.Queue]; level != nil {
		visit(level)
	}
	return names
}

// newTree has no use yet. owed returns a queue's guarantee on the nodes, and the most of that which it can use.
func newTree(state *cluster.State, key treeKey, nodes quota.Scope, room int64, owed func(*cluster.Queue) (guarantee, usable int64)) *tree {
	t := &tree{treeKey: key, nodes: nodes, room: room, accounts: map[*cluster.Queue]*account{}, byName: map[string]*account{}}
	var open func(queue *cluster.Queue, up *account)
	open = func(queue *cluster.Queue, up *account) {
		guarantee, usable := owed(queue)
		if _, capped := queue.Capability.Lookup(key.resource); up == nil || guarantee > 0 || queue.Unreclaimable || (capped && nodes == nil) {
			a := &account{queue: queue, up: up, guarantee: guarantee, usable: usable}
			t.accounts[queue], t.byName[queue.Name] = a, a
			if up != nil {
				up.children = append(up.children, a)
				up.change(now, sums{inner: a.committed(now)})
				up.change(lasting, sums{inner: a.committed(lasting)})
			}
			up = a
		}
		for _, child := range queue.Children {
			open(child, up)
		}
	}
	open(state.Queues[events.RootQueue], nil)
	t.root = t.byName[events.RootQueue]
	return t
}
