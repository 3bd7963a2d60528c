package devices

import (
	"cmp"
	"fmt"
	"slices"

	resourceapi "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// inventory indexes ResourceSlices by node, so that an allocation looks only at what its node could use.
type inventory struct {
	local map[string][]*resourceapi.ResourceSlice
	// shared are the slices of pools that are not all on one node. Every node gets them all, since the allocator ignores an incomplete pool.
	shared []*resourceapi.ResourceSlice
	// selections caches which selectors match which devices.
	selections map[selectorOnDevice]bool
}

func (s *Store) slicesFor(node string) []*resourceapi.ResourceSlice {
	if s.inventory == nil {
		s.inventory = takeInventory(s.state)
	}
	return slices.Concat(s.inventory.local[node], s.inventory.shared)
}

func byName[F events.Fact](a, b F) int { return cmp.Compare(a.Identity().Name, b.Identity().Name) }

func takeInventory(state *cluster.State) *inventory {
	type pool struct{ driver, name string }
	facts := slices.SortedFunc(cluster.All[*events.DeviceSlice](state), byName)
	rules := slices.SortedFunc(cluster.All[*events.DeviceTaintRule](state), byName)
	nodes := cluster.Index[pool, string]{}
	for _, fact := range facts {
		nodes.Add(pool{fact.Spec.Driver, fact.Spec.Pool.Name}, ptr.Deref(fact.Spec.NodeName, ""))
	}
	all := &inventory{local: map[string][]*resourceapi.ResourceSlice{}, selections: map[selectorOnDevice]bool{}}
	for _, fact := range facts {
		slice := &resourceapi.ResourceSlice{ObjectMeta: metav1.ObjectMeta{Name: fact.Name, UID: fact.UID}, Spec: fact.Spec}
		taint(&slice.Spec, rules)
		if node := ptr.Deref(fact.Spec.NodeName, ""); node != "" && len(nodes[pool{fact.Spec.Driver, fact.Spec.Pool.Name}]) == 1 {
			all.local[node] = append(all.local[node], slice)
		} else {
			all.shared = append(all.shared, slice)
		}
	}
	return all
}

// taint adds the rules' taints to a copy of the devices that they select.
func taint(slice *resourceapi.ResourceSliceSpec, rules []*events.DeviceTaintRule) {
	for _, rule := range rules {
		copied := false
		for i := range slice.Devices {
			if !Selects(rule, slice.Driver, slice.Pool.Name, slice.Devices[i].Name) {
				continue
			}
			if !copied {
				slice.Devices, copied = slices.Clone(slice.Devices), true
			}
			slice.Devices[i].Taints = append(slices.Clip(slice.Devices[i].Taints), rule.Spec.Taint)
		}
	}
}

// Selects reports whether a rule taints a device.
func Selects(rule *events.DeviceTaintRule, driver, pool, device string) bool {
	selector := rule.Spec.DeviceSelector
	return selector != nil && ptr.Deref(selector.Driver, driver) == driver && ptr.Deref(selector.Pool, pool) == pool && ptr.Deref(selector.Device, device) == device
}

// classes lets the allocator read the DeviceClasses of the state.
type classes struct{ state *cluster.State }

func (c classes) Get(name string) (*resourceapi.DeviceClass, error) {
	fact := cluster.Get[*events.DeviceClass](c.state, "", name)
	if fact == nil {
		return nil, fmt.Errorf("DeviceClass %q does not exist", name)
	}
	return &resourceapi.DeviceClass{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: resourceapi.DeviceClassSpec{Selectors: fact.Selectors}}, nil
}

func (c classes) List() (all []*resourceapi.DeviceClass, err error) {
	for _, fact := range slices.SortedFunc(cluster.All[*events.DeviceClass](c.state), byName) {
		class, _ := c.Get(fact.Name)
		all = append(all, class)
	}
	return all, nil
}
