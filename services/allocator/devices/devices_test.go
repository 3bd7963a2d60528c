package devices_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/devices"
	"github.com/muster-scheduler/muster/shared/cluster"
)

const driver = "gpu.example.com"

func object(namespace, name string) events.Object {
	return events.Object{UID: types.UID(name), Namespace: namespace, Name: name}
}

func class() *events.DeviceClass { return &events.DeviceClass{Object: object("", "gpu")} }

// slice gives a node devices that are named for it: a0, a1 and so on.
func slice(node string, count int) *events.DeviceSlice {
	s := &events.DeviceSlice{Object: object("", "slice-"+node), Spec: resourceapi.ResourceSliceSpec{
		Driver: driver, NodeName: &node, Pool: resourceapi.ResourcePool{Name: node, ResourceSliceCount: 1},
	}}
	for i := range count {
		s.Spec.Devices = append(s.Spec.Devices, resourceapi.Device{
			Name: fmt.Sprint(node, i), Attributes: map[resourceapi.QualifiedName]resourceapi.DeviceAttribute{"index": {IntValue: new(int64(i))}},
		})
	}
	return s
}

type edit = func(*events.DeviceClaim)

func claim(name string, count int, edits ...edit) *events.DeviceClaim {
	c := &events.DeviceClaim{Object: object("ns", name)}
	c.Spec.Devices.Requests = []resourceapi.DeviceRequest{{Name: "r", Exactly: &resourceapi.ExactDeviceRequest{
		DeviceClassName: "gpu", AllocationMode: resourceapi.DeviceAllocationModeExactCount, Count: int64(count),
	}}}
	for _, edit := range edits {
		edit(c)
	}
	return c
}

func allocation(node, device string) *resourceapi.AllocationResult {
	return &resourceapi.AllocationResult{
		Devices: resourceapi.DeviceAllocationResult{Results: []resourceapi.DeviceRequestAllocationResult{{Request: "r", Driver: driver, Pool: node, Device: device}}},
		NodeSelector: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchFields: []corev1.NodeSelectorRequirement{{Key: "metadata.name", Operator: corev1.NodeSelectorOpIn, Values: []string{node}}},
		}}},
	}
}

func allocated(node, device string, pods ...types.UID) edit {
	return func(c *events.DeviceClaim) { c.Allocation, c.ReservedFor = allocation(node, device), pods }
}

func selecting(expression string) edit {
	return func(c *events.DeviceClaim) {
		c.Spec.Devices.Requests[0].Exactly.Selectors = []resourceapi.DeviceSelector{{CEL: &resourceapi.CELDeviceSelector{Expression: expression}}}
	}
}

type fixture struct {
	*devices.Store
	t     *testing.T
	state *cluster.State
}

func newFixture(t *testing.T, facts ...events.Event) fixture {
	t.Helper()
	state := cluster.New()
	f := fixture{devices.NewStore(state), t, state}
	f.apply(facts...)
	return f
}

// apply folds facts, and begins a cycle with nothing in flight.
func (f fixture) apply(facts ...events.Event) {
	for _, edit := range f.state.Fold(events.Message{Events: facts}).Edits {
		f.Observe(edit)
	}
	f.Begin(nil)
}

func (f fixture) resolve(pod string, claims ...string) *devices.Claims {
	f.t.Helper()
	fact := &events.Pod{Object: object("ns", pod)}
	for _, name := range claims {
		fact.Devices = append(fact.Devices, events.ClaimRef{Name: name})
	}
	resolved, why := f.Resolve(fact)
	if why != nil {
		f.t.Fatalf("the claims of %s are unusable: %+v", pod, why)
	}
	return resolved
}

// take returns the obstacle's constraint, or else the devices that the pod's pre-bind writes allocate.
func take(claims *devices.Claims, node string) string {
	if obstacle := claims.Take(&events.Node{Object: object("", node)}); obstacle != nil {
		return string(obstacle.Constraint)
	}
	return strings.Join(devicesOf(claims), " ")
}

func devicesOf(claims *devices.Claims) (names []string) {
	for _, p := range claims.Preparations() {
		if p.Allocation != nil {
			for _, result := range p.Allocation.Devices.Results {
				names = append(names, result.Device)
			}
		}
	}
	return names
}

