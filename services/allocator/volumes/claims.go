package volumes

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Claims are the PersistentVolumeClaims of one member.
type Claims struct {
	store     *Store
	pod       types.UID
	namespace string
	refs      []events.ClaimRef
	bound     []boundClaim
	unbound   []unboundClaim
}

type boundClaim struct {
	*events.VolumeClaim
	candidate candidate
}

type unboundClaim struct {
	*events.VolumeClaim
	options *options
}

// Resolve looks up a member's claims. If one of them makes the member unschedulable on every node, it returns the reason instead.
func (s *Store) Resolve(pod types.UID, namespace string, refs []events.ClaimRef) (*Claims, *events.Reason) {
	c := &Claims{store: s, pod: pod, namespace: namespace}
	for _, ref := range refs {
		if slices.Contains(c.refs, ref) {
			continue
		}
		c.refs = append(c.refs, ref)
		if fault := c.add(ref); fault != "" {
			return nil, &events.Reason{Cause: events.ClaimUnusable, Name: describe(ref.Name), Detail: fault}
		}
	}
	// As in Kubernetes, the smallest claim picks first.
	slices.SortStableFunc(c.unbound, func(a, b unboundClaim) int {
		return a.Spec.Resources.Requests.Storage().Cmp(*b.Spec.Resources.Requests.Storage())
	})
	return c, nil
}

func (c *Claims) add(ref events.ClaimRef) (fault string) {
	state := c.store.state
	claim := cluster.Get[*events.VolumeClaim](state, c.namespace, ref.Name)
	switch {
	case claim == nil:
		return "does not exist"
	case claim.Unusable != "":
		return claim.Unusable
	case ref.Owned && claim.Owner != c.pod:
		return "was not made for this pod"
	}
	c.store.wantedBy.Add(claim.UID, c.pod)
	if claim.Bound {
		volume := cluster.Get[*events.Volume](state, "", claim.Spec.VolumeName)
		if volume == nil {
			return fmt.Sprintf("is bound to PersistentVolume %q, which does not exist", claim.Spec.VolumeName)
		}
		if volume.Unusable != "" {
			return fmt.Sprintf("is bound to PersistentVolume %q, which %s", volume.Name, volume.Unusable)
		}
		c.bound = append(c.bound, boundClaim{claim, candidate{volume, topologyOf(volume)}})
		return ""
	}
	class := cluster.Get[*events.StorageClass](state, "", ptr.Deref(claim.Spec.StorageClassName, ""))
	if class == nil || !class.WaitsForConsumer || claim.Spec.VolumeName != "" {
		return "is not bound yet"
	}
	if class.Unusable != "" {
		return fmt.Sprintf("asks for StorageClass %q, which %s", class.Name, class.Unusable)
	}
	c.unbound = append(c.unbound, unboundClaim{claim, c.store.optionsFor(claim, class)})
	return ""
}

func exclusive(claim *events.VolumeClaim) bool {
	return slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOncePod)
}

// Kind implements placement.Claims. It includes the name of a claim that is shared, exclusive, or already tied to
// a volume or a node, because such a claim is not interchangeable with others of the same spec.
func (c *Claims) Kind() string {
	var kind strings.Builder
	addNameIfDistinct := func(claim *events.VolumeClaim, distinct bool) {
		if distinct || exclusive(claim) || len(c.store.wantedBy[claim.UID]) > 1 || len(c.store.byClaim[claim.Key()]) > 0 {
			kind.WriteString(claim.Name)
		}
	}
	for _, claim := range c.bound {
		kind.WriteString(claim.candidate.Driver + claim.candidate.topology.kind())
		addNameIfDistinct(claim.VolumeClaim, false)
	}
	for _, claim := range c.unbound {
		kind.Write(events.JSON(claim.Spec))
		_, preBound := claim.options.preBoundTo(claim.Object)
		addNameIfDistinct(claim.VolumeClaim, preBound || claim.SelectedNode != "" || c.store.assumed[claim.UID] != nil)
	}
	return kind.String()
}

