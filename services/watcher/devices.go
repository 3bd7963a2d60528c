package watcher

import (
	"cmp"
	"regexp"
	"slices"

	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/blame"
)

func projectDeviceClaim(claim *resourceapi.ResourceClaim) *events.DeviceClaim {
	fact := &events.DeviceClaim{
		Object: identify(claim), Owner: ptr.Deref(controllerOf(claim), events.Owner{}).UID,
		Deleting: claim.DeletionTimestamp != nil, Spec: claim.Spec,
	}
	fact.Spec.Devices.Config = nil
	for _, consumer := range claim.Status.ReservedFor {
		fact.ReservedFor = append(fact.ReservedFor, consumer.UID)
	}
	if claim.Status.Allocation == nil {
		fact.Unusable = requestFault(claim.Spec.Devices.Requests)
		return fact
	}
	fact.Allocation = new(*claim.Status.Allocation)
	fact.Allocation.Devices.Config = nil
	for _, device := range fact.Allocation.Devices.Results {
		conditions := conditionsOf(claim, device)
		for _, wanted := range device.BindingConditions {
			fact.Attaching = fact.Attaching || !meta.IsStatusConditionTrue(conditions, wanted)
		}
		for _, feared := range device.BindingFailureConditions {
			if meta.IsStatusConditionTrue(conditions, feared) {
				fact.Failure = feared
			}
		}
	}
	return fact
}

// requestFault says why Kubernetes' allocator must not be given these requests, or is empty.
// It trusts the API server of its own version, and panics on what a later one may admit.
func requestFault(requests []resourceapi.DeviceRequest) (fault string) {
	check := func(count int64, selectors []resourceapi.DeviceSelector) {
		if fault = cmp.Or(fault, selectorFault(selectors)); count < 0 {
			fault = "has a request with a negative count"
		}
	}
	for _, request := range requests {
		if request.Exactly != nil {
			check(request.Exactly.Count, request.Exactly.Selectors)
		} else if len(request.FirstAvailable) == 0 {
			return "has a request that is neither exactly nor firstAvailable"
		}
		for _, alternative := range request.FirstAvailable {
			check(alternative.Count, alternative.Selectors)
		}
	}
	return fault
}

// selectorFault also finds a quantity that would take minutes to compare, which the limit on an expression's cost does not count.
func selectorFault(selectors []resourceapi.DeviceSelector) string {
	for _, selector := range selectors {
		switch cel := selector.CEL; {
		case cel == nil:
			return "has a selector that is no CEL expression"
		case !hasPlainQuantities(cel.Expression):
			return "has a selector with a quantity that is out of range, or is neither a plain string nor an attribute"
		}
	}
	return ""
}

// quantityCall matches the start of each call that parses a quantity, and its argument if that is plain.
var quantityCall = regexp.MustCompile(`\b(?:quantity|isQuantity)(?:\s|//.*)*\(` +
	`(\s*(?:["']([\w.+-]*)["']|device\.attributes\[["'][\w./-]+["']\](?:\.\w+|\[["']\w+["']\]))\s*\))?`)

// hasPlainQuantities refuses a quantity that is computed, since its size cannot be known.
func hasPlainQuantities(expression string) bool {
	return !slices.ContainsFunc(quantityCall.FindAllStringSubmatch(expression, -1), func(call []string) bool {
		return call[1] == "" || blame.MayBeCostly([]byte(call[2]))
	})
}

func conditionsOf(claim *resourceapi.ResourceClaim, device resourceapi.DeviceRequestAllocationResult) []metav1.Condition {
	for _, status := range claim.Status.Devices {
		if status.Driver == device.Driver && status.Pool == device.Pool && status.Device == device.Device {
			return status.Conditions
		}
	}
	return nil
}

func projectDeviceSlice(slice *resourceapi.ResourceSlice) *events.DeviceSlice {
	return &events.DeviceSlice{Object: identify(slice), Spec: slice.Spec}
}

func projectDeviceClass(class *resourceapi.DeviceClass) *events.DeviceClass {
	return &events.DeviceClass{Object: identify(class), Selectors: class.Spec.Selectors, Unusable: selectorFault(class.Spec.Selectors)}
}

func projectDeviceTaintRule(rule *resourceapi.DeviceTaintRule) *events.DeviceTaintRule {
	return &events.DeviceTaintRule{Object: identify(rule), Spec: rule.Spec}
}
