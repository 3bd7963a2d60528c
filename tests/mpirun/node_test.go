package mpirun_test

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/muster-scheduler/muster/tests/sandbox/child"
)

// node is the least of a kubelet and a network that can run the first container of each pod.
// The network is a bridge in a namespace of its own, and leads nowhere else.
type node struct {
	t          *testing.T
	kube       client.Client
	dir        string
	bridge     *child.Process
	containers map[string]*container // by pod
}

type container struct {
	*child.Process
	address string
}

func newNode(t *testing.T, kube client.Client) *node {
	t.Helper()
	n := &node{t: t, kube: kube, dir: t.TempDir(), containers: map[string]*container{}}
	bridge := exec.CommandContext(t.Context(), "unshare", "--net", "sh", "-ec", "ip link add switch up type bridge; echo up; exec sleep infinity")
	said, err := bridge.StdoutPipe()
	must(t, err)
	n.bridge, err = child.Start(bridge)
	must(t, err)
	t.Cleanup(func() { n.bridge.Stop(0) })
	_, err = bufio.NewReader(said).ReadString('\n')
	must(t, err)

	object := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node"}, Status: corev1.NodeStatus{
		Allocatable: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("110")},
		Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
	}}
	must(t, kube.Create(t.Context(), object))
	object.Spec.Taints = nil // no node controller runs to lift not-ready
	must(t, kube.Update(t.Context(), object))
	return n
}

// sync starts the pods that were bound, and reports on those that run.
func (n *node) sync() {
	var pods corev1.PodList
	must(n.t, n.kube.List(n.t.Context(), &pods))
	bound := slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Spec.NodeName == "" })
	for _, pod := range bound {
		if n.containers[pod.Name] == nil {
			n.containers[pod.Name] = &container{address: fmt.Sprint("192.0.2.", len(n.containers)+1)}
		}
	}
	for _, pod := range bound {
		n.writeHosts(&pod, bound)
		c := n.containers[pod.Name]
		if c.Process == nil {
			c.Process = n.run(&pod, c.address)
		}
		n.report(&pod, c)
	}
}

func (n *node) run(pod *corev1.Pod, address string) *child.Process {
	spec, dir := pod.Spec.Containers[0], filepath.Join(n.dir, pod.Name)
	n.writeVolumes(pod, filepath.Join(dir, "files"))
	cmd := exec.CommandContext(n.t.Context(), "unshare", slices.Concat(
		[]string{"--net", "--mount", "--uts", "--ipc", "--pid", "--kill-child", "testdata/container.sh"}, n.variables(spec), spec.Command, spec.Args)...)
	cmd.Env = append(os.Environ(), "POD="+dir, "HOSTS="+n.hostsFile(pod), fmt.Sprint("SWITCH=", n.bridge.PID), "NAME="+cmp.Or(pod.Spec.Hostname, pod.Name), "ADDRESS="+address)
	process, err := child.StartLogged(cmd, n.logFile(pod.Name))
	must(n.t, err)
	n.t.Cleanup(func() { process.Stop(0) })
	return process
}

// report calls a pod Ready once its sshd listens, as a readiness probe would.
func (n *node) report(pod *corev1.Pod, c *container) {
	if pod.DeletionTimestamp != nil {
		c.Stop(0)
		must(n.t, client.IgnoreNotFound(n.kube.Delete(n.t.Context(), pod, client.GracePeriodSeconds(0))))
		return
	}
	select {
	case <-c.Exited():
		if err := c.Err(); err != nil {
			n.t.Fatalf("pod %s failed: %v\n%s", pod.Name, err, n.output())
		}
		n.setStatus(pod, corev1.PodSucceeded, corev1.ConditionFalse)
	default:
		if log, _ := os.ReadFile(n.logFile(pod.Name)); strings.Contains(string(log), "Server listening") {
			n.setStatus(pod, corev1.PodRunning, corev1.ConditionTrue)
		}
	}
}

func (n *node) setStatus(pod *corev1.Pod, phase corev1.PodPhase, ready corev1.ConditionStatus) {
	if pod.Status.Phase != phase {
		patch := fmt.Appendf(nil, `{"status": {"phase": %q, "conditions": [{"type": "Ready", "status": %q}]}}`, phase, ready)
		must(n.t, client.IgnoreNotFound(n.kube.Status().Patch(n.t.Context(), pod.DeepCopy(), client.RawPatch(types.StrategicMergePatchType, patch))))
	}
}

func (n *node) logFile(pod string) string { return filepath.Join(n.dir, pod+".log") }

// output is what every pod has printed.
func (n *node) output() string {
	var all strings.Builder
	for pod := range n.containers {
		log, _ := os.ReadFile(n.logFile(pod))
		fmt.Fprintf(&all, "--- %s\n%s", pod, log)
	}
	return all.String()
}