// Pin implements placement.Claims.
func (c *Claims) Pin() (string, []string) {
	for _, claim := range c.bound {
		if key, values := claim.candidate.topology.pin(); key != "" {
			return key, values
		}
	}
	return "", nil
}

var (
	elsewhere = &events.Obstacle{Constraint: events.VolumeElsewhere}
	noVolume  = &events.Obstacle{Constraint: events.NoVolume}
)

// Take implements placement.Claims.
func (c *Claims) Take(node *events.Node) *events.Obstacle {
	s := c.store
	if slices.ContainsFunc(c.bound, func(claim boundClaim) bool { return !claim.candidate.topology.includes(node) }) {
		return elsewhere
	}
	for _, ref := range c.refs {
		if claim := cluster.Get[*events.VolumeClaim](s.state, c.namespace, ref.Name); exclusive(claim) && len(s.byClaim[claim.Key()]) > 0 {
			return &events.Obstacle{Constraint: events.VolumeInUse, Name: claim.Name}
		}
	}
	for i, claim := range c.unbound {
		chosen, obstacle := s.findBinding(claim, node)
		if obstacle != nil {
			c.forget(i)
			return obstacle
		}
		s.assume(claim.UID, chosen)
	}
	if obstacle := s.overAttachLimit(c, node.Name); obstacle != nil {
		c.forget(len(c.unbound))
		return obstacle
	}
	s.Use(c.pod, c.namespace, node.Name, c.refs)
	return nil
}

// findBinding chooses a volume for an unbound claim on a node, or else provisioning. An earlier choice for the claim stands.
func (s *Store) findBinding(claim unboundClaim, node *events.Node) (binding, *events.Obstacle) {
	if claim.SelectedNode != "" && s.assumed[claim.UID] == nil { // it is being provisioned, for that node alone
		if claim.SelectedNode != node.Name {
			return binding{}, elsewhere
		} else if !claim.options.provisionsOn(node) {
			return binding{}, noVolume
		}
		return binding{node: node.Name}, nil
	}
	chosen := ptr.Deref(s.assumed[claim.UID], binding{})
	if preBound, is := claim.options.preBoundTo(claim.Object); is {
		chosen = binding{volume: preBound.Name}
	}
	shared := slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteMany) || slices.Contains(claim.Spec.AccessModes, corev1.ReadOnlyMany)
	switch {
	case chosen.volume != "":
		if volume := cluster.Get[*events.Volume](s.state, "", chosen.volume); volume == nil || !topologyOf(volume).includes(node) {
			return chosen, elsewhere
		}
	case chosen.node != "":
		// Whether a shared volume reaches the other members' nodes is checked again once it exists.
		if chosen.node != node.Name && (!shared || !inTopology(claim.options.class.Topologies, node.Labels)) {
			return chosen, elsewhere
		}
	default:
		if volume := claim.options.smallestOn(node, s.taken); volume != nil {
			return binding{volume: volume.Name}, nil
		}
		chosen.node = node.Name
		if !claim.options.provisionsOn(node) {
			return chosen, noVolume
		}
	}
	return chosen, nil
}

// Return implements placement.Claims.
func (c *Claims) Return() {
	c.forget(len(c.unbound))
	c.store.Use(c.pod, "", "", nil)
}

func (c *Claims) forget(count int) {
	for _, claim := range c.unbound[:count] {
		c.store.forget(claim.UID)
	}
}

// Preparations returns the pre-bind writes that the member needs on the node of the last Take.
func (c *Claims) Preparations() (all []events.Preparation) {
	for _, claim := range c.unbound {
		chosen := c.store.assumed[claim.UID]
		all = append(all, events.Preparation{Pod: c.pod, Claim: claim.Object, Volume: chosen.volume, Node: chosen.node})
	}
	return all
}
