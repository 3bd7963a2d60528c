package main

import (
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
)

func TestClearingSaysWhatRemains(t *testing.T) {
	silent, sick := sim.Node("silent"), sim.Node("sick")
	silent.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}}
	sick.Status.Conditions = []corev1.NodeCondition{{Type: "GpuMemWatch", Status: corev1.ConditionTrue}}
	client := fake.NewClientset(sim.Node("well"), silent, sick)
	client.PrependReactor("patch", "nodes", func(action clienttesting.Action) (bool, runtime.Object, error) {
		return action.(clienttesting.PatchAction).GetName() == "guarded", nil, apierrors.NewForbidden(corev1.Resource("nodes"), "guarded", errors.New("no"))
	})
	nodes := client.CoreV1().Nodes()
	for name, want := range map[string]string{
		"well": "Cleared the past faults of well.", "silent": "still unreachable", "sick": "still has the condition GpuMemWatch",
		"absent": `there is no node "absent"`, "guarded": "takes the right to patch it",
	} {
		answer, err := clearFaults(t.Context(), nodes, name)
		if err != nil {
			answer = err.Error()
		} else if node, _ := nodes.Get(t.Context(), name, metav1.GetOptions{}); node.Annotations[events.ClearAnnotation] == "" {
			t.Errorf("%s has no annotation", name)
		}
		if !strings.Contains(answer, want) {
			t.Errorf("clearing %s says %q, want %q", name, answer, want)
		}
	}
}
