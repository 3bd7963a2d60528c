package nodefaults_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/tests/sandbox"
	"github.com/muster-scheduler/muster/tests/sandbox/kubelet"
)

// overdue is how long after its grace period Muster finishes the deletion of a pod on a dead node.
const overdue = 30 * time.Second

var (
	noSpare   = []part{faulty, peer}
	withSpare = []part{faulty, peer, spare}
)

func TestWithoutEviction(t *testing.T) {
	t.Parallel()
	startCluster(t, sandbox.Options{TopologyLabels: []string{"rack"}}).play(t,
		story{name: "refusal", play: refusalIsFree, setting: setting{Nodes: withSpare}},
		story{name: "shutdown", play: shutdownIsFree, setting: setting{Nodes: noSpare}},
		story{name: "own-limit", play: ownLimitIsTheJobsFault, setting: setting{Nodes: noSpare}, onlyJobs: true},
		story{name: "death", play: deadNodesPodIsReplaced, setting: setting{Nodes: []part{faulty, peer, spare, far}, OneRack: true, Toleration: "null"}, silence: alone},
		story{name: "peer-crash", play: crashOfAPeerIsFree, setting: setting{Nodes: withSpare, Toleration: "1"}, onlyJobs: true, silence: alone},
		story{name: "deletion", play: deletionOfTheNodeIsFree, setting: setting{Nodes: noSpare}},
		story{name: "tools", play: toolsShowTheFault, setting: setting{Nodes: noSpare}},
	)
}

func refuse(g *gang) {
	g.annotate(g.node(faulty), kubelet.RefuseAnnotation, "UnexpectedAdmissionError")
}

func kill(g *gang) { g.annotate(g.node(faulty), kubelet.StateAnnotation, kubelet.Dead) }

func deleteNode(g *gang) { must(g.t, g.kube.Delete(g.t.Context(), g.node(faulty))) }

func shutDown(g *gang) {
	g.annotate(g.node(faulty), kubelet.StateAnnotation, kubelet.ShuttingDown)
	g.awaitReadiness(faulty, corev1.ConditionFalse)
}

// cordon returns when Muster learned of it.
func cordon(g *gang) time.Time {
	g.patch(g.node(faulty), `{"spec": {"unschedulable": true}}`)
	_, at := awaitLogged(g, "the cordon", func(n *events.Node) bool { return n.Name == g.node(faulty).Name && n.Cordoned })
	return at
}

func refusalIsFree(g *gang) {
	refuse(g)
	g.submit()
	g.awaitAvoided(events.RefusesPods)
	g.awaitWhole(peer, spare)
	g.endTurn()
	g.awaitFaultEvent()
	if run := g.finishForFree(); run != nil && run.Order(batch.Restarting) >= 0 {
		g.t.Errorf("a policy acted; the job's phases were %v", run.History)
	}
}

func shutdownIsFree(g *gang) {
	g.expectRepairFirst(shutDown)
	g.awaitAvoided(events.ShutDown)
	g.awaitFaultEvent()
	g.finishForFree()
}

func deletionOfTheNodeIsFree(g *gang) {
	g.expectRepairFirst(deleteNode)
	g.finishForFree()
}

func ownLimitIsTheJobsFault(g *gang) {
	g.annotate(g.start()[faulty], kubelet.EvictAnnotation, kubelet.ForOwnLimit)
	g.await("the job has paid", func() error { return equal(g.state(), g.atFault) })
	g.expectNoSuspicion()
}

