package volumes_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/volumes"
	"github.com/muster-scheduler/muster/shared/cluster"
)

const driver, zoneKey = "disk.example.com", corev1.LabelTopologyZone

func object(namespace, name string) events.Object {
	return events.Object{UID: types.UID(name), Namespace: namespace, Name: name}
}

// node is alone in a zone of the same name.
func node(name string) *events.Node {
	return &events.Node{Object: object("", name), Labels: map[string]string{zoneKey: name}}
}

// static and dynamic are two forms of the one StorageClass: without a provisioner, and with one.
func static() *events.StorageClass {
	return &events.StorageClass{Object: object("", "class"), WaitsForConsumer: true}
}

func dynamic(zones ...string) *events.StorageClass {
	class := static()
	class.Driver = driver
	for _, zone := range zones {
		class.Topologies = append(class.Topologies, corev1.TopologySelectorTerm{
			MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{{Key: zoneKey, Values: []string{zone}}},
		})
	}
	return class
}

func storage(size int) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceStorage: *resource.NewQuantity(int64(size), resource.BinarySI)}
}

// volume is accessible from one zone, or from all if that is empty.
func volume(name string, size int, zone string, edits ...func(*events.Volume)) *events.Volume {
	v := &events.Volume{Object: object("", name), Driver: driver, Handle: name, Available: true, Spec: corev1.PersistentVolumeSpec{
		StorageClassName: "class", Capacity: storage(size), AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
	}}
	if zone != "" {
		v.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: zoneKey, Operator: corev1.NodeSelectorOpIn, Values: []string{zone}}},
		}}}}
	}
	for _, edit := range edits {
		edit(v)
	}
	return v
}

func preBoundTo(claim string) func(*events.Volume) {
	return func(v *events.Volume) { v.Spec.ClaimRef = &corev1.ObjectReference{Namespace: "ns", Name: claim} }
}

type edit = func(*events.VolumeClaim)

func claim(name string, size int, edits ...edit) *events.VolumeClaim {
	c := &events.VolumeClaim{Object: object("ns", name), Spec: corev1.PersistentVolumeClaimSpec{
		StorageClassName: new("class"), Resources: corev1.VolumeResourceRequirements{Requests: storage(size)},
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
	}}
	for _, edit := range edits {
		edit(c)
	}
	return c
}

func boundToV(c *events.VolumeClaim) { c.Bound, c.Spec.VolumeName = true, "v" }

func withMode(mode corev1.PersistentVolumeAccessMode) edit {
	return func(c *events.VolumeClaim) { c.Spec.AccessModes[0] = mode }
}

func selectedNode(name string) edit { return func(c *events.VolumeClaim) { c.SelectedNode = name } }

func attachLimit(node string, limit int32) *events.CSINode {
	return &events.CSINode{Object: events.Object{UID: types.UID("csi-" + node), Name: node}, Drivers: map[string]*int32{driver: &limit}}
}

func refs(claims ...string) (all []events.ClaimRef) {
	for _, name := range claims {
		all = append(all, events.ClaimRef{Name: name})
	}
	return all
}

type fixture struct {
	*volumes.Store
	t     *testing.T
	state *cluster.State
}

