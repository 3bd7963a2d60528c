package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/tests/sandbox"
)

const refuseAnnotation = "muster-sandbox/refuse"

func TestNodeThatRefusesPodsIsAvoidedUntilCleared(t *testing.T) {
	t.Parallel()
	c := startSandbox(t, sandbox.Options{Nodes: 4})
	const broken = "sim-gpu-0"
	c.annotateNode(broken, refuseAnnotation, `"UnexpectedAdmissionError"`)
	c.replicate("team", 4, nil)
	c.await("the healthy nodes are full, and the last pod says why it waits", func() bool {
		return len(c.podsIn("team", corev1.PodRunning)) == 3 && c.somePodSays("team", "1 avoided for the fault RefusesPods")
	})
	c.awaitNodeEvent(broken, "because it refused a pod (UnexpectedAdmissionError)")
	if refused := len(c.podsIn("team", corev1.PodFailed)); refused > 2 { // a slow machine may see the first pause end
		t.Errorf("%d pods were sent to the broken node", refused)
	}

	c.annotateNode(broken, refuseAnnotation, "null")
	c.annotateNode(broken, events.ClearAnnotation, `"mended"`)
	c.await("all run", func() bool { return len(c.podsIn("team", corev1.PodRunning)) == 4 })
	c.awaitNodeEvent(broken, "may use the node again")
}

func TestBadPodGetsNoNodeAvoided(t *testing.T) {
	t.Parallel()
	c := startSandbox(t, sandbox.Options{Nodes: 4})
	c.replicate("bad", 1, map[string]string{refuseAnnotation: "UnexpectedAdmissionError"})
	c.await("it backs off, in the kubelet's words", func() bool { return c.somePodSays("bad", "said: UnexpectedAdmissionError: ") })
	c.replicate("good", 4, nil)
	c.await("the others have all the nodes", func() bool { return len(c.podsIn("good", corev1.PodRunning)) == 4 })
	if refused := len(c.podsIn("bad", corev1.PodFailed)); refused > 12 {
		t.Errorf("the bad pod was tried %d times", refused)
	}
}

// replicate keeps up pods that each take a node. A ReplicaSet replaces a failed one at once, and leaves it there to be counted.
func (c *cluster) replicate(namespace string, replicas int32, annotations map[string]string) {
	c.t.Helper()
	_, err := c.kube.CoreV1().Namespaces().Create(c.t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, metav1.CreateOptions{})
	c.must(err)
	labels := map[string]string{"app": "trainer"}
	_, err = c.kube.AppsV1().ReplicaSets(namespace).Create(c.t.Context(), &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Name: "trainer"},
		Spec: appsv1.ReplicaSetSpec{Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels, Annotations: annotations},
			Spec: corev1.PodSpec{SchedulerName: events.SchedulerName, Containers: []corev1.Container{{
				Name: "main", Image: "example.test/idle", Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{"nvidia.com/gpu": resource.MustParse("8")}},
			}}},
		}},
	}, metav1.CreateOptions{})
	c.must(err)
}

func (c *cluster) annotateNode(node, key, jsonValue string) {
	c.t.Helper()
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %s}}}`, key, jsonValue)
	_, err := c.kube.CoreV1().Nodes().Patch(c.t.Context(), node, types.MergePatchType, patch, metav1.PatchOptions{})
	c.must(err)
}

func (c *cluster) podsIn(namespace string, phase corev1.PodPhase) []corev1.Pod {
	c.t.Helper()
	list, err := c.kube.CoreV1().Pods(namespace).List(c.t.Context(), metav1.ListOptions{FieldSelector: "status.phase=" + string(phase)})
	c.must(err)
	return list.Items
}

func (c *cluster) somePodSays(namespace, words string) bool {
	c.t.Helper()
	return slices.ContainsFunc(c.podsIn(namespace, corev1.PodPending), func(pod corev1.Pod) bool {
		return slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool { return strings.Contains(condition.Message, words) })
	})
}

func (c *cluster) awaitNodeEvent(node, words string) {
	c.t.Helper()
	c.await("the node's Event says: "+words, func() bool {
		list, err := c.kube.CoreV1().Events(metav1.NamespaceDefault).List(c.t.Context(), metav1.ListOptions{FieldSelector: "reason=NodeAvoided,involvedObject.name=" + node})
		return err == nil && len(list.Items) == 1 && strings.Contains(list.Items[0].Message, words)
	})
}
