// Package snapshot owns all room: node resources, the pods that rules about other pods count, volumes,
// devices and quota. Nothing else in the allocator takes or frees any.
//
// Refresh begins a cycle by making the snapshot agree with the state. The cycle then runs ahead of the log:
// Assume takes room for the members that it places, and the Forget calls give room back. WhatIf tries
// changes and undoes them, and Show and ShowNominations keep room from the gang whose turn it is.
package snapshot

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/devices"
	"github.com/muster-scheduler/muster/services/allocator/limits"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/services/allocator/volumes"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/nodepools"
	"github.com/muster-scheduler/muster/shared/quota"
)

// Snapshot is a working copy of what is free and who is where. It is never rebuilt: Refresh sets only what has been touched.
type Snapshot struct {
	state   *cluster.State
	fleet   *placement.Fleet
	volumes *volumes.Store
	devices *devices.Store
	pools   *nodepools.Pools
	limits  *limits.Book
	// held and heldOn have the pods that stand for holds, by gang and by node.
	held   map[*cluster.Gang][]*cluster.Pod
	heldOn map[string][]*cluster.Pod
	// preBinding are the gangs whose recorded placements have set volumes or devices aside.
	preBinding  cluster.Set[*cluster.Gang]
	shown       []*Reserved
	nominations nominations

	// The stale ones may differ from the state.
	staleNodes cluster.Set[string]
	stalePods  cluster.Set[types.UID]
	staleHolds cluster.Set[*cluster.Gang]

	version int
	cycle   cycle
}

// cycle is what lasts from one Refresh to the next.
type cycle struct {
	ledger      *quota.Ledger
	assumed     map[*cluster.Gang]Assumed
	moved       []*placement.Occupant
	claimsBegun bool
	// toggled are the pods that are superseded although the state says not, or the reverse.
	toggled map[*cluster.Pod]bool
}

// Nodes is the part of the fleet that only looks.
type Nodes interface {
	Len() int
	Has(node string, amounts events.Resources) bool
	NewProbe(*events.Needs, events.NodeGroups) *placement.Probe
	Domains(*placement.Problem) []*placement.Domain
	Confine(*placement.Problem, *events.Template) placement.Confinement
	Repeller(namespace string, member *events.Template) func(namespace string, pod *events.Template) bool
	ReachOf(*scheduling.NetworkTopologySpec) (*placement.Reach, error)
	ReachOfGroup(*events.PodGroup) (*placement.Reach, error)
	// Try says where a minimum would go.
	Try(*placement.Problem) placement.Result
}

// New returns an empty snapshot, which must Observe every change to the state.
func New(state *cluster.State, topologyLabels []string) *Snapshot {
	return &Snapshot{
		state: state, fleet: placement.NewFleet(state, topologyLabels),
		volumes: volumes.NewStore(state), devices: devices.NewStore(state), pools: nodepools.New(state), limits: limits.New(state),
		held: map[*cluster.Gang][]*cluster.Pod{}, heldOn: map[string][]*cluster.Pod{},
		nominations: nominations{byPod: map[types.UID]*nomination{}},
	}
}

// Nodes returns the nodes as they stand, less the reserved and nominated room that is shown.
func (s *Snapshot) Nodes() Nodes { return s.fleet }

// Version rises with each cycle, and whenever room is assumed or forgotten.
func (s *Snapshot) Version() int { return s.version }

// Moved reports whether any pod that a test picks came, went or changed before this cycle began, and after the last did.
func (s *Snapshot) Moved(concerns func(*placement.Occupant) bool) bool {
	return slices.ContainsFunc(s.cycle.moved, concerns)
}

// Observe notes what a message has touched. It reports whether volumes or devices that a placement had set aside may be free again.
func (s *Snapshot) Observe(changes *cluster.Changes) (claimsFreed bool) {
	for node := range changes.Nodes {
		s.staleNodes.Add(node.Name)
	}
	for _, pods := range []cluster.Set[*cluster.Pod]{changes.Pods, changes.Assigned} {
		for pod := range pods {
			s.stalePods.Add(pod.UID)
		}
	}
	s.pools.Observe(changes)
	s.limits.Observe(changes)
	s.nominations.stale.AddAll(changes.Nominated)
	s.staleHolds.AddAll(changes.Replanned)
	for gang := range changes.Replanned {
		claimsFreed = claimsFreed || s.preBinding.Has(gang)
		delete(s.preBinding, gang)
		if gang.Placement != nil && len(gang.Placement.Claims) > 0 {
			s.preBinding.Add(gang)
		}
	}
	for _, edit := range changes.Edits {
		s.volumes.Observe(edit)
		s.devices.Observe(edit)
		if _, inNetwork := edit.Either().(*events.HyperNode); inNetwork {
			s.fleet.ForgetNetwork()
		}
	}
	return claimsFreed
}

// Refresh begins a cycle. What the last one assumed stays only if the state shows it by now.
func (s *Snapshot) Refresh() {
	s.Show(nil)
	s.ShowNominations(0)
	nominees := s.refreshNominations()
	for name := range s.staleNodes {
		s.fleet.Set(name, s.state.Nodes[name])
	}
	s.fleet.Settle()
	s.limits.Refresh()
	for uid := range s.stalePods {
		var occupant placement.Occupant
		if pod := s.state.Pods[uid]; pod != nil {
			occupant = OccupantOf(pod)
		}
		s.locate(uid, occupant)
	}
	for gang := range s.staleHolds {
		s.dropHolds(gang, 0)
		for _, hold := range gang.Holds() {
			for _, node := range hold.Nodes {
				s.addHold(gang, &hold.Template, node)
			}
		}
	}
	s.staleNodes, s.stalePods, s.staleHolds = nil, nil, nil
	s.cycle = cycle{ledger: quota.NewLedger(s.state), moved: append(s.fleet.Census.Changed(), nominees...)}
	s.pools.Begin(s.cycle.ledger)
	s.version++
}

// OccupantOf returns a pod as rules about other pods see it.
func OccupantOf(pod *cluster.Pod) placement.Occupant {
	return placement.Occupant{Template: &pod.Template, Namespace: pod.Namespace, Node: pod.Location(), Leaving: pod.Deleting}
}

// locate records where a pod is, for the rules that look at other pods and their volumes. An occupant with no node is removed.
func (s *Snapshot) locate(id types.UID, occupant placement.Occupant) {
	s.fleet.Census.Set(id, occupant)
	if occupant.Node == "" {
		s.volumes.Use(id, "", "", nil)
	} else {
		s.volumes.Use(id, occupant.Namespace, occupant.Node, occupant.Volumes)
	}
}
