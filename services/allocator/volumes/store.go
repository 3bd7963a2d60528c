// Package volumes decides whether a pod's volume claims can be served on a
// node, and carries out what that takes: binding a volume, or having one provisioned.
package volumes

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Store knows who uses which claims, and which volumes are spoken for.
type Store struct {
	state *cluster.State

	uses        map[types.UID]use
	byNode      cluster.Index[string, types.UID]
	byClaim     cluster.Index[types.NamespacedName, types.UID]
	attachments cluster.Index[string, *events.Attachment] // by node

	// offers caches, for each kind of unbound claim, what could serve it.
	offers map[string]*offer
	// choices are those of this round and of the placements under way, by claim; taken holds their volumes.
	choices map[types.UID]*choice
	taken   cluster.Set[string]
	// wantedBy lists the members of this round that use each claim.
	wantedBy cluster.Index[types.UID, types.UID]
}

type use struct {
	node   string
	claims []types.NamespacedName
}

// choice is how an unbound claim will be served: by a volume, or else by provisioning for a node.
type choice struct {
	volume, node string
	users        int
}

// NewStore returns a store that must be told of every edit and every pod.
func NewStore(state *cluster.State) *Store {
	return &Store{
		state: state, uses: map[types.UID]use{}, offers: map[string]*offer{},
		byNode: cluster.Index[string, types.UID]{}, byClaim: cluster.Index[types.NamespacedName, types.UID]{},
		attachments: cluster.Index[string, *events.Attachment]{},
	}
}

// Observe notes an edit to the catalogue.
func (s *Store) Observe(edit cluster.Edit) {
	switch edit.Either().(type) {
	case *events.Volume, *events.StorageClass, *events.CSIDriver, *events.StorageCapacity:
		clear(s.offers)
	case *events.Attachment:
		if old, was := edit.Old.(*events.Attachment); was {
			s.attachments.Remove(old.Node, old)
		}
		if now, is := edit.New.(*events.Attachment); is {
			s.attachments.Add(now.Node, now)
		}
	}
}

// Use records that a pod uses claims on a node. With no node, it uses none.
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

// Begin starts a round from what recorded placements have set aside.
func (s *Store) Begin(underWay []events.Preparation) {
	s.choices, s.taken, s.wantedBy = map[types.UID]*choice{}, nil, cluster.Index[types.UID, types.UID]{}
	for _, p := range underWay {
		if !p.Device {
			s.choose(p.Claim.UID, choice{volume: p.Volume, node: p.Node})
		}
	}
}

func (s *Store) choose(claim types.UID, how choice) {
	if s.choices[claim] == nil {
		s.choices[claim] = &how
		s.taken.Add(how.volume)
	}
	s.choices[claim].users++
}

func (s *Store) unchoose(claim types.UID) {
	how := s.choices[claim]
	if how.users--; how.users == 0 {
		delete(s.choices, claim)
		delete(s.taken, how.volume)
	}
}

// Progress says whether a preparation is done, or else why it never will be, if it never will.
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
