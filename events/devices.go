package events

import (
	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"
)

// DeviceClaim is a ResourceClaim. No fact carries a driver's opaque
// configuration: that is copied from the live objects when an allocation is written.
type DeviceClaim struct {
	Object
	// Owner is the controller, which for a claim made from a template must be the pod.
	Owner       types.UID                     `json:"owner,omitempty"`
	Deleting    bool                          `json:"deleting,omitempty"`
	Spec        resourceapi.ResourceClaimSpec `json:"spec"`
	Allocation  *resourceapi.AllocationResult `json:"allocation,omitempty"`
	ReservedFor []types.UID                   `json:"reservedFor,omitempty"`
	// Attaching is set while a device has binding conditions that are not true yet.
	Attaching bool `json:"attaching,omitempty"`
	// Failure is a binding failure condition that is true.
	Failure string `json:"failure,omitempty"`
	// Unusable says why no new pod may use the claim.
	Unusable string `json:"unusable,omitempty"`
}

// DeviceSlice is a ResourceSlice.
type DeviceSlice struct {
	Object
	Spec resourceapi.ResourceSliceSpec `json:"spec"`
}

// DeviceClass is a Kubernetes DeviceClass.
type DeviceClass struct {
	Object
	Selectors []resourceapi.DeviceSelector `json:"selectors,omitempty"`
	// Unusable says why no claim of the class can be given a device.
	Unusable string `json:"unusable,omitempty"`
}

// DeviceTaintRule is a Kubernetes DeviceTaintRule.
type DeviceTaintRule struct {
	Object
	Spec resourceapi.DeviceTaintRuleSpec `json:"spec"`
}

func (*DeviceClaim) Subject() string     { return "muster.watcher.deviceclaim" }
func (*DeviceSlice) Subject() string     { return "muster.watcher.deviceslice" }
func (*DeviceClass) Subject() string     { return "muster.watcher.deviceclass" }
func (*DeviceTaintRule) Subject() string { return "muster.watcher.devicetaintrule" }
