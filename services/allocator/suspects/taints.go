package suspects

import (
	"maps"
	"slices"

	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/dynamic-resource-allocation/resourceclaim"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/devices"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// taints has what bars any device. In a healthy cluster that is nothing.
type taints struct {
	// claims has the allocated ones by the pods that have them.
	claims cluster.Index[types.UID, *events.DeviceClaim]
	slices cluster.Index[pool, *events.DeviceSlice]
	rules  cluster.Set[*events.DeviceTaintRule]
}

type pool struct{ driver, name string }

func (t *taints) empty() bool { return len(t.slices)+len(t.rules) == 0 }

func bars(taint resourceapi.DeviceTaint) bool {
	return taint.Effect == resourceapi.DeviceTaintEffectNoSchedule || taint.Effect == resourceapi.DeviceTaintEffectNoExecute
}

// observeTaints has the nodes judged anew whose members may have gained or lost a barred device.
func (j *Judge) observeTaints(changes *cluster.Changes) {
	everywhere := false
	for _, edit := range changes.Edits {
		for _, node := range slices.Concat(j.taints.file(edit.Old, false), j.taints.file(edit.New, true)) {
			if everywhere = everywhere || node == ""; j.state.Nodes[node] != nil {
				j.due.Add(j.state.Nodes[node])
			}
		}
		j.fileClaim(edit.Old, j.taints.claims.Remove)
		j.fileClaim(edit.New, j.taints.claims.Add)
	}
	if everywhere {
		j.due.Add(slices.Collect(maps.Values(j.state.Nodes))...)
	} else if !j.taints.empty() {
		for pod := range changes.Pods {
			if j.taints.claims[pod.UID] != nil {
				j.noteNodeOf(pod)
			}
		}
	}
}

// fileClaim ignores other facts.
func (j *Judge) fileClaim(fact events.Fact, file func(types.UID, *events.DeviceClaim)) {
	claim, is := fact.(*events.DeviceClaim)
	if !is || claim.Allocation == nil {
		return
	}
	for _, uid := range claim.ReservedFor {
		if file(uid, claim); !j.taints.empty() {
			j.noteNodeOf(j.state.Pods[uid])
		}
	}
}

func (j *Judge) noteNodeOf(pod *cluster.Pod) {
	if pod != nil && j.state.Nodes[pod.Node] != nil {
		j.due.Add(j.state.Nodes[pod.Node])
	}
}

// file adds or removes a fact that bars devices, and returns their node, which is "" if it could be any. It ignores other facts.
func (t *taints) file(fact events.Fact, exists bool) (nodes []string) {
	switch fact := fact.(type) {
	case *events.DeviceSlice:
		if !slices.ContainsFunc(fact.Spec.Devices, func(d resourceapi.Device) bool { return slices.ContainsFunc(d.Taints, bars) }) {
			return nil
		}
		key := pool{fact.Spec.Driver, fact.Spec.Pool.Name}
		if t.slices.Remove(key, fact); exists {
			t.slices.Add(key, fact)
		}
		return []string{ptr.Deref(fact.Spec.NodeName, "")}
	case *events.DeviceTaintRule:
		if !bars(fact.Spec.Taint) {
			return nil
		}
		if delete(t.rules, fact); exists {
			t.rules.Add(fact)
		}
		return []string{""}
	}
	return nil
}

// taintsOf returns, in order, the keys of the taints that bar a bound pod's devices.
func (j *Judge) taintsOf(pod *events.Pod) (keys []string) {
	if j.taints.empty() || pod.Node == "" {
		return nil
	}
	for claim := range j.taints.claims[pod.UID] {
		for _, given := range claim.Allocation.Devices.Results {
			keys = append(keys, j.taints.against(given)...)
		}
	}
	slices.Sort(keys)
	return keys
}

// against goes by the request's tolerations, of which an allocation has a copy. Admin access is for watching a device, whatever its state.
func (t *taints) against(given resourceapi.DeviceRequestAllocationResult) (keys []string) {
	var all []resourceapi.DeviceTaint
	for slice := range t.slices[pool{given.Driver, given.Pool}] {
		if at := slices.IndexFunc(slice.Spec.Devices, func(d resourceapi.Device) bool { return d.Name == given.Device }); at >= 0 {
			all = append(all, slice.Spec.Devices[at].Taints...)
		}
	}
	for rule := range t.rules {
		if devices.Selects(rule, given.Driver, given.Pool, given.Device) {
			all = append(all, rule.Spec.Taint)
		}
	}
	for _, taint := range all {
		tolerated := slices.ContainsFunc(given.Tolerations, func(t resourceapi.DeviceToleration) bool { return resourceclaim.ToleratesTaint(t, taint) })
		if bars(taint) && !tolerated && !ptr.Deref(given.AdminAccess, false) {
			keys = append(keys, taint.Key)
		}
	}
	return keys
}
