package sandbox_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/muster-scheduler/muster/tests/sandbox"
	"github.com/muster-scheduler/muster/tests/sandbox/kubelet"
	"github.com/muster-scheduler/muster/tests/sandbox/sandboxtest"
)

func TestKubelet(t *testing.T) {
	s := sandboxtest.Start(t, sandbox.Options{Bare: true, Nodes: 1})
	pods := podClient{kubernetes.NewForConfigOrDie(s.Config).CoreV1().Pods(metav1.NamespaceDefault)}
	pods.create(t, "foreign", "another-node", nil)

	// Each stage lasts until the test has seen it, so a busy machine cannot make it miss one.
	t.Run("a pod runs, turns Ready and succeeds as its annotations change", func(t *testing.T) {
		pods.create(t, "led", "sim-gpu-0", map[string]string{kubelet.ReadyAfterAnnotation: "never"})
		pods.await(t, "led", "run", func(p *corev1.Pod) bool { return p.Status.Phase == corev1.PodRunning && !isReady(p) })
		pods.annotate(t, "led", kubelet.ReadyAfterAnnotation, "0s")
		pods.await(t, "led", "be Ready", isReady)
		pods.annotate(t, "led", kubelet.SucceedAfterAnnotation, "0s")
		pods.await(t, "led", "succeed", hasSucceeded)
	})
	t.Run("pods turn Ready and succeed as time passes", func(t *testing.T) {
		pods.create(t, "plain", "sim-gpu-0", nil)
		pods.create(t, "short", "sim-gpu-0", map[string]string{kubelet.SucceedAfterAnnotation: "2s"})
		pods.await(t, "plain", "be Ready", isReady)
		pods.await(t, "short", "succeed", hasSucceeded)
	})
	t.Run("a malformed annotation is explained", func(t *testing.T) {
		pods.create(t, "odd", "sim-gpu-0", map[string]string{kubelet.ReadyAfterAnnotation: "soon"})
		pods.await(t, "odd", "say why it waits", func(p *corev1.Pod) bool {
			return p.Status.Phase == corev1.PodPending && strings.Contains(p.Status.Message, `"soon"`)
		})
	})
	t.Run("a deleted pod goes, but only from a simulated node", func(t *testing.T) {
		pods.create(t, "long", "sim-gpu-0", nil)
		must(t, pods.Delete(t.Context(), "foreign", metav1.DeleteOptions{}))
		must(t, pods.Delete(t.Context(), "long", metav1.DeleteOptions{}))
		pods.awaitGone(t, "long")
		pods.await(t, "foreign", "be untouched", func(p *corev1.Pod) bool { return p.Status.Phase == corev1.PodPending })
	})
}

type podClient struct{ typedcorev1.PodInterface }

func newPod(name, node string, annotations map[string]string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: annotations},
		Spec:       corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "main", Image: "idle"}}},
	}
}

func (c podClient) create(t *testing.T, name, node string, annotations map[string]string) {
	t.Helper()
	c.add(t, newPod(name, node, annotations))
}

func (c podClient) add(t *testing.T, pod *corev1.Pod) {
	t.Helper()
	_, err := c.Create(t.Context(), pod, metav1.CreateOptions{})
	must(t, err)
}

func (c podClient) awaitGone(t *testing.T, name string) {
	t.Helper()
	eventually(t, name+" to go", func(ctx context.Context) bool {
		_, err := c.Get(ctx, name, metav1.GetOptions{})
		return apierrors.IsNotFound(err)
	})
}

func (c podClient) annotate(t *testing.T, name, key, value string) {
	t.Helper()
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %q}}}`, key, value)
	_, err := c.Patch(t.Context(), name, types.MergePatchType, patch, metav1.PatchOptions{})
	must(t, err)
}

func (c podClient) await(t *testing.T, name, what string, checks ...func(*corev1.Pod) bool) {
	t.Helper()
	eventually(t, name+" to "+what, func(ctx context.Context) bool {
		pod, err := c.Get(ctx, name, metav1.GetOptions{})
		return err == nil && !slices.ContainsFunc(checks, func(holds func(*corev1.Pod) bool) bool { return !holds(pod) })
	})
}

func hasSucceeded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded && !isReady(pod)
}

func isReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
