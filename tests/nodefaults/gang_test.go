package nodefaults_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"text/template"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/tests/sandbox"
	"github.com/muster-scheduler/muster/tests/sandbox/kubelet"
	"github.com/muster-scheduler/muster/tests/sandbox/sandboxtest"
)

var manifests = template.Must(template.ParseGlob("testdata/*"))

// part is what a node is to its pool.
type part string

const (
	faulty part = "faulty" // the gang starts here
	peer   part = "peer"   // and here
	spare  part = "spare"
	far    part = "far" // in another rack, and preferred to the spare
)

// setting is what a story needs of its gang. It goes into the manifests.
type setting struct {
	Nodes []part
	// OneRack keeps the pods together, and Claims gives each a DRA device.
	OneRack, Claims bool
	// Toleration is the pods' tolerationSeconds for an unreachable node, if not the usual 300.
	Toleration string
}

// gang is a workload with a namespace and a pool of nodes to itself.
type gang struct {
	*cluster
	kind
	setting
	t *testing.T
	// Pool names the namespace, the zone and the rack.
	Pool   string
	object *unstructured.Unstructured
	// endTurn lets the next gang start.
	endTurn func()
}

func (c *cluster) newGang(t *testing.T, pool string, k kind, s setting) *gang {
	t.Helper()
	g := &gang{cluster: c, kind: k, setting: s, t: t, Pool: pool}
	must(t, c.kube.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: pool}}))
	for _, p := range s.Nodes {
		g.addNode(p)
	}
	if s.Claims {
		g.create("devices.yaml")
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(sandboxtest.Muster(t, c.Sandbox, "replay", "-n", pool, "--job", "train"))
		}
	})
	return g
}

// role is a gang as the template of one of its pods sees it.
type role struct {
	*gang
	IsStruck bool
}

func (g *gang) Head() role   { return role{g, g.headIsStruck} }
func (g *gang) Worker() role { return role{g, !g.headIsStruck} }

func (g *gang) create(manifest string) (first *unstructured.Unstructured) {
	g.t.Helper()
	var text bytes.Buffer
	must(g.t, manifests.ExecuteTemplate(&text, manifest, g))
	objects, err := sandbox.DecodeManifest(&text)
	must(g.t, err)
	for _, object := range objects {
		must(g.t, client.NewNamespacedClient(g.kube, g.Pool).Create(g.t.Context(), object))
	}
	return objects[0]
}

func (g *gang) submit() {
	g.t.Helper()
	g.object = g.create(g.manifest)
}

// start returns the pods once they run on the faulty node and its peer.
func (g *gang) start() members {
	g.t.Helper()
	defer g.endTurn()
	g.submit()
	return g.awaitWhole(faulty, peer)
}

func (g *gang) node(p part) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: g.Pool + "-" + string(p)}}
}

// addNode gives each pool a zone, because Kubernetes evicts from one node of a zone at a time.
func (g *gang) addNode(p part) {
	g.t.Helper()
	node := kubelet.GPUNode(g.node(p).Name)
	maps.Copy(node.Labels, map[string]string{corev1.LabelTopologyZone: g.Pool, "rack": g.Pool, "part": string(p)})
	node.Annotations = map[string]string{kubelet.ReadyAfterAnnotation: "0s"}
	if p == far {
		node.Labels["rack"] = node.Name
	}
	must(g.t, g.kube.Create(g.t.Context(), node))
}

// awaitNodes waits until Muster knows that Kubernetes has found them all Ready, and the namespace can have pods.
func (g *gang) awaitNodes() {
	g.t.Helper()
	for _, p := range g.Nodes {
		awaitLogged(g, "the node "+string(p)+" has no taint", func(n *events.Node) bool { return n.Name == g.node(p).Name && len(n.Taints) == 0 })
	}
	g.await("the namespace has its account", func() error {
		return g.kube.Get(g.t.Context(), types.NamespacedName{Namespace: g.Pool, Name: "default"}, &corev1.ServiceAccount{})
	})
}

