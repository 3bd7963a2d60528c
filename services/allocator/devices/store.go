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

// Store knows which devices there are, and which are spoken for.
type Store struct {
	state *cluster.State
	// inventory is nil when it has to be made again.
	inventory *inventory
	inUse     cluster.Index[structured.DeviceID, *result]
	// promises are those of this round and of the placements under way, by claim.
	promises map[types.UID]*promise
	// wantedBy lists the pods of this round that use each claim.
	wantedBy cluster.Index[types.UID, types.UID]
	// lacking holds until a device is set aside or given back.
	lacking cluster.Set[lack]
}

// lack says that a node has no devices for some claims.
type lack struct {
	node  string
	specs unique.Handle[string]
}

// promise is what has been set aside for a claim, and is not in its status yet.
type promise struct {
	// allocation is nil if the claim has one of its own.
	allocation *resourceapi.AllocationResult
	pods       int
}

// NewStore returns a store that must be told of every edit.
func NewStore(state *cluster.State) *Store {
	return &Store{state: state, inUse: cluster.Index[structured.DeviceID, *result]{}, promises: map[types.UID]*promise{}}
}

// Observe notes an edit to the catalogue.
func (s *Store) Observe(edit cluster.Edit) {
	switch edit.Either().(type) {
	case *events.DeviceSlice, *events.DeviceTaintRule, *events.DeviceClass:
		s.inventory = nil
	case *events.DeviceClaim:
		if old, was := edit.Old.(*events.DeviceClaim); was {
			each(old.Allocation, s.inUse.Remove)
		}
		if now, is := edit.New.(*events.DeviceClaim); is {
			each(now.Allocation, s.inUse.Add)
		}
	}
}

// each calls do for every device that an allocation keeps from others.
func each(allocation *resourceapi.AllocationResult, do func(structured.DeviceID, *result)) {
	if allocation == nil {
		return
	}
	for i := range allocation.Devices.Results {
		if r := &allocation.Devices.Results[i]; !ptr.Deref(r.AdminAccess, false) {
			do(structured.MakeDeviceID(r.Driver, r.Pool, r.Device), r)
		}
	}
}

// Begin starts a round from what recorded placements have set aside.
func (s *Store) Begin(underWay []events.Preparation) {
	s.lacking = nil
	for _, p := range s.promises {
		each(p.allocation, s.inUse.Remove)
	}
	clear(s.promises)
	s.wantedBy = cluster.Index[types.UID, types.UID]{}
	for _, p := range underWay {
		claim := cluster.Get[*events.DeviceClaim](s.state, p.Claim.Namespace, p.Claim.Name)
		switch {
		case !p.Device || (claim != nil && slices.Contains(claim.ReservedFor, p.Pod)):
		case claim != nil && claim.Allocation != nil:
			s.promise(p.Claim.UID, nil)
		default:
			s.promise(p.Claim.UID, p.Allocation)
		}
	}
}

func (s *Store) promise(claim types.UID, allocation *resourceapi.AllocationResult) {
	s.lacking = nil
	if s.promises[claim] == nil {
		s.promises[claim] = &promise{allocation: allocation}
		each(allocation, s.inUse.Add)
	}
	s.promises[claim].pods++
}

func (s *Store) unpromise(claim types.UID) {
	s.lacking = nil
	p := s.promises[claim]
	if p.pods--; p.pods == 0 {
		each(p.allocation, s.inUse.Remove)
		delete(s.promises, claim)
	}
}

// allocatedIn returns the use of some slices' devices, in the allocator's terms.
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

// Progress says whether a preparation is done, or else why it never will be, if it never will.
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
