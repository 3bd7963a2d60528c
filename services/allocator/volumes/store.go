// Package volumes decides whether a pod's volume claims can be served on a
// node, and carries out what that takes: binding a volume, or having one provisioned.
package volumes

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Store tracks which pods use which claims, and which bindings of unbound claims are assumed.
type Store struct {
	state *cluster.State

	uses        map[types.UID]use
	byNode      cluster.Index[string, types.UID]
	byClaim     cluster.Index[types.NamespacedName, types.UID]
	attachments cluster.Index[string, *events.Attachment] // by node

	// optionsBySpec caches the options of unbound claims, by their spec as JSON.
	optionsBySpec map[string]*options
	// assumed has the bindings of this cycle and of the placements in flight, by claim UID. taken has the names of their volumes.
	assumed map[types.UID]*binding
	taken   cluster.Set[string]
	// wantedBy lists, by claim UID, the members resolved in this cycle that use the claim.
	wantedBy cluster.Index[types.UID, types.UID]
}

type use struct {
	node   string
	claims []types.NamespacedName
}

// binding says how an unbound claim will be satisfied: by an existing volume, or else by provisioning one for a node.
type binding struct {
	volume, node string
	users        int
}

// NewStore returns an empty store. The caller must pass it every edit through Observe, and every placed pod through Use.
func NewStore(state *cluster.State) *Store {
	return &Store{
		state: state, uses: map[types.UID]use{}, optionsBySpec: map[string]*options{},
		byNode: cluster.Index[string, types.UID]{}, byClaim: cluster.Index[types.NamespacedName, types.UID]{},
		attachments: cluster.Index[string, *events.Attachment]{},
	}
}

// Observe updates the store for an object that was added, changed or deleted.
func (s *Store) Observe(edit cluster.Edit) {
	switch edit.Either().(type) {
	case *events.Volume, *events.StorageClass, *events.CSIDriver, *events.StorageCapacity:
		clear(s.optionsBySpec)
	case *events.Attachment:
		if old, was := edit.Old.(*events.Attachment); was {
			s.attachments.Remove(old.Node, old)
		}
		if now, is := edit.New.(*events.Attachment); is {
			s.attachments.Add(now.Node, now)
		}
	}
}

// Use records that a pod uses claims on a node. An empty node removes the pod.
func (s *Store) Use(pod types.UID, namespace, node string, claims []events.ClaimRef) {
	if old, known := s.uses[pod]; known {
		s.byNode.Remove(old.node, pod)
		for _, claim := range old.claims {
			s.byClaim.Remove(claim, pod)
		}
		delete(s.uses, pod)
	}
	if node == "" || len(claims) == 0 {
		return
	}
	now := use{node: node}
	for _, claim := range claims {
		key := types.NamespacedName{Namespace: namespace, Name: claim.Name}
		now.claims = append(now.claims, key)
		s.byClaim.Add(key, pod)
	}
	s.uses[pod] = now
	s.byNode.Add(node, pod)
}

// Begin starts a cycle. It forgets all assumed bindings, and then assumes those of the recorded placements.
func (s *Store) Begin(inFlight []events.Preparation) {
	s.assumed, s.taken, s.wantedBy = map[types.UID]*binding{}, nil, cluster.Index[types.UID, types.UID]{}
	for _, p := range inFlight {
		if !p.Device {
			s.assume(p.Claim.UID, binding{volume: p.Volume, node: p.Node})
		}
	}
}

func (s *Store) assume(claim types.UID, chosen binding) {
	if s.assumed[claim] == nil {
		s.assumed[claim] = &chosen
		s.taken.Add(chosen.volume)
	}
	s.assumed[claim].users++
}

func (s *Store) forget(claim types.UID) {
	chosen := s.assumed[claim]
	if chosen.users--; chosen.users == 0 {
		delete(s.assumed, claim)
		delete(s.taken, chosen.volume)
	}
}

// Progress reports whether a pre-bind write has taken effect. If it never will, fault says why.
func Progress(state *cluster.State, plan *events.Placement, p events.Preparation) (ready bool, fault string) {
	claim := cluster.Get[*events.VolumeClaim](state, p.Claim.Namespace, p.Claim.Name)
	switch {
	case claim == nil || claim.UID != p.Claim.UID:
		return false, describe(p.Claim.Name) + " was deleted"
	case claim.Unusable != "":
		return false, describe(p.Claim.Name) + " " + claim.Unusable
	case claim.Bound:
		return cluster.Get[*events.Volume](state, "", claim.Spec.VolumeName) != nil, ""
	case claim.Rejected == plan.Stamp():
		return false, describe(p.Claim.Name) + " could not be provisioned on node " + p.Node
	}
	return false, ""
}

func describe(claim string) string { return `PersistentVolumeClaim "` + claim + `"` }
