package devices

import (
	"fmt"
	"slices"
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/dynamic-resource-allocation/resourceclaim"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Claims are the ResourceClaims of one pod.
type Claims struct {
	store  *Store
	pod    types.UID
	claims []*events.DeviceClaim
	// specs identifies what the claims request, as a cache key. It is set when first needed.
	specs unique.Handle[string]
}

// Resolve looks up a pod's claims. If one of them makes the pod unschedulable on every node, it returns the reason instead.
func (s *Store) Resolve(pod *events.Pod) (*Claims, *events.Reason) {
	c := &Claims{store: s, pod: pod.UID}
	for _, ref := range pod.Devices {
		claim := cluster.Get[*events.DeviceClaim](s.state, pod.Namespace, ref.Name)
		name, fault := describe(ref.Name), ""
		switch {
		case ref.Name == "":
			name, fault = "A ResourceClaim of pod "+pod.Name, "has not been made from its template yet"
		case claim == nil:
			fault = "does not exist"
		case claim.Unusable != "":
			fault = claim.Unusable
		case claim.Deleting:
			fault = "is being deleted"
		case ref.Owned && claim.Owner != pod.UID:
			fault = "was not made for this pod"
		case claim.Allocation == nil && s.classFault(claim) != "":
			fault = s.classFault(claim)
		case !slices.Contains(c.claims, claim):
			c.claims = append(c.claims, claim)
			s.wantedBy.Add(claim.UID, pod.UID)
		}
		if ref.Name != "" && claim == nil && !s.hasClasses() {
			fault = unservedFault
		}
		if fault != "" {
			return nil, &events.Reason{Cause: events.ClaimUnusable, Name: name, Detail: fault}
		}
	}
	return c, nil
}

// unservedFault covers two cases that the log cannot tell apart: a cluster with no devices, and one that serves only an older API.
const unservedFault = "does not exist in resource.k8s.io/v1, and nor does any DeviceClass. Muster reads only that version, which came with Kubernetes 1.34"

func (s *Store) hasClasses() bool {
	for range cluster.All[*events.DeviceClass](s.state) {
		return true
	}
	return false
}

// classFault says what is wrong with a DeviceClass that a claim asks for, if anything is.
func (s *Store) classFault(claim *events.DeviceClaim) string {
	var names []string
	forEachRequest(claim.Spec, func(_, class string) { names = append(names, class) })
	for _, name := range names {
		switch class := cluster.Get[*events.DeviceClass](s.state, "", name); {
		case class == nil:
			return fmt.Sprintf("asks for DeviceClass %q, which does not exist", name)
		case class.Unusable != "":
			return fmt.Sprintf("asks for DeviceClass %q, which %s", name, class.Unusable)
		}
	}
	return ""
}

// forEachRequest calls do with the name and the DeviceClass of each request of a claim, or of each of its alternatives.
func forEachRequest(spec resourceapi.ResourceClaimSpec, do func(request, class string)) {
	for _, request := range spec.Devices.Requests {
		if request.Exactly != nil {
			do(request.Name, request.Exactly.DeviceClassName)
		}
		for _, alternative := range request.FirstAvailable {
			do(resourceclaim.CreateSubRequestRef(request.Name, alternative.Name), alternative.DeviceClassName)
		}
	}
}

// Kind implements placement.Claims. It includes the name of a claim that several pods share, because those pods must be placed where the same devices are.
func (c *Claims) Kind() string {
	var kind strings.Builder
	for _, claim := range c.claims {
		if len(c.store.wantedBy[claim.UID]) > 1 {
			kind.WriteString(claim.Name)
		}
		if allocation := c.allocationOf(claim); allocation != nil {
			kind.Write(events.JSON(allocation.NodeSelector))
		} else {
			kind.Write(events.JSON(claim.Spec))
		}
	}
	return kind.String()
}

// Pin implements placement.Claims.
func (c *Claims) Pin() (string, []string) { return "", nil }

func (c *Claims) allocationOf(claim *events.DeviceClaim) *resourceapi.AllocationResult {
	if assumed := c.store.assumptions[claim.UID]; assumed != nil && claim.Allocation == nil {
		return assumed.allocation
	}
	return claim.Allocation
}

// unreserved returns the claims that do not list the pod yet.
func (c *Claims) unreserved() []*events.DeviceClaim {
	return slices.DeleteFunc(slices.Clone(c.claims), func(claim *events.DeviceClaim) bool { return slices.Contains(claim.ReservedFor, c.pod) })
}

// allocate caches the nodes that have too few devices, because an unschedulable gang tries each node several times with equal claims.
func (c *Claims) allocate(node *corev1.Node, claims []*events.DeviceClaim) (map[*events.DeviceClaim]*resourceapi.AllocationResult, *events.Obstacle) {
	s := c.store
	if len(claims) < len(c.claims) {
		return s.allocate(node, claims)
	}
	if c.specs == (unique.Handle[string]{}) {
		var text []byte
		for _, claim := range claims {
			text = append(text, events.JSON(claim.Spec)...)
		}
		c.specs = unique.Make(string(text))
	}
	if s.noDevices.Has(nodeAndSpecs{node.Name, c.specs}) {
		return nil, &events.Obstacle{Constraint: events.NoDevices}
	}
	allocations, obstacle := s.allocate(node, claims)
	if obstacle != nil && obstacle.Constraint == events.NoDevices {
		s.noDevices.Add(nodeAndSpecs{node.Name, c.specs})
	}
	return allocations, obstacle
}

// Take implements placement.Claims.
func (c *Claims) Take(fact *events.Node) *events.Obstacle {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fact.Name, Labels: fact.Labels}}
	var unallocated []*events.DeviceClaim
	for _, claim := range c.claims {
		allocation := c.allocationOf(claim)
		if allocation == nil {
			unallocated = append(unallocated, claim)
		} else if allocation.NodeSelector != nil {
			if reaches, _ := nodeaffinity.NewLazyErrorNodeSelector(allocation.NodeSelector).Match(node); !reaches {
				return &events.Obstacle{Constraint: events.DeviceElsewhere}
			}
		}
	}
	unreserved := c.unreserved()
	for _, claim := range unreserved {
		if len(claim.ReservedFor)+ptr.Deref(c.store.assumptions[claim.UID], assumption{}).pods >= resourceapi.ResourceClaimReservedForMaxSize {
			return &events.Obstacle{Constraint: events.DeviceError, Name: describe(claim.Name) + " has as many consumers as it can"}
		}
	}
	allocations, obstacle := c.allocate(node, unallocated)
	if obstacle != nil {
		return obstacle
	}
	for _, claim := range unreserved {
		c.store.assume(claim.UID, allocations[claim])
	}
	return nil
}

// Return implements placement.Claims.
func (c *Claims) Return() {
	for _, claim := range c.unreserved() {
		c.store.forget(claim.UID)
	}
}

// Preparations returns the pre-bind writes that the pod needs on the node of the last Take.
func (c *Claims) Preparations() (all []events.Preparation) {
	for _, claim := range c.claims {
		if !readyFor(claim, c.pod) {
			all = append(all, events.Preparation{Pod: c.pod, Claim: claim.Object, Device: true, Allocation: ptr.Deref(c.store.assumptions[claim.UID], assumption{}).allocation})
		}
	}
	return all
}
