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

// Claims are the volume claims of one member.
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
	offer *offer
}

// Resolve looks up a member's claims. It returns a reason instead if one of them can be used on no node yet.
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
		c.bound = append(c.bound, boundClaim{claim, candidate{volume, reachOf(volume)}})
		return ""
	}
	class := cluster.Get[*events.StorageClass](state, "", ptr.Deref(claim.Spec.StorageClassName, ""))
	if class == nil || !class.WaitsForConsumer || claim.Spec.VolumeName != "" {
		return "is not bound yet"
	}
	if class.Unusable != "" {
		return fmt.Sprintf("asks for StorageClass %q, which %s", class.Name, class.Unusable)
	}
	c.unbound = append(c.unbound, unboundClaim{claim, c.store.offerFor(claim, class)})
	return ""
}

func exclusive(claim *events.VolumeClaim) bool {
	return slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOncePod)
}

// Kind implements placement.Claims. A claim that others use too is a kind of its own, since it ties their places together.
func (c *Claims) Kind() string {
	var kind strings.Builder
	special := func(claim *events.VolumeClaim, is bool) {
		if is || exclusive(claim) || len(c.store.wantedBy[claim.UID]) > 1 || len(c.store.byClaim[claim.Key()]) > 0 {
			kind.WriteString(claim.Name)
		}
	}
	for _, claim := range c.bound {
		kind.WriteString(claim.candidate.Driver + claim.candidate.reach.kind())
		special(claim.VolumeClaim, false)
	}
	for _, claim := range c.unbound {
		kind.Write(events.JSON(claim.Spec))
		_, reserved := claim.offer.reservedFor(claim.Object)
		special(claim.VolumeClaim, reserved || claim.SelectedNode != "" || c.store.choices[claim.UID] != nil)
	}
	return kind.String()
}

// Pin implements placement.Claims.
func (c *Claims) Pin() (string, []string) {
	for _, claim := range c.bound {
		if key, values := claim.candidate.reach.pin(); key != "" {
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
	if slices.ContainsFunc(c.bound, func(claim boundClaim) bool { return !claim.candidate.reach.includes(node) }) {
		return elsewhere
	}
	for _, ref := range c.refs {
		if claim := cluster.Get[*events.VolumeClaim](s.state, c.namespace, ref.Name); exclusive(claim) && len(s.byClaim[claim.Key()]) > 0 {
			return &events.Obstacle{Constraint: events.VolumeInUse, Name: claim.Name}
		}
	}
	for i, claim := range c.unbound {
		how, obstacle := s.serve(claim, node)
		if obstacle != nil {
			c.unchoose(i)
			return obstacle
		}
		s.choose(claim.UID, how)
	}
	if obstacle := s.overAttachLimit(c, node.Name); obstacle != nil {
		c.unchoose(len(c.unbound))
		return obstacle
	}
	s.Use(c.pod, c.namespace, node.Name, c.refs)
	return nil
}

// serve finds how an unbound claim can be served on a node, keeping to what has been chosen for it already.
func (s *Store) serve(claim unboundClaim, node *events.Node) (choice, *events.Obstacle) {
	if claim.SelectedNode != "" && s.choices[claim.UID] == nil { // it is being provisioned, for that node alone
		if claim.SelectedNode != node.Name {
			return choice{}, elsewhere
		} else if !claim.offer.provisionsOn(node) {
			return choice{}, noVolume
		}
		return choice{node: node.Name}, nil
	}
	how := ptr.Deref(s.choices[claim.UID], choice{})
	if reserved, is := claim.offer.reservedFor(claim.Object); is {
		how = choice{volume: reserved.Name}
	}
	shared := slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteMany) || slices.Contains(claim.Spec.AccessModes, corev1.ReadOnlyMany)
	switch {
	case how.volume != "":
		if volume := cluster.Get[*events.Volume](s.state, "", how.volume); volume == nil || !reachOf(volume).includes(node) {
			return how, elsewhere
		}
	case how.node != "":
		// Whether a shared volume reaches the other members' nodes is checked again once it exists.
		if how.node != node.Name && (!shared || !inTopology(claim.offer.class.Topologies, node.Labels)) {
			return how, elsewhere
		}
	default:
		if volume := claim.offer.smallestOn(node, s.taken); volume != nil {
			return choice{volume: volume.Name}, nil
		}
		how.node = node.Name
		if !claim.offer.provisionsOn(node) {
			return how, noVolume
		}
	}
	return how, nil
}

// Return implements placement.Claims.
func (c *Claims) Return() {
	c.unchoose(len(c.unbound))
	c.store.Use(c.pod, "", "", nil)
}

func (c *Claims) unchoose(count int) {
	for _, claim := range c.unbound[:count] {
		c.store.unchoose(claim.UID)
	}
}

// Preparations lists what must be done before the member can be bound where its claims were taken.
func (c *Claims) Preparations() (all []events.Preparation) {
	for _, claim := range c.unbound {
		how := c.store.choices[claim.UID]
		all = append(all, events.Preparation{Pod: c.pod, Claim: claim.Object, Volume: how.volume, Node: how.node})
	}
	return all
}