func newFixture(t *testing.T, facts ...events.Event) fixture {
	t.Helper()
	state := cluster.New()
	f := fixture{volumes.NewStore(state), t, state}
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

func (f fixture) resolve(pod string, claims ...string) *volumes.Claims {
	f.t.Helper()
	resolved, why := f.Resolve(types.UID(pod), "ns", refs(claims...))
	if why != nil {
		f.t.Fatalf("the claims of %s are unusable: %+v", pod, why)
	}
	return resolved
}

// take returns the obstacle's constraint, or else the pre-bind writes: CLAIM=VOLUME, or CLAIM=new@NODE for provisioning.
func take(claims *volumes.Claims, on string) (answer string, taken bool) {
	if obstacle := claims.Take(node(on)); obstacle != nil {
		return string(obstacle.Constraint), false
	}
	var writes []string
	for _, p := range claims.Preparations() {
		writes = append(writes, p.Claim.Name+"="+cmp.Or(p.Volume, "new@"+p.Node))
	}
	return strings.Join(writes, " "), true
}

func (f fixture) expect(claims *volumes.Claims, node, want string) {
	f.t.Helper()
	if got, _ := take(claims, node); got != want {
		f.t.Errorf("Take on %s gave %q, want %q", node, got, want)
	}
}

const (
	noVolume, elsewhere, inUse = string(events.NoVolume), string(events.VolumeElsewhere), string(events.VolumeInUse)
	overLimit, noDriver        = string(events.AttachLimit), string(events.NoDriver)
)

func TestResolve(t *testing.T) {
	ownedBy := func(pod types.UID) edit { return func(c *events.VolumeClaim) { c.Owner = pod } }
	oddClass := &events.StorageClass{Object: static().Object, WaitsForConsumer: true, Unusable: "is odd"}
	oddVolume := volume("v", 1, "", func(v *events.Volume) { v.Unusable = "is odd" })
	for name, test := range map[string]struct {
		facts     []events.Event
		ephemeral bool
		wantFault string
	}{
		"a bound claim needs no class":             {[]events.Event{claim("c", 1, boundToV), volume("v", 1, "")}, false, ""},
		"the pod's own ephemeral claim is usable":  {[]events.Event{claim("c", 1, ownedBy("pod")), static()}, true, ""},
		"another pod's ephemeral claim is refused": {[]events.Event{claim("c", 1, ownedBy("other")), static()}, true, "was not made for this pod"},
		"a missing claim is waited for":            {nil, false, "does not exist"},
		"a missing volume is named":                {[]events.Event{claim("c", 1, boundToV)}, false, `is bound to PersistentVolume "v", which does not exist`},
		"immediate binding is waited for":          {[]events.Event{claim("c", 1), &events.StorageClass{Object: static().Object}}, false, "is not bound yet"},
		"a claim that names its volume waits":      {[]events.Event{claim("c", 1, func(c *events.VolumeClaim) { c.Spec.VolumeName = "v" }), static()}, false, "is not bound yet"},
		"an unusable claim is refused":             {[]events.Event{claim("c", 1, func(c *events.VolumeClaim) { c.Unusable = "is odd" }), static()}, false, "is odd"},
		"an unusable volume is named":              {[]events.Event{claim("c", 1, boundToV), oddVolume}, false, `is bound to PersistentVolume "v", which is odd`},
		"an unusable class is named":               {[]events.Event{claim("c", 1), oddClass}, false, `asks for StorageClass "class", which is odd`},
	} {
		t.Run(name, func(t *testing.T) {
			claims, why := newFixture(t, test.facts...).Resolve("pod", "ns", []events.ClaimRef{{Name: "c", Owned: test.ephemeral}})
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

// In each case a pod with the claim c is tried on node a. Unless the case replaces them, c asks for 2 bytes and the class is static.
func TestTake(t *testing.T) {
	bound := claim("c", 2, boundToV)
	inZones := func(zones string) func(*events.Volume) {
		return func(v *events.Volume) { v.Labels = map[string]string{corev1.LabelFailureDomainBetaZone: zones} }
	}
	tracksCapacity := &events.CSIDriver{Object: object("", driver), TracksCapacity: true}
	capacity := func(largest int64) *events.StorageCapacity {
		return &events.StorageCapacity{Object: object("ns", "capacity"), Class: "class", Nodes: &metav1.LabelSelector{}, Largest: largest}
	}
	attachment := &events.Attachment{Object: object("", "attachment"), Node: "a", Volume: "old"}
	for name, test := range map[string]struct {
		facts []events.Event
		want  string
	}{
		"a bound claim needs no write":              {[]events.Event{bound, volume("v", 2, "a")}, ""},
		"a volume in another zone is refused":       {[]events.Event{bound, volume("v", 2, "b")}, elsewhere},
		"an old zone label restricts a volume":      {[]events.Event{bound, volume("v", 2, "", inZones("b"))}, elsewhere},
		"a zone label can list several zones":       {[]events.Event{bound, volume("v", 2, "", inZones("b__a"))}, ""},
		"the smallest volume that fits is chosen":   {[]events.Event{volume("tiny", 1, "a"), volume("right", 3, "a"), volume("big", 4, "a"), volume("global", 5, "")}, "c=right"},
		"an inaccessible volume is passed over":     {[]events.Event{volume("v", 2, "b"), volume("w", 2, "", inZones("b"))}, noVolume},
		"an unavailable volume is passed over":      {[]events.Event{volume("v", 2, "a", func(v *events.Volume) { v.Available = false })}, noVolume},
		"another claim's volume is passed over":     {[]events.Event{volume("v", 2, "a", preBoundTo("other"))}, noVolume},
		"a pre-bound volume beats a smaller one":    {[]events.Event{volume("v", 2, "a"), volume("mine", 9, "a", preBoundTo("c"))}, "c=mine"},
		"a pre-bound volume rules out all others":   {[]events.Event{volume("v", 2, "a"), volume("mine", 9, "b", preBoundTo("c"))}, elsewhere},
		"an existing volume beats provisioning":     {[]events.Event{dynamic(), volume("v", 2, "a")}, "c=v"},
		"a volume is provisioned for the node":      {[]events.Event{dynamic("a")}, "c=new@a"},
		"provisioning keeps to allowed topologies":  {[]events.Event{dynamic("b")}, noVolume},
		"provisioning takes published capacity":     {[]events.Event{dynamic(), tracksCapacity, capacity(2)}, "c=new@a"},
		"provisioning needs enough capacity":        {[]events.Event{dynamic(), tracksCapacity, capacity(1)}, noVolume},
		"provisioning under way is not redirected":  {[]events.Event{dynamic(), claim("c", 2, selectedNode("a")), volume("v", 2, "a")}, "c=new@a"},
		"provisioning for another node is refused":  {[]events.Event{dynamic(), claim("c", 2, selectedNode("b"))}, elsewhere},
		"a required driver must be on the node":     {[]events.Event{dynamic(), &events.CSIDriver{Object: object("", driver), MustBeOnNode: true}}, noDriver},
		"an attachment with no pod uses the limit":  {[]events.Event{dynamic(), attachLimit("a", 1), volume("old", 1, "a"), attachment}, overLimit},
		"a deleted attachment frees the limit":      {[]events.Event{dynamic(), attachLimit("a", 1), volume("old", 1, "a"), attachment, &events.Gone{UID: "attachment"}}, "c=new@a"},
		"a node with unknown limits takes no disks": {[]events.Event{dynamic(), &events.CSINode{Object: object("", "a"), Full: true}}, overLimit},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, static(), claim("c", 2))
			f.apply(test.facts...)
			f.expect(f.resolve("pod", "c"), "a", test.want)
		})
	}
}

func TestSmallestClaimChoosesFirstAndEachOnlyOnce(t *testing.T) {
	f := newFixture(t, static(), claim("large", 2), claim("small", 1), volume("v", 2, ""), volume("w", 3, ""))
	f.expect(f.resolve("pod", "large", "small", "large"), "a", "small=v large=w")
}

func TestNewVolumeServesAClaimThatWasRefused(t *testing.T) {
	f := newFixture(t, static(), claim("c", 1))
	f.expect(f.resolve("pod", "c"), "a", noVolume)
	f.apply(volume("v", 1, "a"))
	f.expect(f.resolve("pod", "c"), "a", "c=v")
}

// In each case one pod has taken the claim c on node a, and another asks for the same claim.
func TestSharedClaim(t *testing.T) {
	for name, test := range map[string]struct {
		facts    []events.Event
		on, want string
	}{
		"both pods get the same volume":           {[]events.Event{claim("c", 1), volume("v", 1, ""), volume("w", 1, "")}, "b", "c=v"},
		"the second pod must reach that volume":   {[]events.Event{claim("c", 1), volume("v", 1, "a"), volume("w", 1, "b")}, "b", elsewhere},
		"a new ReadWriteOnce volume has one node": {[]events.Event{claim("c", 1)}, "b", elsewhere},
		"a new ReadWriteMany volume serves both":  {[]events.Event{claim("c", 1, withMode(corev1.ReadWriteMany))}, "b", "c=new@a"},
		"ReadWriteOncePod serves one pod":         {[]events.Event{claim("c", 1, withMode(corev1.ReadWriteOncePod))}, "a", inUse},
		"it counts once against the attach limit": {[]events.Event{claim("c", 1), attachLimit("a", 1)}, "a", "c=new@a"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, append(test.facts, dynamic())...)
			if answer, taken := take(f.resolve("first", "c"), "a"); !taken {
				t.Fatalf("the first pod was refused: %s", answer)
			}
			f.expect(f.resolve("second", "c"), test.on, test.want)
		})
	}
}