func (g *gang) awaitReadiness(p part, want corev1.ConditionStatus) {
	g.t.Helper()
	g.await(fmt.Sprintf("Ready is %s on the node %s", want, p), func() error {
		node := g.node(p)
		must(g.t, g.get(node))
		return equal(readiness(node), want)
	})
}

func (g *gang) get(object client.Object) error {
	return g.kube.Get(g.t.Context(), client.ObjectKeyFromObject(object), object)
}

func (g *gang) patch(object client.Object, patch string) {
	g.t.Helper()
	must(g.t, g.kube.Patch(g.t.Context(), object.DeepCopyObject().(client.Object), client.RawPatch(types.MergePatchType, []byte(patch))))
}

func (g *gang) annotate(object client.Object, key, value string) {
	g.t.Helper()
	g.patch(object, fmt.Sprintf(`{"metadata": {"annotations": {%q: %q}}}`, key, value))
}

// members are a gang's pods by their nodes.
type members map[part]*corev1.Pod

func (g *gang) pods() []corev1.Pod {
	g.t.Helper()
	var list corev1.PodList
	must(g.t, g.kube.List(g.t.Context(), &list, client.InNamespace(g.Pool), client.MatchingLabels{"app": "train"}))
	return list.Items
}

// awaitWhole waits until each of the nodes has a Ready pod, and the gang has no other.
func (g *gang) awaitWhole(on ...part) (whole members) {
	g.t.Helper()
	g.await(fmt.Sprint("the gang runs on ", on), func() error {
		whole = members{}
		pods, state := g.pods(), g.state()
		for _, pod := range pods {
			if p := part(strings.TrimPrefix(pod.Spec.NodeName, g.Pool+"-")); slices.Contains(on, p) && isReady(&pod) {
				whole[p] = &pod
			}
		}
		if g.atFault != "" && state == g.atFault {
			g.t.Fatalf("the job is %s, with %s", state, describe(pods...))
		}
		if len(whole) != len(on) || len(pods) != len(on) {
			return errors.New("it has " + describe(pods...))
		}
		return nil
	})
	return whole
}

// awaitRepair is for a gang that has lost its pod on the faulty node. The other runs on, unless a policy restarts it.
func (g *gang) awaitRepair(before members) {
	g.t.Helper()
	after := g.awaitWhole(peer, spare)
	if restarted := after[peer].UID != before[peer].UID; restarted != g.restartsWhole() {
		g.t.Errorf("the healthy pod was replaced: %t, want %t", restarted, g.restartsWhole())
	}
}

// expectUntouched takes pods that were running.
func (g *gang) expectUntouched(before members) {
	g.t.Helper()
	for _, pod := range before {
		if now := pod.DeepCopy(); g.get(now) != nil || now.UID != pod.UID || now.DeletionTimestamp != nil {
			g.t.Fatalf("%s is gone or going; the gang has %s", pod.Name, describe(g.pods()...))
		}
	}
}

// state is a Volcano Job's phase, or the last condition of a Kubeflow job.
func (g *gang) state() string {
	g.t.Helper()
	live := g.object.DeepCopy()
	must(g.t, client.IgnoreNotFound(g.get(live)))
	state, isVolcano, _ := unstructured.NestedString(live.Object, "status", "state", "phase")
	if conditions, _, _ := unstructured.NestedSlice(live.Object, "status", "conditions"); !isVolcano && len(conditions) > 0 {
		state, _ = conditions[len(conditions)-1].(map[string]any)["type"].(string)
	}
	return state
}

// finishForFree has a job that is whole succeed, and returns its last Run. It must never have spent a retry.
func (g *gang) finishForFree() *events.Run {
	g.t.Helper()
	if !g.isRunByMuster() {
		return nil
	}
	for _, p := range []part{faulty, peer, spare} {
		patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata": {"annotations": {%q: "0s"}}}`, kubelet.SucceedAfterAnnotation))
		must(g.t, client.IgnoreNotFound(g.kube.Patch(g.t.Context(), g.node(p), patch)))
	}
	g.await("the job has succeeded", func() error { return equal(strings.Replace(g.state(), "Completed", "Succeeded", 1), "Succeeded") })
	last, _ := awaitLogged(g, "the job's end", func(run *events.Run) bool { return g.owns(run) && run.Finished() })
	if run, at := firstLogged(g.cluster, func(run *events.Run) bool { return g.owns(run) && run.Retries > 0 }); !at.IsZero() {
		g.t.Errorf("the job spent a retry on %+v", run.Trigger)
	}
	return last
}