// deadNodesPodIsReplaced has pods that tolerate the silence until the test has seen what Muster does before Kubernetes acts.
func deadNodesPodIsReplaced(g *gang) {
	before := g.start()
	lost, node := before[faulty], g.node(faulty)
	kill(g)
	awaitLogged(g, "room is held in the gang's rack", func(p *events.Placement) bool {
		return slices.ContainsFunc(p.Holds, func(h events.Hold) bool {
			return h.Replaces == lost.UID && slices.Equal(h.Nodes, []string{g.node(spare).Name})
		})
	})
	newcomer := g.create("newcomer.yaml")
	g.awaitWaiting(newcomer, "room held for "+g.Pool+"/")
	g.awaitOutput([]string{"explain", "pod/" + lost.Name}, "At risk", fmt.Sprintf("%s is on %s, which is unreachable", lost.Name, node.Name))
	g.expectUntouched(before)

	at := slices.IndexFunc(lost.Spec.Tolerations, func(t corev1.Toleration) bool { return t.Key == corev1.TaintNodeUnreachable })
	runOut := fmt.Appendf(nil, `[{"op": "add", "path": "/spec/tolerations/%d/tolerationSeconds", "value": 0}]`, at)
	must(g.t, g.kube.Patch(g.t.Context(), lost.DeepCopy(), client.RawPatch(types.JSONPatchType, runOut)))
	if !g.isRunByMuster() {
		g.expectStranded(lost)
		g.vouchFor(node)
	}
	g.awaitRepair(before)
	g.awaitWaiting(newcomer)
	g.awaitFaultEvent()
	g.finishForFree()
}

// crashOfAPeerIsFree has a failure come long before Kubernetes misses the node that is to blame.
func crashOfAPeerIsFree(g *gang) {
	before := g.start()
	kill(g)
	outlast(time.Now()) // a renewal of its Lease may be under way
	g.annotate(before[peer], kubelet.EvictAnnotation, kubelet.ForOwnLimit)
	g.awaitWhole(peer, spare)
	g.finishForFree()
}

// expectRepairFirst has a newcomer wait from before the fault. It adds a node on the heels of that, so that its fact may overtake the loss of the pod.
func (g *gang) expectRepairFirst(fault func(*gang)) {
	g.t.Helper()
	before := g.start()
	newcomer := g.create("newcomer.yaml")
	g.awaitWaiting(newcomer, "insufficient free nvidia.com/gpu")
	fault(g)
	g.addNode(spare)
	g.awaitRepair(before)
	g.awaitWaiting(newcomer)
}

// expectStranded is for a deleted pod that Muster must leave to people.
func (g *gang) expectStranded(pod *corev1.Pod) {
	g.t.Helper()
	g.awaitRemedy(pod)
	leaving, _ := awaitLogged(g, "the pod is being deleted", func(p *events.Pod) bool { return p.UID == pod.UID && p.Deleting })
	outlast(leaving.GoneBy.Add(overdue))
	if now := pod.DeepCopy(); g.get(now) != nil || now.UID != pod.UID {
		g.t.Fatalf("the deletion of %s was finished", pod.Name)
	}
}

func (g *gang) awaitRemedy(pod *corev1.Pod) {
	g.t.Helper()
	g.awaitGroupSays("Pod "+pod.Name+" cannot finish terminating", "node "+pod.Spec.NodeName+" is unreachable", corev1.TaintNodeOutOfService)
}

// vouchFor takes the remedy that a stranded pod's reason names.
func (g *gang) vouchFor(node *corev1.Node) {
	g.t.Helper()
	taint := fmt.Appendf(nil, `[{"op": "add", "path": "/spec/taints/-", "value": {"key": %q, "effect": "NoExecute"}}]`, corev1.TaintNodeOutOfService)
	must(g.t, g.kube.Patch(g.t.Context(), node, client.RawPatch(types.JSONPatchType, taint)))
}

func (g *gang) awaitAvoided(fault events.NodeFault) {
	g.t.Helper()
	awaitLogged(g, "the node is avoided for "+string(fault), func(s *events.Suspicion) bool {
		return s.Node.Name == g.node(faulty).Name && s.Avoided() != nil && s.Cause().Fault == fault
	})
}

func (g *gang) expectNoSuspicion() {
	g.t.Helper()
	if s, at := firstLogged(g.cluster, func(s *events.Suspicion) bool { return s.Node.Name == g.node(faulty).Name }); !at.IsZero() {
		g.t.Errorf("the node was blamed: %s", events.JSON(s))
	}
}
