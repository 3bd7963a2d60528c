package casualties_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/internal/sim/simtest"
)

func TestNoMemberIsReplacedIfThatWouldEndItsJob(t *testing.T) {
	for policies, want := range map[string]bool{
		`[]`: true,
		`[{event: PodEvicted, action: RestartJob}]`:            true,
		`[{event: PodFailed, action: AbortJob}]`:               true,
		`[{event: PodEvicted, action: AbortJob, timeout: 5m}]`: true,
		`[{event: PodEvicted, action: AbortJob}]`:              false,
		`[{event: "*", action: TerminateJob}]`:                 false,
	} {
		t.Run(policies, func(t *testing.T) {
			s, settings := simtest.WithJobs(), sim.Settings()
			settings.Evict = true
			s.Configure(settings)
			node := sim.Node("faulty", "gpu=1")
			s.Apply(node)
			job := simtest.SubmitJob(t, s, "g", "default", 1)
			setPolicies(t, job, policies)
			pod := sim.Pod(events.Slot{Task: "w"}.PodName("g"), "g", "w", "gpu=1")
			pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(job, job.GroupVersionKind())}
			s.Apply(job, pod)

			node = node.DeepCopy()
			node.Status.Conditions = []corev1.NodeCondition{{Type: "GpuMemWatch", Status: corev1.ConditionTrue}}
			s.Apply(node, sim.Node("spare", "gpu=1"))
			s.Advance(settings.ReplaceAfter + time.Second)
			if evicted := s.State.Pods[pod.UID] == nil || s.State.Pods[pod.UID].Deleting; evicted != want {
				t.Errorf("evicted: %t, want %t", evicted, want)
			}
		})
	}
}

func setPolicies(t *testing.T, job *unstructured.Unstructured, text string) {
	t.Helper()
	var policies []any
	if err := yaml.Unmarshal([]byte(text), &policies); err != nil {
		t.Fatal(err)
	}
	if err := unstructured.SetNestedSlice(job.Object, policies, "spec", "policies"); err != nil {
		t.Fatal(err)
	}
}
