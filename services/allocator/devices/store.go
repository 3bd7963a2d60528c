// Package devices allocates a pod's ResourceClaims on a node with Kubernetes'
// own allocator, and writes and takes back those allocations.
package devices

import (
	"slices"
	"sync"
	"unique"

	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/dynamic-resource-allocation/cel"
	"k8s.io/dynamic-resource-allocation/structured"
	"k8s.io/dynamic-resource-allocation/structured/schedulerapi"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// features are those that are on by default in Kubernetes 1.37.
var features = structured.Features{
	AdminAccess: true, PrioritizedList: true, PartitionableDevices: true, DeviceTaints: true,
	DeviceBindingAndStatus: true, ConsumableCapacity: true, FractionalCapacityRange: true,
}

// expressions caches compiled selectors. It is made on first use, since that takes a while.
var expressions = sync.OnceValue(func() *cel.Cache { return cel.NewCache(256, cel.Features{EnableConsumableCapacity: true}) })

type result = resourceapi.DeviceRequestAllocationResult

// Store tracks which devices exist, and which are allocated or assumed.
type Store struct {
	state *cluster.State
	// inventory is nil when it has to be rebuilt.
	inventory *inventory
	inUse     cluster.Index[structured.DeviceID, *result]
	// assumptions are those of this cycle and of the placements in flight, by claim UID.
	assumptions map[types.UID]*assumption
	// wantedBy lists, by claim UID, the pods resolved in this cycle that use the claim.
	wantedBy cluster.Index[types.UID, types.UID]
	// noDevices caches failed allocations. It is cleared whenever the assumptions change.
	noDevices cluster.Set[nodeAndSpecs]
}

// nodeAndSpecs identifies one allocation problem: a node, and what the claims request.
type nodeAndSpecs struct {
	node  string
	specs unique.Handle[string]
}

// assumption is an allocation or reservation that has been decided for a claim, but is not in its status yet.
type assumption struct {
	// allocation is nil if the claim is allocated already.
	allocation *resourceapi.AllocationResult
	// pods counts the pods that will be added to the claim's reservedFor.
	pods int
}

// NewStore returns an empty store. The caller must pass it every edit, through Observe.
func NewStore(state *cluster.State) *Store {
	return &Store{state: state, inUse: cluster.Index[structured.DeviceID, *result]{}, assumptions: map[types.UID]*assumption{}}
}

// Observe updates the store for an object that was added, changed or deleted.
func (s *Store) Observe(edit cluster.Edit) {
	switch edit.Either().(type) {
	case *events.DeviceSlice, *events.DeviceTaintRule, *events.DeviceClass:
		s.inventory = nil
	case *events.DeviceClaim:
		if old, was := edit.Old.(*events.DeviceClaim); was {
			forEachDevice(old.Allocation, s.inUse.Remove)
		}
		if now, is := edit.New.(*events.DeviceClaim); is {
			forEachDevice(now.Allocation, s.inUse.Add)
		}
	}
}

// forEachDevice calls do for every device of an allocation, except those with admin access, which remain free for others.
func forEachDevice(allocation *resourceapi.AllocationResult, do func(structured.DeviceID, *result)) {
	if allocation == nil {
		return
	}
	for i := range allocation.Devices.Results {
		if r := &allocation.Devices.Results[i]; !ptr.Deref(r.AdminAccess, false) {
			do(structured.MakeDeviceID(r.Driver, r.Pool, r.Device), r)
		}
	}
}

// Begin starts a cycle. It forgets all assumptions, and then assumes those of the recorded placements that the claims do not show yet.
func (s *Store) Begin(inFlight []events.Preparation) {
	s.noDevices = nil
	for _, p := range s.assumptions {
		forEachDevice(p.allocation, s.inUse.Remove)
	}
	clear(s.assumptions)
	s.wantedBy = cluster.Index[types.UID, types.UID]{}
	for _, p := range inFlight {
		claim := cluster.Get[*events.DeviceClaim](s.state, p.Claim.Namespace, p.Claim.Name)
		switch {
		case !p.Device || (claim != nil && slices.Contains(claim.ReservedFor, p.Pod)):
		case claim != nil && claim.Allocation != nil:
			s.assume(p.Claim.UID, nil)
		default:
			s.assume(p.Claim.UID, p.Allocation)
		}
	}
}

func (s *Store) assume(claim types.UID, allocation *resourceapi.AllocationResult) {
	s.noDevices = nil
	if s.assumptions[claim] == nil {
		s.assumptions[claim] = &assumption{allocation: allocation}
		forEachDevice(allocation, s.inUse.Add)
	}
	s.assumptions[claim].pods++
}

func (s *Store) forget(claim types.UID) {
	s.noDevices = nil
	p := s.assumptions[claim]
	if p.pods--; p.pods == 0 {
		forEachDevice(p.allocation, s.inUse.Remove)
		delete(s.assumptions, claim)
	}
}

// allocatedIn returns which devices of the slices are in use, in the form that the allocator takes.
func (s *Store) allocatedIn(visible []*resourceapi.ResourceSlice) structured.AllocatedState {
	allocated := structured.AllocatedState{
		AllocatedDevices: sets.New[structured.DeviceID](), AllocatedSharedDeviceIDs: sets.New[structured.SharedDeviceID](),
		AggregatedCapacity: structured.NewConsumedCapacityCollection(),
	}
	for _, slice := range visible {
		for i := range slice.Spec.Devices {
			id := structured.MakeDeviceID(slice.Spec.Driver, slice.Spec.Pool.Name, slice.Spec.Devices[i].Name)
			for r := range s.inUse[id] {
				if r.ShareID == nil {
					allocated.AllocatedDevices.Insert(id)
					continue
				}
				allocated.AllocatedSharedDeviceIDs.Insert(structured.MakeSharedDeviceID(id, r.ShareID))
				allocated.AggregatedCapacity.Insert(schedulerapi.NewDeviceConsumedCapacity(id, r.ConsumedCapacity))
			}
		}
	}
	return allocated
}

// Progress reports whether a pre-bind write has taken effect. If it never will, fault says why.
func Progress(state *cluster.State, p events.Preparation) (ready bool, fault string) {
	claim := cluster.Get[*events.DeviceClaim](state, p.Claim.Namespace, p.Claim.Name)
	switch {
	case claim == nil || claim.UID != p.Claim.UID || claim.Deleting:
		return false, describe(p.Claim.Name) + " was deleted"
	case claim.Unusable != "":
		return false, describe(p.Claim.Name) + " " + claim.Unusable
	case claim.Failure != "":
		return false, "a device of " + describe(p.Claim.Name) + " reports " + claim.Failure
	}
	return readyFor(claim, p.Pod), ""
}

func readyFor(claim *events.DeviceClaim, pod types.UID) bool {
	return claim.Allocation != nil && !claim.Attaching && slices.Contains(claim.ReservedFor, pod)
}

func describe(claim string) string { return `ResourceClaim "` + claim + `"` }
