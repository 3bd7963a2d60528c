package upstream

import (
	"context"
	"errors"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/kubernetes/pkg/controller/nodelifecycle"
	"k8s.io/kubernetes/pkg/controller/podgc"
	"k8s.io/kubernetes/pkg/controller/tainteviction"
)

// NodeGrace is how long a node may be silent before it loses Ready. Every other time that concerns nodes
// keeps its usual proportion to this one.
type NodeGrace time.Duration

// DefaultNodeGrace is that of a real cluster.
const DefaultNodeGrace = NodeGrace(50 * time.Second)

// Scale takes a time of a real cluster.
func (g NodeGrace) Scale(usual time.Duration) time.Duration {
	return time.Duration(float64(usual) * g.factor())
}

func (g NodeGrace) factor() float64 { return float64(g) / float64(DefaultNodeGrace) }

// RunControllers runs the part of kube-controller-manager that deals with lost nodes: the node lifecycle
// and taint-eviction controllers, and the collector of pods whose node is gone or out of service.
func (g NodeGrace) RunControllers(ctx context.Context, config *rest.Config, ready func()) error {
	return runManager(ctx, config, ready, g.addControllers)
}

func (g NodeGrace) addControllers(ctx context.Context, m *controllerManager) error {
	// kube-controller-manager's defaults.
	const (
		monitorPeriod, startupGrace  = 5 * time.Second, time.Minute
		evictionRate, secondaryRate  = 0.1, 0.01 // nodes a second
		largeCluster, unhealthyShare = 50, 0.55
		collectionPeriod, quarantine = 20 * time.Second, 40 * time.Second
		endedPodsKept                = 12500
	)
	pods, nodes := m.informers.Core().V1().Pods(), m.informers.Core().V1().Nodes()
	lifecycle, lifecycleErr := nodelifecycle.NewNodeLifecycleController(ctx, m.informers.Coordination().V1().Leases(), pods, nodes,
		m.informers.Apps().V1().DaemonSets(), m.client, g.Scale(monitorPeriod), g.Scale(startupGrace), time.Duration(g),
		float32(evictionRate/g.factor()), float32(secondaryRate/g.factor()), largeCluster, unhealthyShare)
	eviction, evictionErr := tainteviction.New(ctx, m.client, pods, nodes, "taint-eviction-controller")
	collector := podgc.NewPodGCInternal(ctx, m.client, pods, nodes, endedPodsKept, g.Scale(collectionPeriod), g.Scale(quarantine))
	m.add(lifecycle.Run, eviction.Run, collector.Run)
	return errors.Join(lifecycleErr, evictionErr)
}
