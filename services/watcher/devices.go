package watcher

import (
	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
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
	return &events.DeviceClass{Object: identify(class), Selectors: class.Spec.Selectors}
}

func projectDeviceTaintRule(rule *resourceapi.DeviceTaintRule) *events.DeviceTaintRule {
	return &events.DeviceTaintRule{Object: identify(rule), Spec: rule.Spec}
}
