// Package announced keeps first pods, such as Spark's drivers, from filling the room that their later pods need.
//
// A group whose minResources goes beyond its minimum starts only if no started group still waits
// for announced pods on the same nodes, or if the announced pods of them all would fit.
package announced

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/services/allocator/snapshot"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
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

// Admit returns the reason why a group whose minimum has just been assumed must not start, or nil.
func (g *Gate) Admit(gang *cluster.Gang, first snapshot.Assumption) *events.Reason {
	own := g.of(gang)
	at := slices.IndexFunc(first.Nodes, func(node string) bool { return node != "" })
	if own == nil || at < 0 {
		return nil
	}
	why := g.keepBack(gang, own, own, &first.Members[at].Needs)
	if why == nil {
		g.start(gang, first.Nodes[at])
	}
	return why
}

// AdmitPreemptor returns the reason why a group must not evict for its minimum, since it would then be kept back, or nil.
func (g *Gate) AdmitPreemptor(gang *cluster.Gang, first *events.Needs) *events.Reason {
	later := g.state.Announced(gang, gang.Asked)
	if later == nil {
		return nil
	}
	return g.keepBack(gang, g.of(gang), later, first)
}

// Clears notes a node that a group has just begun to clear for its minimum.
func (g *Gate) Clears(gang *cluster.Gang, node string) {
	if g.state.Announced(gang, gang.Asked) != nil {
		g.start(gang, node)
	}
}

// keepBack lets a preemptor pass. It was admitted before it evicted, which must not have been in vain.
func (g *Gate) keepBack(gang *cluster.Gang, lacks, later events.Resources, first *events.Needs) *events.Reason {
	if isPreemptor(gang) {
		return nil
	}
	// The later pods' rules are not known, so those of the first stand for them.
	rival, under := g.rivalOf(gang, lacks, g.snapshot.Nodes().NewProbe(first, g.state.NodeGroupsOf(gang.Group.Queue)))
	if rival == nil {
		return nil
	}
	g.keptBack.Add(gang)
	why := &events.Reason{Cause: events.OthersAnnounced, Name: rival.Key.String(), Asks: later}
	if under != nil {
		why.Detail, why.Limit = under.Queue, events.Resources{{Name: under.Resource, Value: under.Capability}}
	}
	return why
}

// mayPreempt reports whether a gang's later pods could take the room of another group, and so need not wait for it.
func (g *Gate) mayPreempt(gang, other *cluster.Gang) bool {
	return g.evict && gang.Group.Queue == other.Group.Queue && g.state.Priority(gang) > g.state.Priority(other) &&
		!g.state.NeverPreempts(gang) && !other.Group.Protected
}

// rivalOf returns the oldest of the groups beside whose announced pods those of the gang would not fit, or nil.
// It also returns the ceiling, if that is the limit and not the nodes.
func (g *Gate) rivalOf(gang *cluster.Gang, own events.Resources, probe *placement.Probe) (*cluster.Gang, *quota.Ceiling) {
	waiting := map[*cluster.Gang]events.Resources{}
	for other := range g.started {
		theirs := g.of(other)
		if other != gang && slices.ContainsFunc(theirs, func(a events.Amount) bool { return own.Get(a.Name) > 0 }) && !g.mayPreempt(gang, other) {
			waiting[other] = theirs
		}
	}
	sum := func(competes func(*cluster.Gang) bool) (all events.Resources, oldest *cluster.Gang) {
		all = own
		for other, theirs := range waiting {
			if !competes(other) {
				continue
			}
			if all = all.Plus(theirs, 1); oldest == nil || cluster.ByArrival(other, oldest) < 0 {
				oldest = other
			}
		}
		return slices.DeleteFunc(slices.Clone(all), func(a events.Amount) bool { return own.Get(a.Name) == 0 }), oldest
	}
	if all, oldest := sum(func(other *cluster.Gang) bool { return probe.Allows(g.started[other]) }); oldest != nil && !probe.HasFree(all) && probe.CouldHold(own) {
		return oldest, nil
	}
	ceilings, _ := g.snapshot.Ledger().Ceilings(gang.Group.Queue)
	for _, ceiling := range ceilings {
		if all, oldest := sum(func(other *cluster.Gang) bool { return g.isUnder(other, ceiling) }); oldest != nil && all.Get(ceiling.Resource) > ceiling.Left {
			return oldest, &ceiling
		}
	}
	return nil, nil
}

func (g *Gate) isUnder(gang *cluster.Gang, ceiling quota.Ceiling) bool {
	return slices.Contains(slices.Collect(g.state.Lineage(gang.Group.Queue)), g.state.Queues[ceiling.Queue])
}
