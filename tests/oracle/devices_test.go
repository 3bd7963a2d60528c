package oracle

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
)

// Each driver has a DeviceClass of the same name.
const (
	gpuDriver = "gpu.example.com"
	// linkDriver has devices that a whole zone reaches, and that claims share by bandwidth.
	linkDriver = "link.example.com"
)

const bandwidth resourceapi.QualifiedName = "bandwidth"

const faultyTaint = "example.com/faulty"

// inventory draws devices and claims into a scenario.
type inventory struct {
	dice
	*scenario
	// claims are those that any pod may use.
	claims []string
}

func drawDevices(d dice) *scenario {
	s := &inventory{dice: d, scenario: &scenario{}}
	s.addNodes(d)
	for _, driver := range []string{gpuDriver, linkDriver} {
		s.others = append(s.others, &resourceapi.DeviceClass{
			ObjectMeta: named(driver), Spec: resourceapi.DeviceClassSpec{Selectors: where(fmt.Sprintf("device.driver == %q", driver))},
		})
	}
	for _, node := range s.nodes {
		s.addGPUs(node)
	}
	for _, zone := range some(d, 2, zones...) {
		s.addLink(zone)
	}
	if d.oneIn(2) {
		s.others = append(s.others, &resourceapi.DeviceTaintRule{ObjectMeta: named("recall"), Spec: resourceapi.DeviceTaintRuleSpec{
			Taint:          s.taint(),
			DeviceSelector: pick(d, nil, &resourceapi.DeviceTaintSelector{Pool: new("node-0")}, &resourceapi.DeviceTaintSelector{Driver: new(gpuDriver), Device: new("gpu-0")}),
		}})
	}
	for i := range 6 {
		s.claims = append(s.claims, s.addClaim(fmt.Sprint("claim-", i)).Name)
	}
	for i := range candidatesPerCluster {
		s.addCandidate(fmt.Sprint("candidate-", i))
	}
	return s.scenario
}

func where(expression string) []resourceapi.DeviceSelector {
	return []resourceapi.DeviceSelector{{CEL: &resourceapi.CELDeviceSelector{Expression: expression}}}
}

func (s *inventory) taint() resourceapi.DeviceTaint {
	return resourceapi.DeviceTaint{
		Key: faultyTaint, Effect: pick(s.dice, resourceapi.DeviceTaintEffectNoSchedule, resourceapi.DeviceTaintEffectNoExecute, resourceapi.DeviceTaintEffectNone),
	}
}

func (s *inventory) addSlice(driver, pool string) *resourceapi.ResourceSliceSpec {
	slice := &resourceapi.ResourceSlice{ObjectMeta: named(pool), Spec: resourceapi.ResourceSliceSpec{
		Driver: driver, Pool: resourceapi.ResourcePool{Name: pool, Generation: 1, ResourceSliceCount: 1},
	}}
	s.others = append(s.others, slice)
	return &slice.Spec
}

func (s *inventory) addGPUs(node *corev1.Node) {
	slice := s.addSlice(gpuDriver, node.Name)
	slice.NodeName = &node.Name
	for i := range s.between(0, 4) {
		device := resourceapi.Device{Name: fmt.Sprint("gpu-", i), Attributes: map[resourceapi.QualifiedName]resourceapi.DeviceAttribute{
			"model": {StringValue: new(pick(s.dice, "large", "small"))},
		}}
		if s.oneIn(8) {
			device.Taints = []resourceapi.DeviceTaint{s.taint()}
		}
		slice.Devices = append(slice.Devices, device)
		if s.oneIn(5) {
			s.allocate(nodesWith(corev1.LabelHostname, node.Name), resourceapi.DeviceRequestAllocationResult{
				Driver: gpuDriver, Pool: node.Name, Device: device.Name, AdminAccess: new(s.oneIn(4)),
			})
		}
	}
}

func (s *inventory) addLink(zone string) {
	slice := s.addSlice(linkDriver, zone)
	slice.NodeSelector = nodesWith(corev1.LabelTopologyZone, zone)
	slice.Devices = []resourceapi.Device{{
		Name: "link", AllowMultipleAllocations: new(true),
		Capacity: map[resourceapi.QualifiedName]resourceapi.DeviceCapacity{bandwidth: {Value: resource.MustParse("4")}},
	}}
	if s.oneIn(2) {
		s.allocate(slice.NodeSelector, resourceapi.DeviceRequestAllocationResult{
			Driver: linkDriver, Pool: zone, Device: "link", ShareID: new(types.UID(zone)), ConsumedCapacity: s.bandwidth(),
		})
	}
}

