// Package announced keeps first pods, such as Spark's drivers, from filling the room that their later pods need.
//
// A group whose minResources goes beyond its minimum starts only if no started group still waits
// for announced pods on the same nodes, or if the announced pods of them all would fit.
package announced

import (
	"cmp"
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/snapshot"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
)

// Gate knows the started groups that wait for announced pods, and those that it keeps back for them.
type Gate struct {
	state    *cluster.State
	snapshot *snapshot.Snapshot
	evict    bool
	// started gives a node of each group that may still wait. One that evicts in order to start counts as started.
	started map[*cluster.Gang]string
	// waiting are those of them that had a remainder when last seen.
	waiting, keptBack cluster.Set[*cluster.Gang]
}

// New returns a gate that must Observe every change.
func New(state *cluster.State, room *snapshot.Snapshot, evict bool) *Gate {
	return &Gate{state: state, snapshot: room, evict: evict, started: map[*cluster.Gang]string{}}
}

// Inherit takes over what an earlier gate has observed, in place of observing all gangs.
func (g *Gate) Inherit(earlier *Gate) { g.started, g.waiting = earlier.started, earlier.waiting }

// Observe reports whether a group has ceased to wait for announced pods.
func (g *Gate) Observe(changes *cluster.Changes) (relieved bool) {
	for _, gangs := range []cluster.Set[*cluster.Gang]{changes.Gangs, changes.Reserved} {
		for gang := range gangs {
			waited := g.waiting.Has(gang)
			delete(g.started, gang)
			delete(g.waiting, gang)
			if node := nodeOf(gang); node != "" {
				g.start(gang, node)
			}
			relieved = relieved || (waited && !g.waiting.Has(gang))
		}
	}
	return relieved
}

func (g *Gate) start(gang *cluster.Gang, node string) {
	if g.started[gang] = node; g.state.Announced(gang, nil) != nil {
		g.waiting.Add(gang)
	}
}

// nodeOf returns a node that a group with a remainder has, or is clearing.
func nodeOf(gang *cluster.Gang) (node string) {
	if !gang.MayAnnounce() || (len(gang.Used) == 0 && !isPreemptor(gang)) || gang.Took(nil).Covers(gang.Group.MinResources) {
		return ""
	}
	for _, pod := range gang.Pods {
		node = max(node, pod.Location())
	}
	if node == "" && isPreemptor(gang) && len(gang.Reservation.Seats) > 0 {
		return gang.Reservation.Seats[0].Node
	}
	return node
}

func isPreemptor(gang *cluster.Gang) bool {
	return gang.Reservation != nil && gang.Reservation.Preempting
}

// KeptBack returns the groups that Admit has refused since the last call. They are owed another try whenever room or a remainder changes.
func (g *Gate) KeptBack() (gangs cluster.Set[*cluster.Gang]) {
	gangs, g.keptBack = g.keptBack, nil
	return gangs
}

// of returns what a gang's announced pods will take beyond all that it has been given.
func (g *Gate) of(gang *cluster.Gang) events.Resources {
	return g.state.Announced(gang, g.snapshot.Assumed(gang).Amounts)
}

// Admit returns the reason why a group whose minimum has just been assumed must not start, or nil. Time alone may change that at retryAt.
func (g *Gate) Admit(gang *cluster.Gang, first snapshot.Assumption) (why *events.Reason, retryAt time.Time) {
	own := g.of(gang)
	at := slices.IndexFunc(first.Nodes, func(node string) bool { return node != "" })
	if own == nil || at < 0 {
		return nil, time.Time{}
	}
	if why, retryAt = g.keepBack(newcomer{gang, own, own}, &first.Members[at].Needs); why == nil {
		g.start(gang, first.Nodes[at])
	}
	return why, retryAt
}

// AdmitPreemptor is like Admit for a group that would evict for its minimum, and must not if it would then be kept back.
func (g *Gate) AdmitPreemptor(gang *cluster.Gang, first *events.Needs) (why *events.Reason, retryAt time.Time) {
	later := g.state.Announced(gang, gang.Asked)
	if later == nil {
		return nil, time.Time{}
	}
	return g.keepBack(newcomer{gang, g.of(gang), later}, first)
}

// IsHopeless reports whether a group's announced pods would lack room even if it evicted every gang that it might.
// Its first pods would then evict for nothing.
func (g *Gate) IsHopeless(gang *cluster.Gang) bool {
	if isPreemptor(gang) || g.state.Announced(gang, gang.Asked) == nil {
		return false
	}
	room := g.state.Capacity.Plus(g.state.Used(), -1)
	for _, other := range g.state.Gangs {
		if len(other.Used) > 0 && other.Queue() != "" && (other.Group == nil || !other.Group.Protected) &&
			(other.Queue() != gang.Queue() || g.state.Priority(other) < g.state.Priority(gang) || (other.Group != nil && !other.Started())) {
			room = room.Plus(other.Used, 1)
		}
	}
	return !room.Covers(g.of(gang))
}

// Clears notes a node that a group has just begun to clear for its minimum.
func (g *Gate) Clears(gang *cluster.Gang, node string) {
	if g.state.Announced(gang, gang.Asked) != nil {
		g.start(gang, node)
	}
}

// keepBack lets a preemptor pass. It was admitted before it evicted, which must not have been in vain.
func (g *Gate) keepBack(n newcomer, first *events.Needs) (why *events.Reason, retryAt time.Time) {
	if isPreemptor(n.Gang) {
		return nil, time.Time{}
	}
	rivals := g.rivalsOf(n)
	if len(rivals) == 0 {
		return nil, time.Time{}
	}
	if why = cmp.Or(g.whyNotOnNodes(n, rivals, first), g.whyNotInQuota(n, rivals, first)); why == nil {
		return nil, time.Time{}
	}
	g.keptBack.Add(n.Gang)
	for _, r := range rivals {
		retryAt = core.Earlier(retryAt, r.stallsAt)
	}
	return why, retryAt
}