func (g *gang) owns(run *events.Run) bool {
	return run.Job.UID == g.object.GetUID() && len(run.History) > 0
}

// awaitFaultEvent waits until a job has been told which node harmed it.
func (g *gang) awaitFaultEvent() {
	g.t.Helper()
	if !g.isRunByMuster() {
		return
	}
	g.await("the job has the Event NodeFault", func() error {
		var list corev1.EventList
		must(g.t, g.kube.List(g.t.Context(), &list, client.InNamespace(g.Pool)))
		var said string
		for _, event := range list.Items {
			if event.Reason == "NodeFault" && event.InvolvedObject.UID == g.object.GetUID() {
				said += event.Message
			}
		}
		return contains(said, "Node "+g.node(faulty).Name, "spends no retry")
	})
}

// awaitGroupSays waits for words in the conditions of the gang's PodGroup.
func (g *gang) awaitGroupSays(words ...string) {
	g.t.Helper()
	g.await("the PodGroup gives its reason", func() error {
		groups := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "PodGroupList"}}
		must(g.t, g.kube.List(g.t.Context(), groups, client.InNamespace(g.Pool)))
		var said string
		for _, group := range groups.Items {
			if metav1.IsControlledBy(&group, g.object) {
				said += fmt.Sprint(group.Object["status"])
			}
		}
		return contains(said, words...)
	})
}

// awaitWaiting waits until a pod says why it has no node.
func (g *gang) awaitWaiting(pod client.Object, words ...string) {
	g.t.Helper()
	g.await(pod.GetName()+" waits", func() error {
		var live corev1.Pod
		if err := g.kube.Get(g.t.Context(), client.ObjectKeyFromObject(pod), &live); err != nil {
			return err
		}
		if live.Spec.NodeName != "" {
			g.t.Fatalf("%s has got %s; the gang has %s", live.Name, live.Spec.NodeName, describe(g.pods()...))
		}
		return contains(fmt.Sprint(live.Status.Conditions), words...)
	})
}

// await waits until the check passes, and otherwise fails with its last complaint.
func (g *gang) await(what string, check func() error) {
	g.t.Helper()
	var complaint error
	err := wait.PollUntilContextTimeout(g.t.Context(), time.Second, patience, true, func(context.Context) (bool, error) {
		complaint = check()
		return complaint == nil, nil
	})
	if err != nil {
		g.t.Fatalf("waiting until %s: %v", what, errors.Join(complaint, err))
	}
}

func awaitLogged[E events.Event](g *gang, what string, matches func(E) bool) (event E, at time.Time) {
	g.t.Helper()
	g.await("the log has: "+what, func() error {
		if event, at = firstLogged(g.cluster, matches); at.IsZero() {
			return errors.New("it has not")
		}
		return nil
	})
	return event, at
}

// outlast gives Muster the time to do what it must not, if that would be due then. A slow machine only weakens the check that follows.
func outlast(due time.Time) { time.Sleep(time.Until(due.Add(5 * time.Second))) }

func isReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func describe(pods ...corev1.Pod) string {
	var all []string
	for _, pod := range pods {
		all = append(all, fmt.Sprintf("%s on %q (%s, Ready: %t, deleted: %t)", pod.Name, pod.Spec.NodeName, pod.Status.Phase, isReady(&pod), pod.DeletionTimestamp != nil))
	}
	return fmt.Sprint(all)
}

func equal[T comparable](got, want T) error {
	if got != want {
		return fmt.Errorf("got %v, want %v", got, want)
	}
	return nil
}

func contains(text string, words ...string) error {
	if at := slices.IndexFunc(words, func(word string) bool { return !strings.Contains(text, word) }); at >= 0 {
		return fmt.Errorf("%q is not in: %s", words[at], text)
	}
	return nil
}
