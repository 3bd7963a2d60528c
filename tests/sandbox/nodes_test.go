package sandbox_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/muster-scheduler/muster/tests/sandbox"
	"github.com/muster-scheduler/muster/tests/sandbox/kubelet"
	"github.com/muster-scheduler/muster/tests/sandbox/sandboxtest"
)

// The subtests have a node each. Most nodes stay healthy, or Kubernetes would suspect the network and evict nothing.
func TestNodesFail(t *testing.T) {
	t.Parallel()
	s := sandboxtest.Start(t, sandbox.Options{
		Bare: true, Nodes: 8, KubeScheduler: true, NodeLifecycle: true, NodeGrace: 10 * time.Second, NodeToleration: time.Second,
	})
	core := kubernetes.NewForConfigOrDie(s.Config).CoreV1()
	pods, nodes := podClient{core.Pods(metav1.NamespaceDefault)}, nodeClient{core.Nodes()}

	t.Run("a node refuses the pods that ask for what is wrong with it", func(t *testing.T) {
		const node = "sim-gpu-0"
		nodes.annotate(t, node, kubelet.RefuseAnnotation, "UnexpectedAdmissionError")
		pods.add(t, asking(newPod("needs-gpu", node, nil), "nvidia.com/gpu", "1"))
		pods.add(t, asking(newPod("needs-cpu", node, nil), "cpu", "1"))
		pods.await(t, "needs-gpu", "be refused", failedAs("UnexpectedAdmissionError", "Pod was rejected: Allocate failed due to no healthy devices"))
		pods.await(t, "needs-cpu", "run", isReady)
		nodes.annotate(t, node, kubelet.RefuseAnnotation, "OutOfcpu")
		pods.add(t, asking(newPod("needs-more", node, nil), "cpu", "1"))
		pods.await(t, "needs-more", "be refused", failedAs("OutOfcpu", "resource: cpu, requested: 1000"))
		pods.await(t, "needs-cpu", "run on", isReady)
		eventually(t, "an Event", func(ctx context.Context) bool {
			events, err := core.Events("").List(ctx, metav1.ListOptions{FieldSelector: "reason=OutOfcpu"})
			return err == nil && len(events.Items) > 0
		})
	})
	t.Run("a healthy node refuses a bad pod, and one that does not fit", func(t *testing.T) {
		const node = "sim-gpu-1"
		pods.create(t, "bad", node, map[string]string{kubelet.RefuseAnnotation: "TopologyAffinityError"})
		pods.await(t, "bad", "be refused", failedAs("TopologyAffinityError", "Topology locality"))
		pods.add(t, asking(asking(newPod("winner", node, nil), "nvidia.com/gpu", "6"), "cpu", "60"))
		pods.await(t, "winner", "run", isReady)
		pods.add(t, asking(newPod("loses-gpus", node, nil), "nvidia.com/gpu", "3"))
		pods.add(t, asking(newPod("loses-cpus", node, nil), "cpu", "5"))
		pods.await(t, "loses-gpus", "be refused", failedAs("UnexpectedAdmissionError", "Requested: 3, Available: 2"))
		pods.await(t, "loses-cpus", "be refused", failedAs("OutOfcpu", "requested: 5000, used: 60000, capacity: 64000"))
	})
	t.Run("only an eviction for the node's sake is a disruption", func(t *testing.T) {
		pods.create(t, "pressed", "sim-gpu-2", map[string]string{kubelet.EvictAnnotation: kubelet.ForPressure})
		pods.create(t, "greedy", "sim-gpu-2", map[string]string{kubelet.EvictAnnotation: kubelet.ForOwnLimit})
		pods.await(t, "pressed", "be evicted", failedAs("Evicted", "low on resource"), disruptedBy(corev1.PodReasonTerminationByKubelet))
		pods.await(t, "greedy", "be evicted", failedAs("Evicted", "exceeds the total limit"), disruptedBy(""))
	})
	t.Run("a deleted pod takes its time, and fails before it goes", func(t *testing.T) {
		for name, stopAfter := range map[string]string{"stuck": "never", "deaf": "1h", "tidy": "1s"} {
			pod := newPod(name, "sim-gpu-3", map[string]string{kubelet.StopAfterAnnotation: stopAfter})
			pod.Finalizers = []string{"example.test/keep"}
			pods.add(t, pod)
			must(t, pods.Delete(t.Context(), name, *metav1.NewDeleteOptions(2)))
		}
		pods.await(t, "tidy", "end on SIGTERM", exitedWith(143))
		pods.await(t, "deaf", "be killed", exitedWith(137))
		pods.await(t, "stuck", "outlast its grace period", isReady)
		pods.annotate(t, "stuck", kubelet.StopAfterAnnotation, "0s")
		pods.await(t, "stuck", "be let go", exitedWith(143), func(p *corev1.Pod) bool { return *p.DeletionGracePeriodSeconds == 0 })
	})
	t.Run("a node shuts down", func(t *testing.T) {
		const node = "sim-gpu-4"
		pods.add(t, tolerant(newPod("spot", node, nil)))
		pods.await(t, "spot", "run", isReady)
		nodes.annotate(t, node, kubelet.StateAnnotation, kubelet.ShuttingDown)
		pods.add(t, tolerant(newPod("late", node, nil)))
		pods.await(t, "spot", "be ended", failedAs("Terminated", "imminent node shutdown"), disruptedBy(corev1.PodReasonTerminationByKubelet))
		pods.await(t, "late", "be refused", failedAs("NodeShutdown", "shutting down"))
		nodes.awaitTaints(t, node, corev1.TaintNodeNotReady)
		nodes.annotate(t, node, kubelet.StateAnnotation, kubelet.Up)
		nodes.awaitTaints(t, node)
	})
	t.Run("a dead node's pod is evicted, and stays until someone vouches for its end", func(t *testing.T) {
		lost := map[string]string{"returns": "sim-gpu-5", "retired": "sim-gpu-6"}
		for name, node := range lost {
			pods.create(t, name, node, nil)
			pods.await(t, name, "run", isReady)
			nodes.annotate(t, node, kubelet.StateAnnotation, kubelet.Dead)
		}
		for name, node := range lost {
			nodes.awaitTaints(t, node, corev1.TaintNodeUnreachable)
			pods.await(t, name, "be evicted", disruptedBy("DeletionByTaintManager"), func(p *corev1.Pod) bool {
				return p.DeletionTimestamp != nil && p.Status.Phase == corev1.PodRunning && !isReady(p)
			})
		}
		nodes.patch(t, lost["retired"], `{"spec": {"taints": [{"key": "node.kubernetes.io/out-of-service", "effect": "NoExecute"}]}}`)
		pods.awaitGone(t, "retired")
		pods.await(t, "returns", "stay", func(p *corev1.Pod) bool { return p.Status.Phase == corev1.PodRunning })
		nodes.annotate(t, lost["returns"], kubelet.StateAnnotation, kubelet.Up)
		pods.awaitGone(t, "returns")
		nodes.awaitTaints(t, lost["returns"])
	})
	t.Run("kube-scheduler places its own pods", func(t *testing.T) {
		pod := newPod("neighbour", "", nil)
		pod.Spec.NodeSelector = map[string]string{corev1.LabelHostname: "sim-gpu-7"}
		pods.add(t, pod)
		pods.await(t, "neighbour", "run", isReady)
	})
}

