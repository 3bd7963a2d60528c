package e2e_test

import (
	"context"
	"runtime"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"github.com/muster-scheduler/muster/tests/gangcheck"
	"github.com/muster-scheduler/muster/tests/sandbox"
	"github.com/muster-scheduler/muster/tests/sandbox/sandboxtest"
)

// patience bounds every wait. It is no claim about speed.
const patience = time.Minute

// booting keeps sandboxes that start, which is the one heavy part of a test, from starving those that run.
var booting = make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2))

// cluster is a sandbox in the hands of one test.
type cluster struct {
	*sandbox.Sandbox
	t    *testing.T
	kube kubernetes.Interface
	// dataDir is where "muster run" keeps the log. It is empty unless the sandbox is bare.
	dataDir string
	stage   *gangcheck.Stage
}

// startSandbox returns a cluster whose services have only the chart's rights, and whose log is replayed when the test ends.
func startSandbox(t *testing.T, options sandbox.Options) *cluster {
	t.Helper()
	booting <- struct{}{}
	defer func() { <-booting }()
	options.LeastPrivilege = !options.Bare
	s := sandboxtest.Start(t, options)
	c := &cluster{Sandbox: s, t: t, kube: kubernetes.NewForConfigOrDie(s.Config)}
	if options.Bare {
		c.dataDir = s.Path("muster-data")
	}
	t.Cleanup(func() { c.verifyReplay() })
	t.Cleanup(func() { sandboxtest.ExpectNothingDenied(t, c.Sandbox) })
	return c
}

// newCluster has Muster's services and the operators, no nodes, and a stage.
func newCluster(t *testing.T) *cluster {
	t.Helper()
	return startSandbox(t, sandbox.Options{}).withStage()
}

// newBareCluster has only Kubernetes, the CRDs and a stage.
func newBareCluster(t *testing.T) *cluster {
	t.Helper()
	return startSandbox(t, sandbox.Options{Bare: true}).withStage()
}

// in hands the cluster to a subtest, which ends with a replay of its own.
func (c *cluster) in(t *testing.T) *cluster {
	t.Helper()
	sub := *c
	sub.t = t
	t.Cleanup(func() { sub.verifyReplay() })
	return &sub
}

// withStage readies the cluster for play. Pods on the stage are not Ready until a step makes them so.
func (c *cluster) withStage() *cluster {
	c.t.Helper()
	var err error
	c.stage, err = gangcheck.NewStage(c.t.Context(), c.Kubeconfig, gangcheck.Kubelet{HoldReady: true})
	c.must(err)
	c.t.Cleanup(func() { c.stage.Clear(context.WithoutCancel(c.t.Context())) })
	return c
}

// play takes steps in the language of tests/cases.
func (c *cluster) play(steps string) {
	c.t.Helper()
	c.must(c.stage.Play(c.t.Context(), steps))
}

func (c *cluster) await(what string, done func() bool) {
	c.t.Helper()
	err := wait.PollUntilContextTimeout(c.t.Context(), 200*time.Millisecond, patience, true,
		func(context.Context) (bool, error) { return done(), nil })
	if err != nil {
		c.t.Fatalf("waiting until %s: %v", what, err)
	}
}

func (c *cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}
