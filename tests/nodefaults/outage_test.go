package nodefaults_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/tests/sandbox/kubelet"
)

// The stories do not wait for each other, so the outage has nodes of its own that are silent from before the first until after the last.
func TestOutage(t *testing.T) {
	t.Parallel()
	c := startCluster(t, evicting)
	for i := range kinds {
		node := kubelet.GPUNode(fmt.Sprint("cut-off-", i))
		node.Annotations = map[string]string{kubelet.StateAnnotation: kubelet.Dead}
		must(t, c.kube.Create(t.Context(), node))
	}
	c.play(t,
		story{name: "running", play: outageReplacesNobody, setting: setting{Nodes: withSpare}, silence: withMany},
		story{name: "deleted", play: outageFinishesNoDeletion, setting: setting{Nodes: withSpare, Toleration: "0"}, silence: withMany},
	)
}

func reconnect(g *gang) {
	g.annotate(g.node(faulty), kubelet.StateAnnotation, kubelet.Up)
	g.awaitReadiness(faulty, corev1.ConditionTrue)
}

func outageReplacesNobody(g *gang) {
	before := g.start()
	kill(g)
	_, at := awaitLogged(g, "the node is unreachable", func(n *events.Node) bool { return n.Name == g.node(faulty).Name && n.Unreachable })
	g.awaitOutput([]string{"explain", "pod/" + before[faulty].Name}, "network", "Muster leaves it alone")
	outlast(at.Add(leastSilence))
	g.expectUntouched(before)
	reconnect(g)
	g.awaitWhole(faulty, peer)
	g.expectUntouched(before)
	g.finishForFree()
}

// outageFinishesNoDeletion has Kubernetes evict the pod, which may well be running.
func outageFinishesNoDeletion(g *gang) {
	before := g.start()
	kill(g)
	g.expectStranded(before[faulty])
	cordon(g) // or the replacement might go either way
	reconnect(g)
	g.awaitRepair(before)
	g.finishForFree()
}
