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

// maxVerdicts bounds the cache of them, since every claim can bring selectors of its own.
const maxVerdicts = 1 << 20

type request = resourceapi.ExactDeviceRequest

// plainlyTooFew counts devices. Without it, the allocator tries every choice among fifteen devices before it finds that sixteen are not to be had.
func (s *Store) plainlyTooFew(claims []*events.DeviceClaim, visible []*resourceapi.ResourceSlice, allocated structured.AllocatedState) bool {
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

// hasFree reports whether as many free devices suit any of the requests as they ask for together. It errs towards yes.
func (s *Store) hasFree(requests []*request, visible []*resourceapi.ResourceSlice, allocated structured.AllocatedState) bool {
	var lacking int64
	for _, r := range requests {
		lacking += max(r.Count, 1)
	}
	for _, slice := range visible {
		for i := range slice.Spec.Devices {
			driver, device := slice.Spec.Driver, &slice.Spec.Devices[i]
			if allocated.AllocatedDevices.Has(structured.MakeDeviceID(driver, slice.Spec.Pool.Name, device.Name)) ||
				!slices.ContainsFunc(requests, func(r *request) bool { return s.suits(r, driver, device) }) {
				continue
			}
			if lacking--; lacking <= 0 || ptr.Deref(device.AllowMultipleAllocations, false) {
				return true
			}
		}
	}
	return false
}

func (s *Store) suits(r *request, driver string, device *resourceapi.Device) bool {
	fails := func(selector resourceapi.DeviceSelector) bool {
		return selector.CEL != nil && !s.inventory.meets(selector.CEL.Expression, driver, device)
	}
	repels := func(taint resourceapi.DeviceTaint) bool {
		return (taint.Effect == resourceapi.DeviceTaintEffectNoSchedule || taint.Effect == resourceapi.DeviceTaintEffectNoExecute) &&
			!slices.ContainsFunc(r.Tolerations, func(t resourceapi.DeviceToleration) bool { return resourceclaim.ToleratesTaint(t, taint) })
	}
	class := cluster.Get[*events.DeviceClass](s.state, "", r.DeviceClassName) // Resolve has seen that it exists
	return !slices.ContainsFunc(class.Selectors, fails) && !slices.ContainsFunc(r.Selectors, fails) && !slices.ContainsFunc(device.Taints, repels)
}

type question struct {
	expression string
	device     *resourceapi.Device
}

// meets is true for an expression that fails, so that the allocator gets to report the error.
func (i *inventory) meets(expression, driver string, device *resourceapi.Device) bool {
	if verdict, known := i.verdicts[question{expression, device}]; known {
		return verdict
	}
	verdict := true
	if compiled := expressions().GetOrCompile(expression); compiled.Error == nil {
		matches, _, err := compiled.DeviceMatches(context.Background(), cel.Device{
			Driver: driver, AllowMultipleAllocations: device.AllowMultipleAllocations, Attributes: device.Attributes, Capacity: device.Capacity,
		})
		verdict = matches || err != nil
	}
	if len(i.verdicts) >= maxVerdicts {
		clear(i.verdicts)
	}
	i.verdicts[question{expression, device}] = verdict
	return verdict
}