func (f fixture) expect(claims *devices.Claims, node, want string) {
	f.t.Helper()
	if got := take(claims, node); got != want {
		f.t.Errorf("Take on %s gave %q, want %q", node, got, want)
	}
}

const noDevices, elsewhere, deviceError = string(events.NoDevices), string(events.DeviceElsewhere), string(events.DeviceError)

func TestResolve(t *testing.T) {
	ownedBy := func(pod types.UID) edit { return func(c *events.DeviceClaim) { c.Owner = pod } }
	named, owned := events.ClaimRef{Name: "c"}, events.ClaimRef{Name: "c", Owned: true}
	for name, test := range map[string]struct {
		facts     []events.Event
		ref       events.ClaimRef
		wantFault string
	}{
		"a claim that the pod owns is usable":   {[]events.Event{class(), claim("c", 1, ownedBy("pod"))}, owned, ""},
		"an allocated claim needs no class":     {[]events.Event{claim("c", 1, allocated("a", "a0"))}, named, ""},
		"an unallocated claim needs its class":  {[]events.Event{claim("c", 1)}, named, `asks for DeviceClass "gpu", which does not exist`},
		"an unusable class is named":            {[]events.Event{&events.DeviceClass{Object: class().Object, Unusable: "is odd"}, claim("c", 1)}, named, `asks for DeviceClass "gpu", which is odd`},
		"a missing claim is waited for":         {[]events.Event{class()}, named, "does not exist"},
		"a claim from a template is waited for": {nil, events.ClaimRef{Owned: true}, "has not been made from its template yet"},
		"another pod's claim is refused":        {[]events.Event{class(), claim("c", 1, ownedBy("other"))}, owned, "was not made for this pod"},
		"a terminating claim is refused":        {[]events.Event{class(), claim("c", 1, func(c *events.DeviceClaim) { c.Deleting = true })}, named, "is being deleted"},
		"an unusable claim is refused":          {[]events.Event{class(), claim("c", 1, func(c *events.DeviceClaim) { c.Unusable = "is odd" })}, named, "is odd"},
		"with no class at all, the API version is named": {
			nil, named, "does not exist in resource.k8s.io/v1, and nor does any DeviceClass. Muster reads only that version, which came with Kubernetes 1.34",
		},
	} {
		t.Run(name, func(t *testing.T) {
			claims, why := newFixture(t, test.facts...).Resolve(&events.Pod{Object: object("ns", "pod"), Devices: []events.ClaimRef{test.ref}})
			fault := ""
			if why != nil {
				fault = why.Detail
			}
			if fault != test.wantFault || (claims == nil) != (fault != "") {
				t.Errorf("got %v and the fault %q, want %q", claims, fault, test.wantFault)
			}
		})
	}
}

// In each case a pod with the claim c is tried on node a, which has the devices a0 and a1.
func TestTake(t *testing.T) {
	adminAccess := func(c *events.DeviceClaim) { c.Allocation.Devices.Results[0].AdminAccess = new(true) }
	taint := &events.DeviceTaintRule{Object: object("", "rule"), Spec: resourceapi.DeviceTaintRuleSpec{
		DeviceSelector: &resourceapi.DeviceTaintSelector{Device: new("a0")}, Taint: resourceapi.DeviceTaint{Key: "broken", Effect: resourceapi.DeviceTaintEffectNoSchedule},
	}}
	consumers := make([]types.UID, resourceapi.ResourceClaimReservedForMaxSize)
	for name, test := range map[string]struct {
		facts []events.Event
		want  string
	}{
		"free devices are allocated":              {[]events.Event{claim("c", 2)}, "a0 a1"},
		"another node's devices do not count":     {[]events.Event{claim("c", 3), slice("b", 8)}, noDevices},
		"an allocated device is passed over":      {[]events.Event{claim("c", 1), claim("other", 1, allocated("a", "a0"))}, "a1"},
		"a deleted claim frees its device":        {[]events.Event{claim("c", 2), claim("other", 1, allocated("a", "a0")), &events.Gone{UID: "other"}}, "a0 a1"},
		"admin access leaves a device free":       {[]events.Event{claim("c", 2), claim("other", 1, allocated("a", "a0"), adminAccess)}, "a0 a1"},
		"a tainted device is passed over":         {[]events.Event{claim("c", 1), taint}, "a1"},
		"a selector picks the device":             {[]events.Event{claim("c", 1, selecting(`device.attributes["`+driver+`"].index == 1`))}, "a1"},
		"a selector that fails is an error":       {[]events.Event{claim("c", 1, selecting(`device.attributes["`+driver+`"].absent == 1`))}, deviceError},
		"one device too few needs no search":      {[]events.Event{claim("c", 16), slice("a", 15)}, noDevices},
		"a claim allocated here needs no devices": {[]events.Event{claim("c", 1, allocated("a", "a1"))}, ""},
		"a claim allocated elsewhere is refused":  {[]events.Event{claim("c", 1, allocated("b", "b0"))}, elsewhere},
		"a claim with most consumers is refused":  {[]events.Event{claim("c", 1, allocated("a", "a0", consumers...))}, deviceError},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, class(), slice("a", 2))
			f.apply(test.facts...)
			f.expect(f.resolve("pod", "c"), "a", test.want)
		})
	}
}