func TestRunningPodUsesTheAttachLimitUntilItGoes(t *testing.T) {
	f := newFixture(t, dynamic(), attachLimit("a", 1), claim("old", 1, boundToV), volume("v", 1, "a"), claim("c", 2))
	f.Use("running", "ns", "a", refs("old"))
	f.expect(f.resolve("pod", "c"), "a", overLimit)
	f.Use("running", "", "", nil)
	f.expect(f.resolve("pod", "c"), "a", "c=new@a")
}

func TestBoundClaimPinsItsZone(t *testing.T) {
	f := newFixture(t, claim("c", 1, boundToV), volume("v", 1, "b"))
	if key, values := f.resolve("pod", "c").Pin(); key != zoneKey || !slices.Equal(values, []string{"b"}) {
		t.Errorf("got %s in %q, want the zone b", key, values)
	}
}

func TestKindTellsApartOnlyClaimsThatAreNotInterchangeable(t *testing.T) {
	f := newFixture(t, dynamic(), claim("c", 1), claim("equal", 1), claim("larger", 2), claim("shared", 1),
		claim("provisioning", 1, selectedNode("a")), claim("pre-bound", 1), volume("v", 1, "a", preBoundTo("pre-bound")))
	f.resolve("sharer", "shared")
	kind := f.resolve("pod", "c").Kind()
	for name, want := range map[string]bool{"equal": true, "larger": false, "shared": false, "provisioning": false, "pre-bound": false} {
		if same := f.resolve("pod-"+name, name).Kind() == kind; same != want {
			t.Errorf("the claim %q has the same kind: %t, want %t", name, same, want)
		}
	}
}

