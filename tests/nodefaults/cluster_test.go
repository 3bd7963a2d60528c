// Package nodefaults_test breaks nodes under every kind of job, with Kubernetes' own node controllers at work.
//
// Each test has a sandbox. In it, every story is played with every kind at once, on a pool of nodes of its own.
package nodefaults_test

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/eventlog"
	"github.com/muster-scheduler/muster/tests/sandbox"
	"github.com/muster-scheduler/muster/tests/sandbox/kubelet"
	"github.com/muster-scheduler/muster/tests/sandbox/sandboxtest"
)

const (
	// patience bounds every wait. It is no claim about speed.
	patience = 3 * time.Minute
	// nodeGrace is long enough that no healthy node of a busy machine is missed.
	nodeGrace = 40 * time.Second
)

func TestMain(m *testing.M) {
	// The stories mostly wait, so all run at once. -parallel overrides this.
	if err := flag.Set("test.parallel", "1000"); err != nil {
		panic(err)
	}
	log.SetLogger(klog.Background())
	m.Run()
}

// booting keeps sandboxes that start from starving each other.
var booting sync.Mutex

// turns bound how many gangs are being started, since all at once would swamp the API server of a busy machine, and its
// heartbeats with it. Those whose node falls silent have a line of their own: they have the longest to wait afterwards.
var quickTurns, slowTurns = make(chan struct{}, 5), make(chan struct{}, 5)

// cluster is a sandbox, and what Muster has logged in it.
type cluster struct {
	*sandbox.Sandbox
	// kube reads from a cache, or the stories' polling would be most of the API server's work.
	kube client.Client

	mutex    sync.Mutex
	messages []events.Message
}

func startCluster(t *testing.T, options sandbox.Options) *cluster {
	t.Helper()
	booting.Lock()
	defer booting.Unlock()
	options.Nodes, options.Builtin, options.LeastPrivilege, options.NodeLifecycle, options.NodeGrace = 1, true, true, true, nodeGrace
	c := &cluster{Sandbox: sandboxtest.Start(t, options)}
	var background sync.WaitGroup
	t.Cleanup(func() {
		background.Wait()
		sandboxtest.ExpectNothingDenied(t, c.Sandbox)
		sandboxtest.Muster(t, c.Sandbox, "replay", "--verify")
	})
	objects, err := cache.New(c.Config, cache.Options{})
	must(t, err)
	c.kube, err = client.New(c.Config, client.Options{Cache: &client.CacheOptions{Reader: objects, Unstructured: true}})
	must(t, err)
	for _, run := range []func(context.Context) error{objects.Start, c.followLog} {
		background.Go(func() {
			if err := run(t.Context()); t.Context().Err() == nil {
				t.Errorf("lost sight of the cluster: %v", err)
			}
		})
	}
	objects.WaitForCacheSync(t.Context())
	return c
}

func (c *cluster) followLog(ctx context.Context) error {
	conn, err := eventlog.Connect(c.NATSURL)
	if err != nil {
		return err
	}
	defer conn.Close()
	stream, err := eventlog.Open(ctx, conn)
	if err != nil {
		return err
	}
	for message, err := range eventlog.Messages(stream.Follow(ctx, 1)) {
		if err != nil {
			return err
		}
		c.mutex.Lock()
		c.messages = append(c.messages, message)
		c.mutex.Unlock()
	}
	return nil
}

// firstLogged returns the first event that matches and its time, which is zero if there is none.
func firstLogged[E events.Event](c *cluster, matches func(E) bool) (none E, at time.Time) {
	c.mutex.Lock()
	messages := c.messages
	c.mutex.Unlock()
	for _, message := range messages {
		for _, event := range message.Events {
			if event, is := event.(E); is && matches(event) {
				return event, message.Time
			}
		}
	}
	return none, at
}

// story is what happens to one gang.
type story struct {
	name string
	setting
	play func(*gang)
	// onlyJobs leaves out the kinds that Muster does not run.
	onlyJobs bool
	silence  silence
}

// silence says whether a story's faulty node falls silent, and how that must look to Muster.
type silence int

const (
	never silence = iota
	alone
	withMany
)

// play makes all the nodes before any story begins, since their number says how many may fall silent.
func (c *cluster) play(t *testing.T, stories ...story) {
	t.Helper()
	nodes, silent := 0, 0
	for _, s := range stories {
		for _, k := range slices.DeleteFunc(slices.Clone(kinds), func(k kind) bool { return s.onlyJobs && !k.isRunByMuster() }) {
			t.Run(s.name+"/"+k.name, func(t *testing.T) {
				g := c.newGang(t, s.name+"-"+k.name, k, s.setting)
				if nodes += len(s.Nodes); s.silence == alone {
					silent++
				}
				t.Parallel()
				g.awaitNodes()
				turns := quickTurns
				if s.silence != never {
					turns = slowTurns
				}
				turns <- struct{}{}
				g.endTurn = sync.OnceFunc(func() { <-turns })
				defer g.endTurn()
				s.play(g)
			})
		}
	}
	// Muster suspects the network from a tenth. A story may delete a node before it adds another.
	for ; silent > 0 && nodes <= 10*silent+len(kinds); nodes++ {
		must(t, c.kube.Create(t.Context(), kubelet.GPUNode(fmt.Sprint("idle-", nodes))))
	}
}

func readiness(node *corev1.Node) corev1.ConditionStatus {
	return node.Status.Conditions[slices.IndexFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady })].Status
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