type nodeClient struct{ typedcorev1.NodeInterface }

func (c nodeClient) annotate(t *testing.T, name, key, value string) {
	t.Helper()
	c.patch(t, name, fmt.Sprintf(`{"metadata": {"annotations": {%q: %q}}}`, key, value))
}

func (c nodeClient) patch(t *testing.T, name, patch string) {
	t.Helper()
	_, err := c.Patch(t.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	must(t, err)
}

func (c nodeClient) awaitTaints(t *testing.T, name string, want ...string) {
	t.Helper()
	eventually(t, fmt.Sprint(name, " to have the taints ", want), func(ctx context.Context) bool {
		node, err := c.Get(ctx, name, metav1.GetOptions{})
		var keys []string
		for _, taint := range node.Spec.Taints {
			keys = append(keys, taint.Key)
		}
		return err == nil && slices.Equal(slices.Compact(keys), want)
	})
}

func asking(pod *corev1.Pod, name corev1.ResourceName, amount string) *corev1.Pod {
	pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{
		Name: fmt.Sprint("side-", len(pod.Spec.Containers)), Image: "idle",
		Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{name: resource.MustParse(amount)}},
	})
	return pod
}

// tolerant keeps a pod from being evicted before the test has seen it.
func tolerant(pod *corev1.Pod) *corev1.Pod {
	pod.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	return pod
}

func failedAs(reason, message string) func(*corev1.Pod) bool {
	return func(p *corev1.Pod) bool {
		return p.Status.Phase == corev1.PodFailed && p.Status.Reason == reason && strings.Contains(p.Status.Message, message)
	}
}

func exitedWith(code int32) func(*corev1.Pod) bool {
	return func(p *corev1.Pod) bool {
		return p.Status.Phase == corev1.PodFailed && p.Status.ContainerStatuses[0].State.Terminated.ExitCode == code
	}
}

// disruptedBy takes no reason for a pod that must not be a target of disruption.
func disruptedBy(reason string) func(*corev1.Pod) bool {
	return func(p *corev1.Pod) bool {
		for _, c := range p.Status.Conditions {
			if c.Type == corev1.DisruptionTarget && c.Status == corev1.ConditionTrue {
				return c.Reason == reason
			}
		}
		return reason == ""
	}
}