// In each case the claim "early" took the volume v in one cycle, and a claim is tried in the next.
func TestBegin(t *testing.T) {
	for name, test := range map[string]struct {
		recorded        bool
		claim, on, want string
	}{
		"an assumption that was not recorded is forgotten": {false, "c", "a", "c=v"},
		"a placement in flight keeps its volume":           {true, "c", "a", "c=w"},
		"a placement in flight binds its claim":            {true, "early", "b", elsewhere},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, static(), claim("early", 1), claim("c", 1), volume("v", 1, "a"), volume("w", 2, ""))
			early := f.resolve("early-pod", "early")
			f.expect(early, "a", "early=v")
			var inFlight []events.Preparation
			if test.recorded {
				inFlight = early.Preparations()
			}
			f.Begin(inFlight)
			f.expect(f.resolve("pod", test.claim), test.on, test.want)
		})
	}
}

func TestProgress(t *testing.T) {
	const c = `PersistentVolumeClaim "c" `
	plan := &events.Placement{At: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	rejected := func(stamp string) edit { return func(c *events.VolumeClaim) { c.Rejected = stamp } }
	for name, test := range map[string]struct {
		facts     []events.Event
		wantReady bool
		wantFault string
	}{
		"ready once bound":                       {[]events.Event{claim("c", 1, boundToV), volume("v", 1, "")}, true, ""},
		"waits until the volume is seen":         {[]events.Event{claim("c", 1, boundToV)}, false, ""},
		"waits for the provisioner":              {[]events.Event{claim("c", 1, selectedNode("a"))}, false, ""},
		"ignores a rejection of an earlier plan": {[]events.Event{claim("c", 1, rejected("earlier"))}, false, ""},
		"fails if the provisioner rejects it":    {[]events.Event{claim("c", 1, rejected(plan.Stamp()))}, false, c + "could not be provisioned on node a"},
		"fails if the claim has gone":            {nil, false, c + "was deleted"},
		"fails if the claim was made again":      {[]events.Event{claim("c", 1, func(c *events.VolumeClaim) { c.UID = "new" })}, false, c + "was deleted"},
		"fails if the claim is unusable":         {[]events.Event{claim("c", 1, func(c *events.VolumeClaim) { c.Unusable = "is odd" })}, false, c + "is odd"},
	} {
		t.Run(name, func(t *testing.T) {
			ready, fault := volumes.Progress(newFixture(t, test.facts...).state, plan, events.Preparation{Pod: "pod", Claim: object("ns", "c"), Node: "a"})
			if ready != test.wantReady || fault != test.wantFault {
				t.Errorf("got %t and %q, want %t and %q", ready, fault, test.wantReady, test.wantFault)
			}
		})
	}
}

// Random pods, some of which share a claim, take volumes and return them as a search would.
func TestNoVolumeIsGivenTwiceAndReturnUndoesTake(t *testing.T) {
	const podCount, claimCount = 8, 6
	nodes := []string{"a", "b"}
	for seed := range uint64(100) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			f := newFixture(t, dynamic("b"), attachLimit("a", 2+random.Int32N(4)), attachLimit("b", 1+random.Int32N(3)))
			for i := range claimCount {
				f.apply(claim(fmt.Sprint("c", i), 1+random.IntN(3)), volume(fmt.Sprint("v", i), 1+random.IntN(4), []string{"", "a", "b"}[random.IntN(3)]))
			}
			var pods []*volumes.Claims
			for i := range podCount {
				pods = append(pods, f.resolve(fmt.Sprint("pod", i), fmt.Sprint("c", random.IntN(claimCount)), fmt.Sprint("c", i%claimCount)))
			}
			var placeFrom func(next int, placed []*volumes.Claims)
			placeFrom = func(next int, placed []*volumes.Claims) {
				checkOneClaimEach(t, placed)
				before := answers(pods[next:], nodes)
				for i := next; i < podCount; i += 1 + random.IntN(3) {
					if pods[i].Take(node(nodes[random.IntN(2)])) == nil {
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
func answers(pods []*volumes.Claims, nodes []string) (all []string) {
	for _, pod := range pods {
		for _, node := range nodes {
			answer, taken := take(pod, node)
			if all = append(all, answer); taken {
				pod.Return()
			}
		}
	}
	return all
}

func checkOneClaimEach(t *testing.T, placed []*volumes.Claims) {
	t.Helper()
	owners := map[string]string{}
	for _, pod := range placed {
		for _, p := range pod.Preparations() {
			if owner := owners[p.Volume]; p.Volume != "" && owner != "" && owner != p.Claim.Name {
				t.Fatalf("%s went to both %s and %s", p.Volume, owner, p.Claim.Name)
			}
			owners[p.Volume] = p.Claim.Name
		}
	}
}