func TestNewDevicesServeAClaimThatWasRefused(t *testing.T) {
	f := newFixture(t, class(), slice("a", 1), claim("c", 2))
	f.expect(f.resolve("pod", "c"), "a", noDevices)
	f.apply(slice("a", 2))
	f.expect(f.resolve("pod", "c"), "a", "a0 a1")
}

func TestSharedClaimKeepsItsDeviceUntilTheLastPodReturnsIt(t *testing.T) {
	f := newFixture(t, class(), slice("a", 1), slice("b", 1), claim("shared", 1), claim("c", 1))
	first, second, other := f.resolve("first", "shared"), f.resolve("second", "shared"), f.resolve("other", "c")
	f.expect(first, "a", "a0")
	f.expect(second, "b", elsewhere)
	f.expect(second, "a", "a0")
	second.Return()
	f.expect(other, "a", noDevices)
	first.Return()
	f.expect(other, "a", "a0")
}

func TestKindTellsApartOnlyClaimsThatAreNotInterchangeable(t *testing.T) {
	f := newFixture(t, class(), claim("c", 1), claim("equal", 1), claim("larger", 2), claim("shared", 1), claim("placed", 1, allocated("a", "a0")))
	f.resolve("sharer", "shared")
	kind := f.resolve("pod", "c").Kind()
	for name, want := range map[string]bool{"equal": true, "larger": false, "shared": false, "placed": false} {
		if same := f.resolve("pod-"+name, name).Kind() == kind; same != want {
			t.Errorf("the claim %q has the same kind: %t, want %t", name, same, want)
		}
	}
}

func TestPreparations(t *testing.T) {
	write := events.Preparation{Pod: "pod", Claim: object("ns", "c"), Device: true}
	withAllocation := write
	withAllocation.Allocation = allocation("a", "a0")
	for name, test := range map[string]struct {
		claim *events.DeviceClaim
		want  []events.Preparation
	}{
		"a new claim gets an allocation":             {claim("c", 1), []events.Preparation{withAllocation}},
		"an allocated claim is only reserved":        {claim("c", 1, allocated("a", "a0", "other")), []events.Preparation{write}},
		"a claim reserved for the pod needs nothing": {claim("c", 1, allocated("a", "a0", "pod")), nil},
		"a device that is attaching is waited for":   {claim("c", 1, allocated("a", "a0", "pod"), func(c *events.DeviceClaim) { c.Attaching = true }), []events.Preparation{write}},
	} {
		t.Run(name, func(t *testing.T) {
			claims := newFixture(t, class(), slice("a", 1), test.claim).resolve("pod", "c", "c")
			take(claims, "a")
			if got := claims.Preparations(); !reflect.DeepEqual(got, test.want) {
				t.Errorf("got %s, want %s", events.JSON(got), events.JSON(test.want))
			}
		})
	}
}

// In each case the claim "early" took a0 in one cycle, and another claim asks for a device in the next.
func TestBegin(t *testing.T) {
	for name, test := range map[string]struct {
		recorded bool
		early    *events.DeviceClaim
		want     string
	}{
		"an assumption that was not recorded is forgotten": {false, claim("early", 1), "a0"},
		"a placement in flight keeps its device":           {true, claim("early", 1), "a1"},
		"the claim's status replaces the plan":             {true, claim("early", 1, allocated("a", "a1")), "a0"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, class(), slice("a", 2), claim("early", 1), claim("c", 1))
			early := f.resolve("early-pod", "early")
			f.expect(early, "a", "a0")
			inFlight := early.Preparations()
			f.apply(test.early)
			if test.recorded {
				f.Begin(inFlight)
			}
			f.expect(f.resolve("pod", "c"), "a", test.want)
		})
	}
}

