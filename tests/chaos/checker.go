package chaos

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	quota "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// The jobs' pods carry these labels.
const (
	jobLabel      = "chaos/job"
	launcherLabel = "chaos/launcher"
)

// maxPartial is how long a gang may be partly bound: an outage, and then Muster's 30 s to complete it or roll it back.
const maxPartial = time.Minute

// maxHeld is how long a launcher may lack a pod once its workers are Ready: a few faults in a row.
const maxHeld = 3 * time.Minute

// checker judges each state that the pods pass through. It is the store of one watch, whose order is the API server's.
type checker struct {
	// broken gets an error for the first promise that is broken.
	broken chan error

	mu          sync.Mutex
	allocatable map[string]corev1.ResourceList
	pods        map[types.UID]*corev1.Pod
	gangs       map[string]*gang
	partial     time.Duration
}

// gang is what the checker knows of a job.
type gang struct {
	// workers is the minimum. A launcher comes on top.
	workers  int
	launcher bool
	// runs is closed once all of them are bound.
	runs chan struct{}

	partialSince, heldSince time.Time
	// Its pods must be left alone from when it has started until it is told to end.
	started, launched bool
	// damage is set from a fault of one of its nodes until it is whole again.
	damage *damage
}

// damage excuses the loss of a gang's pods on one node or, if its policy then restarts it, of all.
type damage struct {
	node          string
	restartsWhole bool
	repair
	// repaired gets that once it is complete.
	repaired chan repair
}

func newChecker(ctx context.Context, client kubernetes.Interface) (*checker, error) {
	list, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return checkerOf(list.Items...), nil
}

func checkerOf(nodes ...corev1.Node) *checker {
	c := &checker{allocatable: map[string]corev1.ResourceList{}, broken: make(chan error, 1), gangs: map[string]*gang{}, pods: map[types.UID]*corev1.Pod{}}
	for _, node := range nodes {
		c.addNode(&node)
	}
	return c
}

func (c *checker) addNode(node *corev1.Node) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.allocatable[node.Name] = node.Status.Allocatable
}

// watch returns the first broken promise.
func (c *checker) watch(ctx context.Context, client kubernetes.Interface) error {
	pods := cache.NewListWatchFromClient(client.CoreV1().RESTClient(), "pods", metav1.NamespaceAll, fields.Everything())
	go cache.NewReflector(pods, &corev1.Pod{}, c, 0).RunWithContext(ctx)
	for seconds := time.Tick(time.Second); ; {
		select {
		case err := <-c.broken:
			return err
		case <-ctx.Done():
			return nil
		case now := <-seconds:
			c.checkWaits(now)
		}
	}
}

// expect announces a job, and returns a channel that is closed when it runs.
func (c *checker) expect(name string, workers int, launcher bool) <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.gangs[name] = &gang{workers: workers, launcher: launcher, runs: make(chan struct{})}
	return c.gangs[name].runs
}

// strike announces a fault of a job's node, and returns the damage's channel.
func (c *checker) strike(name, node string, restartsWhole bool) <-chan repair {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.gangs[name].damage = &damage{node: node, restartsWhole: restartsWhole, repair: repair{struck: time.Now()}, repaired: make(chan repair, 1)}
	return c.gangs[name].damage.repaired
}

// end lets a job's pods go, and returns their names.
func (c *checker) end(name string) (pods []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.gangs, name)
	for _, pod := range c.pods {
		if pod.Labels[jobLabel] == name {
			pods = append(pods, pod.Name)
		}
	}
	return pods
}

func (c *checker) Add(item any) error { return c.Update(item) }
func (c *checker) Resync() error      { return nil }

func (c *checker) Update(item any) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	pod := item.(*corev1.Pod)
	c.pods[pod.UID] = pod
	c.check(pod)
	return nil
}

func (c *checker) Delete(item any) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	pod := item.(*corev1.Pod)
	delete(c.pods, pod.UID)
	c.check(pod)
	return nil
}

// Replace judges only once it has the whole list, since the steps that led to it are unknown.
func (c *checker) Replace(items []any, _ string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.pods
	c.pods = map[types.UID]*corev1.Pod{}
	for _, item := range items {
		pod := item.(*corev1.Pod)
		c.pods[pod.UID], before[pod.UID] = pod, pod
	}
	for _, pod := range before {
		c.check(pod)
	}
	return nil
}

