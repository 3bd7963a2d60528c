package suspects_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/services/watcher"
)

func TestDeviceTaints(t *testing.T) {
	const key = "example.com/xid"
	slice := func(device string, effect resourceapi.DeviceTaintEffect) events.Fact {
		return &events.DeviceSlice{Object: events.Object{UID: "slice", Name: "slice"}, Spec: resourceapi.ResourceSliceSpec{
			Driver: "gpu", Pool: resourceapi.ResourcePool{Name: "n"}, NodeName: new("n"),
			Devices: []resourceapi.Device{{Name: device, Taints: []resourceapi.DeviceTaint{{Key: key, Effect: effect}}}},
		}}
	}
	rule := func(pool string) events.Fact {
		return &events.DeviceTaintRule{Object: events.Object{UID: "rule", Name: "rule"}, Spec: resourceapi.DeviceTaintRuleSpec{
			DeviceSelector: &resourceapi.DeviceTaintSelector{Pool: &pool}, Taint: resourceapi.DeviceTaint{Key: key, Effect: resourceapi.DeviceTaintEffectNoExecute},
		}}
	}
	for name, c := range map[string]struct {
		taint       events.Fact
		tolerations []resourceapi.DeviceToleration
		wantHarm    bool
	}{
		"a slice bars the pod's device": {taint: slice("gpu0", resourceapi.DeviceTaintEffectNoSchedule), wantHarm: true},
		"a rule bars its pool":          {taint: rule("n"), wantHarm: true},
		"a slice bars another device":   {taint: slice("gpu1", resourceapi.DeviceTaintEffectNoSchedule)},
		"a rule bars another pool":      {taint: rule("m")},
		"the taint only informs":        {taint: slice("gpu0", resourceapi.DeviceTaintEffectNone)},
		"the request tolerates it":      {taint: rule("n"), tolerations: []resourceapi.DeviceToleration{{Key: key, Operator: resourceapi.DeviceTolerationOpExists}}},
	} {
		pod := watcher.Project(&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{UID: "pod", Namespace: "team", Name: "pod", Annotations: map[string]string{scheduling.KubeGroupNameAnnotationKey: "g"}},
			Spec:       corev1.PodSpec{NodeName: "n", ResourceClaims: []corev1.PodResourceClaim{{Name: "gpu", ResourceClaimName: new("claim")}}},
			Status:     corev1.PodStatus{Phase: corev1.PodRunning},
		}).(*events.Pod)
		neighbour := &events.Pod{Object: events.Object{UID: "neighbour", Namespace: "team", Name: "neighbour"}, Group: "g", Node: "n", Phase: corev1.PodRunning}
		claim := &events.DeviceClaim{Object: events.Object{UID: "claim", Namespace: "team", Name: "claim"}, ReservedFor: []types.UID{pod.UID}, Allocation: &resourceapi.AllocationResult{
			Devices: resourceapi.DeviceAllocationResult{Results: []resourceapi.DeviceRequestAllocationResult{{Driver: "gpu", Pool: "n", Device: "gpu0", Tolerations: c.tolerations}}},
		}}
		t.Run(name, func(t *testing.T) {
			// Each of the three facts is the last to come, and the first to go.
			facts := []events.Fact{pod, claim, c.taint}
			for last := range facts {
				s := sim.New(sim.Settings())
				s.Apply(sim.Node("n"))
				s.Report(neighbour, facts[(last+1)%3], facts[(last+2)%3])
				s.Report(facts[last])
				node := s.State.Nodes["n"]
				if harmed := node.Suspicion.Afflicting(pod) != nil; harmed != c.wantHarm || node.Suspicion.Afflicting(neighbour) != nil {
					t.Errorf("after a %T the suspicion is %s", facts[last], events.JSON(node.Suspicion))
				}
				s.Report(&events.Gone{UID: facts[last].Identity().UID})
				if node.Suspicion.Avoided() != nil || node.Standing.TriedLast != c.wantHarm {
					t.Errorf("without the %T the suspicion is %s", facts[last], events.JSON(node.Suspicion))
				}
			}
		})
	}
}