func TestProgress(t *testing.T) {
	const deleted = `ResourceClaim "c" was deleted`
	reserved := allocated("a", "a0", "pod")
	for name, test := range map[string]struct {
		fact      events.Event
		wantReady bool
		wantFault string
	}{
		"ready once reserved for the pod":      {claim("c", 1, reserved), true, ""},
		"waits for the allocation":             {claim("c", 1), false, ""},
		"waits while reserved for others only": {claim("c", 1, allocated("a", "a0", "other")), false, ""},
		"waits for binding conditions":         {claim("c", 1, reserved, func(c *events.DeviceClaim) { c.Attaching = true }), false, ""},
		"fails if the claim has gone":          {class(), false, deleted},
		"fails if the claim is terminating":    {claim("c", 1, reserved, func(c *events.DeviceClaim) { c.Deleting = true }), false, deleted},
		"fails if the claim was made again":    {claim("c", 1, reserved, func(c *events.DeviceClaim) { c.UID = "new" }), false, deleted},
		"fails if the claim is unusable":       {claim("c", 1, func(c *events.DeviceClaim) { c.Unusable = "is odd" }), false, `ResourceClaim "c" is odd`},
		"fails on a failure condition":         {claim("c", 1, reserved, func(c *events.DeviceClaim) { c.Failure = "Hot" }), false, `a device of ResourceClaim "c" reports Hot`},
	} {
		t.Run(name, func(t *testing.T) {
			ready, fault := devices.Progress(newFixture(t, test.fact).state, events.Preparation{Pod: "pod", Claim: object("ns", "c"), Device: true})
			if ready != test.wantReady || fault != test.wantFault {
				t.Errorf("got %t and %q, want %t and %q", ready, fault, test.wantReady, test.wantFault)
			}
		})
	}
}

// Random pods, some of which share a claim, take devices and return them as a search would.
func TestNoDeviceIsGivenTwiceAndReturnUndoesTake(t *testing.T) {
	const podCount, claimCount = 8, 6
	nodes := []string{"a", "b"}
	for seed := range uint64(30) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			f := newFixture(t, class(), slice("a", 2+random.IntN(4)), slice("b", 1+random.IntN(4)))
			for i := range claimCount {
				f.apply(claim(fmt.Sprint("c", i), 1+random.IntN(2)))
			}
			var pods []*devices.Claims
			for i := range podCount {
				pods = append(pods, f.resolve(fmt.Sprint("pod", i), fmt.Sprint("c", random.IntN(claimCount)), fmt.Sprint("c", i%claimCount)))
			}
			var placeFrom func(next int, placed []*devices.Claims)
			placeFrom = func(next int, placed []*devices.Claims) {
				checkOneClaimEach(t, placed)
				before := answers(pods[next:], nodes)
				for i := next; i < podCount; i += 1 + random.IntN(3) {
					if pods[i].Take(&events.Node{Object: object("", nodes[random.IntN(2)])}) == nil {
						placeFrom(i+1, append(placed, pods[i]))
						pods[i].Return()
					}
				}
				if after := answers(pods[next:], nodes); !slices.Equal(before, after) {
					t.Fatalf("Take said %q, and after others took and returned it says %q", before, after)
				}
			}
			placeFrom(0, nil)
		})
	}
}

// answers is what Take says to each pod on each node.
func answers(pods []*devices.Claims, nodes []string) (all []string) {
	for _, pod := range pods {
		for _, node := range nodes {
			answer := take(pod, node)
			if all = append(all, answer); answer != noDevices && answer != elsewhere {
				pod.Return()
			}
		}
	}
	return all
}

func checkOneClaimEach(t *testing.T, placed []*devices.Claims) {
	t.Helper()
	owners := map[string]string{}
	for _, pod := range placed {
		for _, p := range pod.Preparations() {
			for _, result := range p.Allocation.Devices.Results {
				if owner := owners[result.Device]; owner != "" && owner != p.Claim.Name {
					t.Fatalf("%s went to both %s and %s", result.Device, owner, p.Claim.Name)
				}
				owners[result.Device] = p.Claim.Name
			}
		}
	}
}
