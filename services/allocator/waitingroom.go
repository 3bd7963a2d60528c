package allocator

import (
	"slices"
	"time"

	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/quota"
)

// recountDelay gathers changes to nodes that help no gang, but may change the reason that it gives.
const recountDelay = time.Second

// waitingRoom knows what each gang waits for, so that a change wakes only the gangs that it could help.
type waitingRoom struct {
	state  *cluster.State
	queues *quota.Waiters
	alarms core.Alarms[*cluster.Gang]

	byShape cluster.Index[cluster.Shape, *cluster.Gang]
	probes  map[cluster.Shape]placement.Probe
	// holders are woken by any change to the node of their hold, which may have lost its room.
	holders cluster.Index[string, *cluster.Gang]
	// onPeers are woken by the pods that concern them, and onCatalogue by any edit to claims, devices or the network.
	onPeers     map[*cluster.Gang]func(*placement.Occupant) bool
	onCatalogue cluster.Set[*cluster.Gang]
	entries     map[*cluster.Gang]*entry

	freed   cluster.Set[string]
	shaken  cluster.Set[*cluster.Gang]
	recount time.Time
}

type entry struct {
	shapes []cluster.Shape
	holds  []string
}

func newWaitingRoom(state *cluster.State) *waitingRoom {
	return &waitingRoom{
		state: state, queues: quota.NewWaiters(state),
		byShape: cluster.Index[cluster.Shape, *cluster.Gang]{}, probes: map[cluster.Shape]placement.Probe{},
		holders: cluster.Index[string, *cluster.Gang]{}, entries: map[*cluster.Gang]*entry{},
		onPeers: map[*cluster.Gang]func(*placement.Occupant) bool{},
	}
}

func (w *waitingRoom) entryOf(gang *cluster.Gang) *entry {
	if w.entries[gang] == nil {
		w.entries[gang] = &entry{}
	}
	return w.entries[gang]
}

// awaitRoom wakes the gang when a node can newly take one of these members.
func (w *waitingRoom) awaitRoom(gang *cluster.Gang, members []member) {
	e := w.entryOf(gang)
	for _, m := range members {
		if w.byShape[m.Shape] == nil {
			w.probes[m.Shape] = placement.NewProbe(&m.Needs)
		}
		if !w.byShape[m.Shape].Has(gang) {
			w.byShape.Add(m.Shape, gang)
			e.shapes = append(e.shapes, m.Shape)
		}
	}
}

func (w *waitingRoom) awaitPeers(gang *cluster.Gang, concerns func(*placement.Occupant) bool) {
	earlier := w.onPeers[gang]
	w.onPeers[gang] = func(o *placement.Occupant) bool { return concerns(o) || (earlier != nil && earlier(o)) }
}

func (w *waitingRoom) watchHold(gang *cluster.Gang, node string) {
	e := w.entryOf(gang)
	w.holders.Add(node, gang)
	e.holds = append(e.holds, node)
}

// remove forgets all that a gang waits for. Each turn starts with it, and says anew.
func (w *waitingRoom) remove(gang *cluster.Gang) {
	w.queues.Remove(gang)
	w.alarms.Clear(gang)
	delete(w.onPeers, gang)
	delete(w.onCatalogue, gang)
	e := w.entries[gang]
	if e == nil {
		return
	}
	for _, shape := range e.shapes {
		if w.byShape.Remove(shape, gang); w.byShape[shape] == nil {
			delete(w.probes, shape)
		}
	}
	for _, node := range e.holds {
		w.holders.Remove(node, gang)
	}
	delete(w.entries, gang)
}

func (w *waitingRoom) observe(changes *cluster.Changes) {
	w.queues.Observe(changes)
	for node := range changes.FreedNodes {
		w.freed.Add(node.Name)
	}
	for node := range changes.Nodes {
		w.shaken.AddAll(w.holders[node.Name])
	}
	if len(changes.Edits) > 0 {
		w.shaken.AddAll(w.onCatalogue)
		for gang := range w.onPeers {
			w.shaken.Add(gang) // a namespace may have new labels
		}
	}
	if changes.NodeFacts {
		w.shaken.AddAll(w.onCatalogue) // the network's domains are made of nodes
	}
	if changes.NodeFacts && w.recount.IsZero() && len(w.byShape) > 0 {
		w.recount = w.state.Now.Add(recountDelay)
	}
}

func (w *waitingRoom) deadline() time.Time {
	next := w.alarms.Next()
	if next.IsZero() || (!w.recount.IsZero() && w.recount.Before(next)) {
		return w.recount
	}
	return next
}

// woken returns the gangs that are worth another turn.
func (w *waitingRoom) woken(fleet *placement.Fleet) cluster.Set[*cluster.Gang] {
	woken := w.alarms.Ring(w.state.Now)
	woken.AddAll(w.queues.Woken())
	woken.AddAll(w.shaken)
	stirred := fleet.Census.Stirred()
	for gang, concerns := range w.onPeers {
		if slices.ContainsFunc(stirred, concerns) {
			woken.Add(gang)
		}
	}
	recount := !w.recount.IsZero() && !w.state.Now.Before(w.recount)
	if recount {
		w.recount = time.Time{}
	}
	if recount || len(w.freed) > 0 {
		for shape, gangs := range w.byShape {
			if recount || w.fitsFreedNode(fleet, w.probes[shape]) {
				woken.AddAll(gangs)
			}
		}
	}
	w.freed, w.shaken = nil, nil
	return woken
}

func (w *waitingRoom) fitsFreedNode(fleet *placement.Fleet, probe placement.Probe) bool {
	for name := range w.freed {
		if fleet.Fits(probe, name) {
			return true
		}
	}
	return false
}
