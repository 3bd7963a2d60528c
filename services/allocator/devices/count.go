package devices

import (
	"context"
	"slices"

	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/dynamic-resource-allocation/cel"
	"k8s.io/dynamic-resource-allocation/resourceclaim"
	"k8s.io/dynamic-resource-allocation/structured"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// maxSelections bounds the cache of selector results, since every claim can bring selectors of its own.
const maxSelections = 1 << 20

type request = resourceapi.ExactDeviceRequest

// tooFewFree rejects a node by counting its free devices. Without it, the allocator would try every
// ordering of fifteen devices before it found that a request for sixteen cannot be met.
func (s *Store) tooFewFree(claims []*events.DeviceClaim, visible []*resourceapi.ResourceSlice, allocated structured.AllocatedState) bool {
	var requests []*request
	for _, claim := range claims {
		for _, r := range claim.Spec.Devices.Requests {
			if r.Exactly != nil && !ptr.Deref(r.Exactly.AdminAccess, false) {
				requests = append(requests, r.Exactly)
			}
		}
	}
	for i := range requests {
		if !s.hasFree(requests[i:i+1], visible, allocated) {
			return true
		}
	}
	return len(requests) > 1 && !s.hasFree(requests, visible, allocated)
}

// hasFree reports whether the free devices that satisfy any of the requests are as many as the requests need in total.
// It may say yes when no allocation exists, but never says no when one does.
func (s *Store) hasFree(requests []*request, visible []*resourceapi.ResourceSlice, allocated structured.AllocatedState) bool {
	var needed int64
	for _, r := range requests {
		needed += max(r.Count, 1)
	}
	for _, slice := range visible {
		for i := range slice.Spec.Devices {
			driver, device := slice.Spec.Driver, &slice.Spec.Devices[i]
			if allocated.AllocatedDevices.Has(structured.MakeDeviceID(driver, slice.Spec.Pool.Name, device.Name)) ||
				!slices.ContainsFunc(requests, func(r *request) bool { return s.satisfies(r, driver, device) }) {
				continue
			}
			if needed--; needed <= 0 || ptr.Deref(device.AllowMultipleAllocations, false) {
				return true
			}
		}
	}
	return false
}

func (s *Store) satisfies(r *request, driver string, device *resourceapi.Device) bool {
	fails := func(selector resourceapi.DeviceSelector) bool {
		return selector.CEL != nil && !s.inventory.selects(selector.CEL.Expression, driver, device)
	}
	untolerated := func(taint resourceapi.DeviceTaint) bool {
		return (taint.Effect == resourceapi.DeviceTaintEffectNoSchedule || taint.Effect == resourceapi.DeviceTaintEffectNoExecute) &&
			!slices.ContainsFunc(r.Tolerations, func(t resourceapi.DeviceToleration) bool { return resourceclaim.ToleratesTaint(t, taint) })
	}
	class := cluster.Get[*events.DeviceClass](s.state, "", r.DeviceClassName) // Resolve has seen that it exists
	return !slices.ContainsFunc(class.Selectors, fails) && !slices.ContainsFunc(r.Selectors, fails) && !slices.ContainsFunc(device.Taints, untolerated)
}

type selectorOnDevice struct {
	expression string
	device     *resourceapi.Device
}

// selects reports whether a CEL selector matches a device. It returns true if the expression has an error, so that the allocator reports it.
func (i *inventory) selects(expression, driver string, device *resourceapi.Device) bool {
	if selected, known := i.selections[selectorOnDevice{expression, device}]; known {
		return selected
	}
	selected := true
	if compiled := expressions().GetOrCompile(expression); compiled.Error == nil {
		matches, _, err := compiled.DeviceMatches(context.Background(), cel.Device{
			Driver: driver, AllowMultipleAllocations: device.AllowMultipleAllocations, Attributes: device.Attributes, Capacity: device.Capacity,
		})
		selected = matches || err != nil
	}
	if len(i.selections) >= maxSelections {
		clear(i.selections)
	}
	i.selections[selectorOnDevice{expression, device}] = selected
	return selected
}
