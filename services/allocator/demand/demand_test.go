package demand_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/services/allocator/demand"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// world follows a simulation's log as the shell does: it writes a pod's status only when told that it may have changed.
type world struct {
	*sim.Sim
	t       *testing.T
	state   *cluster.State
	board   *demand.Board
	read    int
	written map[*cluster.Pod]demand.Status
}

func newWorld(t *testing.T, objects ...metav1.Object) *world {
	t.Helper()
	w := &world{Sim: sim.New(sim.Settings()), t: t, state: cluster.New(), written: map[*cluster.Pod]demand.Status{}}
	w.board = demand.New(w.state)
	w.Apply(objects...)
	return w
}

// run adds a gang with a pod for each amount of GPUs.
func (w *world) run(name, queue string, minimum int, gpus ...int) {
	group := sim.PodGroup(name, minimum)
	group.Spec.Queue = queue
	objects := []metav1.Object{group}
	for i, count := range gpus {
		objects = append(objects, sim.Pod(fmt.Sprint(name, i), name, "", fmt.Sprint("gpu=", count)))
	}
	w.Apply(objects...)
}

func (w *world) catchUp() {
	for ; w.read < len(w.Log); w.read++ {
		message, err := w.Log[w.read].Decode()
		if err != nil {
			w.t.Fatal(err)
		}
		changes := w.state.Fold(message)
		retold := w.board.Observe(changes)
		for _, pod := range w.state.Pods {
			if why := w.state.Why(pod.Gang); why != nil && (retold.Has(pod.Gang) || changes.Retold.Has(pod.Gang) || changes.Pods.Has(pod)) {
				if status, known := w.board.StatusOf(pod, why); known {
					w.written[pod] = status
				}
			}
		}
	}
	maps.DeleteFunc(w.written, func(pod *cluster.Pod, _ demand.Status) bool { return pod.Stage != cluster.Waiting })
}

// ring does what the shell's alarm does: it puts a message in the log once a deal is due.
func (w *world) ring() {
	w.t.Helper()
	if w.board.Due().IsZero() {
		w.t.Fatal("no deal is due")
	}
	w.Advance(w.board.Due().Sub(w.state.Now))
	w.Apply(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("other", len(w.Log))}})
}

// expectAsking takes the pods that both autoscalers would act on. All others that wait must say OverQuota.
func (w *world) expectAsking(want string) {
	w.t.Helper()
	w.catchUp()
	var asking []string
	for pod, status := range w.written {
		if status.Code == corev1.PodReasonUnschedulable && status.Node == "" {
			asking = append(asking, pod.Name)
		} else if status.Code != "OverQuota" {
			w.t.Errorf("%s has %+v", pod.Name, status)
		}
	}
	if slices.Sort(asking); strings.Join(asking, " ") != want {
		w.t.Errorf("%v ask for nodes, want %q", asking, want)
	}
}

func TestSparesAskAsFarAsTheQuotaGoes(t *testing.T) {
	w := newWorld(t, sim.Node("a", "gpu=1"), sim.Queue("q", "gpu=17"))
	w.run("g", "q", 1, 1, 8, 8, 8, 8)
	w.expectAsking("g1 g2")
	w.Apply(sim.Queue("q", "gpu=25"))
	w.expectAsking("g1 g2 g3")
	w.Apply(sim.Node("b", "gpu=8"))
	w.expectAsking("g2 g3")
	w.Apply(sim.Queue("q"))
	w.expectAsking("g2 g3 g4")
}

func TestMinimumsAskWholeAndBeforeSpares(t *testing.T) {
	w := newWorld(t, sim.Queue("q", "gpu=5"))
	w.run("a", "q", 2, 1, 1, 1, 1)
	w.expectAsking("a0 a1 a2 a3")
	w.run("b", "q", 4, 1, 1, 1, 1)
	w.run("c", "q", 2, 1, 1)
	w.expectAsking("a0 a1 a2 c0 c1")
	w.Delete(sim.PodGroup("a", 0), sim.Pod("a0", "", ""), sim.Pod("a1", "", ""), sim.Pod("a2", "", ""), sim.Pod("a3", "", ""))
	w.expectAsking("b0 b1 b2 b3")
}

func TestSmallerMembersMayMakeTheMinimum(t *testing.T) {
	w := newWorld(t, sim.Queue("q", "gpu=4"))
	w.run("g", "q", 2, 4, 2, 2)
	w.expectAsking("g1 g2")
}

func TestQueuesShareTheirParentsCapability(t *testing.T) {
	left, right := sim.Queue("left"), sim.Queue("right")
	left.Spec.Parent, right.Spec.Parent = "parent", "parent"
	w := newWorld(t, sim.Queue("parent", "gpu=8"), left, right)
	w.run("a", "left", 1, 8)
	w.run("b", "right", 1, 8)
	w.run("c", "default", 1, 8)
	w.expectAsking("a0 c0")
}

func TestHeldRoomIsNotCountedTwice(t *testing.T) {
	w := newWorld(t, sim.Node("a", "gpu=8"), sim.Node("b", "gpu=8"), sim.Node("c", "gpu=8"), sim.Queue("q", "gpu=24"))
	w.run("g", "q", 3, 8, 8, 8)
	w.Delete(sim.Pod("g1", "", ""), sim.Pod("g2", "", ""), sim.Node("c"))
	w.Apply(sim.Pod("g3", "g", "", "gpu=8"), sim.Pod("g4", "g", "", "gpu=8"))
	w.expectAsking("g3 g4")
}

func TestAGangThatGetsNoNodesLetsTheNextAsk(t *testing.T) {
	w := newWorld(t, sim.Queue("q", "gpu=8"))
	w.run("a", "q", 1, 8)
	w.run("b", "q", 1, 8)
	for round := range 2 {
		for _, want := range []string{"a0", "b0"} {
			w.expectAsking(want)
			w.ring()
		}
		// After a round in vain, only a change of nodes brings another.
		if w.expectAsking("a0"); !w.board.Due().IsZero() {
			t.Fatalf("a deal is due at %v", w.board.Due())
		}
		w.Advance(time.Hour)
		w.Apply(sim.Node(fmt.Sprint("cpu", round)))
	}
}

func TestNoAlarmIsSetWhileAllMayAsk(t *testing.T) {
	w := newWorld(t, sim.Queue("q", "gpu=16"))
	w.run("a", "q", 1, 8)
	w.run("b", "q", 1, 8)
	if w.expectAsking("a0 b0"); !w.board.Due().IsZero() {
		t.Errorf("a deal is due at %v", w.board.Due())
	}
}

func TestALargeDealPutsOffTheNext(t *testing.T) {
	w := newWorld(t, sim.Queue("q", "gpu=2"))
	w.run("g", "q", 1, slices.Repeat([]int{1}, 1000)...)
	w.expectAsking("g0 g1")
	w.Apply(sim.Queue("q", "gpu=3"))
	w.expectAsking("g0 g1")
	w.ring()
	w.expectAsking("g0 g1 g2")
}

func TestAReservationHidesNoMember(t *testing.T) {
	w := newWorld(t, sim.Node("a", "gpu=8"), sim.Node("b", "gpu=8"))
	w.run("running", "default", 1, 8)
	w.run("g", "default", 2, 8, 8)
	w.Advance(11 * time.Minute)
	if seats := w.State.Gangs[types.NamespacedName{Namespace: sim.Namespace, Name: "g"}].Seats(); len(seats) != 2 {
		t.Fatalf("it has the seats %v, want two", seats)
	}
	w.expectAsking("g0 g1")
}