func (s *inventory) bandwidth() map[resourceapi.QualifiedName]resource.Quantity {
	return map[resourceapi.QualifiedName]resource.Quantity{bandwidth: resource.MustParse(pick(s.dice, "1", "2", "3"))}
}

// allocate adds a claim that has the device already.
func (s *inventory) allocate(nodes *corev1.NodeSelector, device resourceapi.DeviceRequestAllocationResult) {
	device.Request = "device"
	claim := &resourceapi.ResourceClaim{ObjectMeta: namespaced(device.Pool + "-" + device.Device)}
	claim.Spec.Devices.Requests = []resourceapi.DeviceRequest{{Name: device.Request, Exactly: exactly(device.Driver, 1)}}
	claim.Status.Allocation = &resourceapi.AllocationResult{
		NodeSelector: nodes, Devices: resourceapi.DeviceAllocationResult{Results: []resourceapi.DeviceRequestAllocationResult{device}},
	}
	s.others, s.claims = append(s.others, claim), append(s.claims, claim.Name)
}

func exactly(class string, count int) *resourceapi.ExactDeviceRequest {
	return &resourceapi.ExactDeviceRequest{DeviceClassName: class, AllocationMode: resourceapi.DeviceAllocationModeExactCount, Count: int64(count)}
}

func (s *inventory) request(name string) resourceapi.DeviceRequest {
	large := where(fmt.Sprintf(`device.attributes[%q].model == "large"`, gpuDriver))
	request := resourceapi.DeviceRequest{Name: name, Exactly: exactly(gpuDriver, pick(s.dice, 1, 1, 2))}
	switch s.IntN(8) {
	case 0:
		request.Exactly.Selectors = large
	case 1:
		request.Exactly.AllocationMode, request.Exactly.Count = resourceapi.DeviceAllocationModeAll, 0
	case 2:
		request.Exactly.Tolerations = []resourceapi.DeviceToleration{{Key: faultyTaint, Operator: resourceapi.DeviceTolerationOpExists}}
	case 3:
		request.Exactly.AdminAccess = new(true)
	case 4:
		request.Exactly = exactly(linkDriver, 1)
		request.Exactly.Capacity = &resourceapi.CapacityRequirements{Requests: s.bandwidth()}
	case 5:
		request.Exactly, request.FirstAvailable = nil, []resourceapi.DeviceSubRequest{
			{Name: "one-large", DeviceClassName: gpuDriver, AllocationMode: resourceapi.DeviceAllocationModeExactCount, Count: 1, Selectors: large},
			{Name: "any-two", DeviceClassName: gpuDriver, AllocationMode: resourceapi.DeviceAllocationModeExactCount, Count: 2},
		}
	}
	return request
}

func (s *inventory) addClaim(name string) *resourceapi.ResourceClaim {
	claim := &resourceapi.ResourceClaim{ObjectMeta: namespaced(name)}
	claim.DeletionTimestamp = s.deletion(40)
	claim.Spec.Devices.Requests = []resourceapi.DeviceRequest{s.request("first"), s.request("second")}[:pick(s.dice, 1, 1, 1, 2)]
	if s.oneIn(5) {
		claim.Spec.Devices.Constraints = []resourceapi.DeviceConstraint{{MatchAttribute: new(resourceapi.FullyQualifiedName(gpuDriver + "/model"))}}
	}
	s.others = append(s.others, claim)
	return claim
}

func (s *inventory) addCandidate(name string) {
	pod := newPod(name)
	for _, claim := range some(s.dice, pick(s.dice, 0, 1, 1, 2), s.claims...) {
		pod.Spec.ResourceClaims = append(pod.Spec.ResourceClaims, corev1.PodResourceClaim{Name: claim, ResourceClaimName: &claim})
	}
	var generated []corev1.PodResourceClaimStatus
	if len(pod.Spec.ResourceClaims) == 0 {
		pod.Spec.ResourceClaims = []corev1.PodResourceClaim{{Name: "own", ResourceClaimTemplateName: new("template")}}
		claim := s.addClaim(name + "-own")
		if !s.oneIn(10) {
			claim.OwnerReferences = ownedBy(pod)
		}
		if !s.oneIn(10) {
			generated = []corev1.PodResourceClaimStatus{{Name: "own", ResourceClaimName: &claim.Name}}
		}
	}
	pod = created(pod)
	pod.Status.ResourceClaimStatuses = generated
	s.candidates = append(s.candidates, pod)
}
