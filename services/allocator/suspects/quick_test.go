package suspects_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/services/allocator/restraints"
	"github.com/muster-scheduler/muster/services/allocator/suspects"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// world has jobs of one pod that takes a node. A job that is refused gets a new pod, and one that is admitted ends after a minute.
type world struct {
	*sim.Sim
	dice    *rand.Rand
	refuses func(*corev1.Pod) bool
	pods    []*corev1.Pod
	made    int
}

func newWorld(seed uint64, nodes int, refuses func(*corev1.Pod) bool) *world {
	w := &world{Sim: sim.New(sim.Settings()), dice: rand.New(rand.NewPCG(seed, 0)), refuses: refuses}
	for i := range nodes {
		w.Apply(sim.Node(fmt.Sprint("n", i), "gpu=8"))
	}
	return w
}

func (w *world) submit(namespace string, jobs int) {
	for range jobs {
		group := sim.PodGroup(fmt.Sprint("g", w.made), 1)
		group.Namespace = namespace
		w.Apply(group)
		w.makePod(namespace, group.Name)
	}
}

func (w *world) makePod(namespace, gang string) {
	w.made++
	pod := sim.Pod(fmt.Sprint("p", w.made), gang, "", "gpu=8")
	pod.Namespace, w.pods = namespace, append(w.pods, pod)
	w.Apply(pod)
}

// step plays the kubelets and the jobs' controller, and then checks that a new leader would agree.
func (w *world) step(t *testing.T) {
	t.Helper()
	pods := w.pods
	w.pods = nil
	for _, pod := range pods {
		switch pod = sim.Get(w.Sim, pod).DeepCopy(); {
		case pod.Spec.NodeName != "" && w.refuses(pod):
			pod.Status.Phase, pod.Status.Reason = corev1.PodFailed, "UnexpectedAdmissionError"
			if w.Apply(pod); w.dice.IntN(4) > 0 {
				w.Delete(pod)
			}
			w.makePod(pod.Namespace, pod.Labels["gang"])
		case pod.Spec.NodeName != "" && w.Now().Sub(w.State.Pods[pod.UID].Since) > time.Minute:
			w.Delete(pod)
		default:
			w.pods = append(w.pods, pod)
		}
	}
	w.Advance(time.Duration(200+w.dice.IntN(3000)) * time.Millisecond)

	restored, book := cluster.New(), &restraints.Book{}
	restored.Fold(events.Message{Time: w.State.Now, Events: w.State.Snapshot()})
	judge := suspects.New(restored, nil, book)
	judge.Observe(restored.Everything())
	if decisions := append(judge.Decide(), book.Decisions()...); len(decisions) > 0 {
		t.Fatalf("after a checkpoint it decides %s", events.JSON(decisions))
	}
}

func (w *world) avoided() (count int) {
	for _, node := range w.State.Nodes {
		if node.Suspicion.Avoided() != nil {
			count++
		}
	}
	return count
}

func (w *world) unfinished(namespace string) (count int) {
	for _, pod := range w.pods {
		if pod.Namespace == namespace {
			count++
		}
	}
	return count
}

func TestBadTenantKeepsNobodyOut(t *testing.T) {
	for seed := range uint64(12) {
		nodes := 1 + int(seed%4)
		w := newWorld(seed, nodes, func(pod *corev1.Pod) bool { return pod.Namespace == "bad" })
		bad := 1 + w.dice.IntN(4)
		w.submit("bad", bad)
		for step := range 600 {
			if step == 300 {
				w.submit("good", nodes)
			}
			if w.step(t); w.avoided() > 1 {
				t.Fatalf("seed %d: %d nodes are avoided", seed, w.avoided())
			}
		}
		if left := w.unfinished("good"); left > 0 || w.made > 20*bad+nodes {
			t.Errorf("seed %d: %d sound jobs have not run, and %d bad ones have had %d pods", seed, left, bad, w.made-nodes)
		}
	}
}

func TestBrokenNodesTakeFewPods(t *testing.T) {
	const jobs = 12
	for seed := range uint64(12) {
		broken, tenants := 1+int(seed%3), 1+int(seed%2)
		w := newWorld(seed, broken+2, func(pod *corev1.Pod) bool { return pod.Spec.NodeName < fmt.Sprint("n", broken) })
		for i := range jobs {
			w.submit(fmt.Sprint("team", i%tenants), 1)
		}
		for range 500 {
			w.step(t)
		}
		if len(w.pods) > 0 || w.made-jobs > 10*jobs {
			t.Errorf("seed %d: %d jobs have not run, and %d pods were refused", seed, len(w.pods), w.made-jobs)
		}
	}
}