// check looks at the node and the gang of a pod that has changed or gone.
func (c *checker) check(pod *corev1.Pod) {
	c.checkNode(pod.Spec.NodeName)
	name := pod.Labels[jobLabel]
	g := c.gangs[name]
	if g == nil {
		return
	}
	deleted := c.pods[pod.UID] == nil || pod.DeletionTimestamp != nil
	if g.started && pod.Spec.NodeName != "" && deleted && !g.damage.excuses(pod) {
		c.fail("the running pod %s was deleted", pod.Name)
	}
	if g.damage != nil {
		c.followRepair(g, pod, deleted)
	} else {
		c.followStart(name, g)
	}
}

func (d *damage) excuses(pod *corev1.Pod) bool {
	return d != nil && (pod.Spec.NodeName == d.node || (d.restartsWhole && !d.lost.IsZero()))
}

func (c *checker) followRepair(g *gang, pod *corev1.Pod, deleted bool) {
	d := g.damage
	if d.lost.IsZero() && pod.Spec.NodeName == d.node && (deleted || pod.Status.Phase == corev1.PodFailed) {
		d.lost = time.Now()
	}
	sound := 0
	for _, other := range c.pods {
		if node := other.Spec.NodeName; other.Labels[jobLabel] == pod.Labels[jobLabel] && node != "" && node != d.node && other.DeletionTimestamp == nil {
			sound++
		}
	}
	if sound >= g.workers && !d.lost.IsZero() {
		d.whole = time.Now()
		d.repaired <- d.repair
		g.damage, g.started = nil, true
	}
}

func (c *checker) followStart(name string, g *gang) {
	bound, ready, launcher := c.census(name)
	if launcher != nil && ready < g.workers {
		c.fail("the launcher %s exists while only %d of %d workers are Ready", launcher.Name, ready, g.workers)
	}
	switch partial := bound > 0 && bound < g.workers; {
	case partial && g.partialSince.IsZero():
		g.partialSince = time.Now()
	case !partial && !g.partialSince.IsZero():
		c.partial, g.partialSince = max(c.partial, time.Since(g.partialSince)), time.Time{}
	}
	if !g.launcher || launcher != nil || ready < g.workers {
		g.heldSince = time.Time{}
	} else if g.heldSince.IsZero() {
		g.heldSince = time.Now()
	}
	g.started = g.started || bound >= g.workers
	if g.started && !g.launched && (!g.launcher || (launcher != nil && launcher.Spec.NodeName != "")) {
		g.launched = true
		close(g.runs)
	}
}

func (c *checker) census(job string) (bound, ready int, launcher *corev1.Pod) {
	for _, pod := range c.pods {
		switch {
		case pod.Labels[jobLabel] != job:
		case pod.Labels[launcherLabel] != "":
			launcher = pod
		case pod.Spec.NodeName != "":
			bound++
			for _, condition := range pod.Status.Conditions {
				if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue {
					ready++
				}
			}
		}
	}
	return bound, ready, launcher
}

func (c *checker) checkNode(node string) {
	if node == "" {
		return
	}
	var used corev1.ResourceList
	for _, pod := range c.pods {
		if pod.Spec.NodeName == node && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
			for _, container := range pod.Spec.Containers {
				used = quota.Add(used, container.Resources.Requests)
			}
		}
	}
	if fits, exceeded := quota.LessThanOrEqual(used, c.allocatable[node]); !fits {
		c.fail("the node %s is overcommitted in %v", node, exceeded)
	}
}

func (c *checker) checkWaits(now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for name, g := range c.gangs {
		if !g.partialSince.IsZero() && now.Sub(g.partialSince) > maxPartial {
			c.fail("the gang %s has been partly bound for more than %s", name, maxPartial)
		}
		if !g.heldSince.IsZero() && now.Sub(g.heldSince) > maxHeld {
			c.fail("the workers of %s have been Ready for more than %s, and it has no launcher", name, maxHeld)
		}
	}
}

func (c *checker) longestPartial() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.partial
}

func (c *checker) fail(format string, args ...any) {
	select {
	case c.broken <- fmt.Errorf("a promise was broken at "+time.Now().Format(time.TimeOnly)+": "+format, args...):
	default:
	}
}
