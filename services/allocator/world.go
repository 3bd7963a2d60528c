package allocator

import (
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/devices"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/services/allocator/volumes"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// world is the allocator's working copy of what is free and who is where. A round
// changes it ahead of the log; the next one first sets all that was touched from the state.
type world struct {
	state   *cluster.State
	fleet   *placement.Fleet
	volumes *volumes.Store
	devices *devices.Store

	// version rises whenever room is taken, given back or reserved.
	version int

	staleNodes cluster.Set[string]
	stalePods  cluster.Set[types.UID]
	staleHolds cluster.Set[*cluster.Gang]
	// held counts the occupants that stand for each gang's holds.
	held map[*cluster.Gang]int
	// preparing are the gangs whose placements have set claims aside.
	preparing cluster.Set[*cluster.Gang]
}

func newWorld(state *cluster.State, settings events.Settings) *world {
	return &world{
		state: state, fleet: placement.NewFleet(state, settings.TopologyLabels),
		volumes: volumes.NewStore(state), devices: devices.NewStore(state), held: map[*cluster.Gang]int{},
	}
}

func (w *world) observe(changes *cluster.Changes) {
	for node := range changes.Nodes {
		w.staleNodes.Add(node.Name)
	}
	for _, pods := range []cluster.Set[*cluster.Pod]{changes.Pods, changes.Assigned} {
		for pod := range pods {
			w.stalePods.Add(pod.UID)
		}
	}
	w.staleHolds.AddAll(changes.Replanned)
	for gang := range changes.Replanned {
		delete(w.preparing, gang)
		if gang.Placement != nil && len(gang.Placement.Claims) > 0 {
			w.preparing.Add(gang)
		}
	}
	for _, edit := range changes.Edits {
		w.volumes.Observe(edit)
		w.devices.Observe(edit)
		if _, inNetwork := edit.Either().(*events.HyperNode); inNetwork {
			w.fleet.ForgetNetwork()
		}
	}
}

func (w *world) refresh() {
	for name := range w.staleNodes {
		w.fleet.Set(name, w.state.Nodes[name])
	}
	w.fleet.Settle()
	for uid := range w.stalePods {
		var occupant placement.Occupant
		if pod := w.state.Pods[uid]; pod != nil {
			occupant = occupantOf(pod)
		}
		w.seat(uid, occupant)
	}
	for gang := range w.staleHolds {
		w.unseatHolds(gang)
		for _, hold := range gang.Holds() {
			for _, node := range hold.Nodes {
				w.seatHold(gang, &hold.Template, node)
			}
		}
	}
	w.staleNodes, w.stalePods, w.staleHolds = nil, nil, nil
}

func occupantOf(pod *cluster.Pod) placement.Occupant {
	return placement.Occupant{Template: &pod.Template, Namespace: pod.Namespace, Node: pod.Location(), Leaving: pod.Deleting}
}

// beginClaims starts a round's use of volumes and devices.
func (w *world) beginClaims() {
	var underWay []events.Preparation
	for _, gang := range cluster.Sorted(w.preparing) {
		underWay = append(underWay, gang.Placement.Claims...)
	}
	w.volumes.Begin(underWay)
	w.devices.Begin(underWay)
}

// seat records where a pod is, for the rules that look at other pods. An occupant with no node is removed.
func (w *world) seat(id types.UID, occupant placement.Occupant) {
	w.fleet.Census.Set(id, occupant)
	if occupant.Node == "" {
		w.volumes.Use(id, "", "", nil)
	} else {
		w.volumes.Use(id, occupant.Namespace, occupant.Node, occupant.Volumes)
	}
}

func holdID(gang *cluster.Gang, index int) types.UID {
	return types.UID(fmt.Sprint(gang.Key, "/", index))
}

func (w *world) seatHold(gang *cluster.Gang, template *events.Template, node string) {
	w.seat(holdID(gang, w.held[gang]), placement.Occupant{Template: template, Namespace: gang.Key.Namespace, Node: node})
	w.held[gang]++
}

func (w *world) unseatHolds(gang *cluster.Gang) {
	for i := range w.held[gang] {
		w.seat(holdID(gang, i), placement.Occupant{})
	}
	delete(w.held, gang)
}
