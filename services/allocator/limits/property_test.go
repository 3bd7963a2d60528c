package limits_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/internal/sim/simtest"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/reason"
)

// TestOwnersCanHaveTheirGuarantees lets guests take all that they can, and then has each owner ask for its guarantee.
func TestOwnersCanHaveTheirGuarantees(t *testing.T) {
	for seed := range simtest.Seeds(150) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, seed)
			for range 30 {
				w.step()
				w.checkCaps()
			}
			w.checkNoLostWakeUp()
			w.checkOwnersStart()
			w.checkCaps()
			if err := w.Verify(); err != nil {
				t.Error(err)
			}
		})
	}
}

var groups = []string{"a", "b", "c"}

type world struct {
	*sim.Sim
	t      *testing.T
	random *rand.Rand
	// owners have guarantees that the nodes can meet together. Guests may have caps, by queue and group.
	owners, guests []string
	caps           map[[2]string]int64
	cordoned       []*corev1.Node
	serial         int
}

func newWorld(t *testing.T, seed uint64) *world {
	t.Helper()
	settings := sim.Settings()
	settings.Evict, settings.HoldAfter = seed%2 == 0, time.Minute
	w := &world{Sim: sim.New(settings), t: t, random: rand.New(rand.NewPCG(seed, 7)), caps: map[[2]string]int64{}}
	w.OnDecision = func(decision events.Event) {
		if line := simtest.Describe(decision); testing.Verbose() && line != "" {
			t.Log(line)
		}
	}
	free := map[string]int{}
	for i := range 4 + w.random.IntN(3) {
		node := w.newNode(groups[i%len(groups)])
		if node.Spec.Unschedulable = w.oneIn(5); node.Spec.Unschedulable {
			w.cordoned = append(w.cordoned, node)
		} else {
			free[groups[i%len(groups)]] += 4
		}
		w.Apply(node)
	}
	lab, promisedInLab := sim.Queue("lab"), 0
	for i := range 1 + w.random.IntN(3) {
		queue, guarantee := sim.Queue(fmt.Sprint("owner-", i)), 0
		for _, group := range w.confine(queue, !settings.Evict) {
			some := w.random.IntN(free[group]*2/3 + 1)
			guarantee, free[group] = guarantee+some, free[group]-some
		}
		if w.oneIn(3) {
			queue.Spec.Parent, promisedInLab = lab.Name, promisedInLab+guarantee
		}
		queue.Spec.Guarantee.Resource, w.owners = gpus(guarantee), append(w.owners, queue.Name)
		w.Apply(queue)
	}
	lab.Spec.Capability, lab.Spec.Guarantee.Resource = gpus(promisedInLab+w.random.IntN(6)), gpus(promisedInLab*w.random.IntN(2))
	w.Apply(lab)
	for i := range 3 {
		w.addGuest(fmt.Sprint("guest-", i))
	}
	return w
}

func gpus(count int) corev1.ResourceList { return sim.Resources(fmt.Sprint("gpu=", count)) }

func (w *world) oneIn(n int) bool { return w.random.IntN(n) == 0 }

func pick[T any](w *world, list []T) T { return list[w.random.IntN(len(list))] }

func (w *world) newNode(group string) *corev1.Node {
	w.serial++
	node := sim.Node(fmt.Sprint(group, w.serial), "gpu=4")
	node.Labels[events.NodeGroupLabel] = group
	return node
}

// confine may give a queue required node groups, and returns those that it can use. Owners whose
// groups overlap in part do not evict each other within their guarantees, so they may be given only one.
func (w *world) confine(queue *scheduling.Queue, several bool) []string {
	if w.oneIn(2) {
		return groups
	}
	some := slices.Compact([]string{pick(w, groups), pick(w, groups)})
	if !several {
		some = some[:1]
	}
	queue.Spec.Affinity = &scheduling.Affinity{NodeGroupAffinity: &scheduling.NodeGroupAffinity{RequiredDuringSchedulingIgnoredDuringExecution: some}}
	return some
}

func (w *world) addGuest(name string) {
	queue, caps := sim.Queue(name), map[string]corev1.ResourceList{}
	for _, group := range w.confine(queue, true) {
		if most := w.random.IntN(5); w.oneIn(3) {
			caps[group], w.caps[[2]string{name, group}] = gpus(most), int64(most)
		}
	}
	queue.Annotations = map[string]string{events.NodeGroupLimitsAnnotation: string(events.JSON(caps))}
	if queue.Spec.Reclaimable = new(!w.oneIn(3)); w.oneIn(3) {
		queue.Spec.Parent = "lab"
	}
	w.guests = append(w.guests, name)
	w.Apply(queue)
}

func (w *world) step() {
	switch n := w.random.IntN(20); {
	case n < 10:
		size := 1 + w.random.IntN(4)
		w.addGang(pick(w, w.guests), 1+w.random.IntN(size), size, 1+w.random.IntN(2))
	case n < 11:
		w.addGang(pick(w, w.owners), 1, 1+w.random.IntN(6), 1)
	case n < 15:
		if bound := w.podsIn(cluster.Bound); len(bound) > 0 {
			pod := pick(w, bound).DeepCopy()
			pod.Status.Phase = corev1.PodSucceeded
			w.Apply(pod)
		}
	case n < 16 && len(w.cordoned) > 0:
		node := w.cordoned[0].DeepCopy()
		node.Spec.Unschedulable, w.cordoned = false, w.cordoned[1:]
		w.Apply(node)
	case n < 16:
		w.Apply(w.newNode(pick(w, groups)))
	case n < 17:
		w.Restart()
	default:
		w.wait(30 * time.Second)
	}
}

// addGang may protect the gang in any of the ways that there are.
func (w *world) addGang(queue string, minimum, size, each int) {
	w.serial++
	group, how, priority := sim.PodGroup(fmt.Sprint("gang-", w.serial), minimum), w.random.IntN(5), w.random.Int32N(2)
	if group.Spec.Queue = queue; how == 0 {
		group.Annotations = map[string]string{scheduling.PodPreemptable: "false"}
	}
	objects := []metav1.Object{group}
	for i := range size {
		pod := sim.Pod(fmt.Sprint(group.Name, "-", i), group.Name, "worker", fmt.Sprint("gpu=", each))
		if pod.Spec.Priority = &priority; how == 1 && i == 0 {
			pod.Annotations[scheduling.PodPreemptable] = "false"
		} else if how == 2 {
			pod.Annotations[scheduling.CooldownTime] = "1000h"
		}
		objects = append(objects, pod)
	}
	w.Apply(objects...)
}

func (w *world) podsIn(stage cluster.Stage) (pods []*corev1.Pod) {
	for _, uid := range slices.Sorted(maps.Keys(w.State.Pods)) {
		if pod := w.State.Pods[uid]; pod.Stage == stage {
			pods = append(pods, sim.Get(w.Sim, sim.Pod(pod.Name, "", "")))
		}
	}
	return pods
}

// wait also lets evicted pods go.
func (w *world) wait(duration time.Duration) {
	w.Advance(duration)
	for _, pod := range w.podsIn(cluster.Leaving) {
		w.Delete(pod)
	}
}

func (w *world) calmDown() {
	for range 20 {
		w.wait(time.Minute)
	}
}

func (w *world) checkCaps() {
	used := map[[2]string]int64{}
	for _, pod := range w.State.Pods {
		if node := pod.Location(); node != "" {
			used[[2]string{pod.Queue(), w.State.Nodes[node].Labels[events.NodeGroupLabel]}] += pod.Needs.Requests.Get(sim.GPU)
		}
	}
	for key, most := range w.caps {
		if used[key] > most {
			w.t.Fatalf("%s uses %d GPUs of node group %s, and may use %d", key[0], used[key], key[1], most)
		}
	}
}

// checkNoLostWakeUp relies on new cores, which count everything afresh and try every gang.
func (w *world) checkNoLostWakeUp() {
	w.calmDown()
	log := w.OnDecision
	w.OnDecision = func(decision events.Event) {
		if plan, is := decision.(*events.Placement); is && len(plan.Members) > 0 {
			w.t.Errorf("only a restart brought this: %s", simtest.Describe(decision))
		}
	}
	w.Restart()
	w.OnDecision = log
}

func (w *world) checkOwnersStart() {
	for _, name := range w.owners {
		if lacks := w.lacks(name); lacks > 0 {
			w.addGang(name, 1, int(lacks), 1)
		}
	}
	w.calmDown()
	for _, name := range w.owners {
		if queue := w.State.Queues[name]; w.lacks(name) > 0 && queue.Asked.Get(sim.GPU) > 0 {
			w.t.Errorf("%s lacks %d GPUs of its guarantee\n%s", name, w.lacks(name), w.describe())
		}
	}
}

func (w *world) lacks(owner string) int64 {
	queue := w.State.Queues[owner]
	return queue.Guarantee.Get(sim.GPU) - queue.Used.Get(sim.GPU)
}

func (w *world) describe() (text string) {
	for _, name := range slices.Sorted(maps.Keys(w.State.Queues)) {
		queue := w.State.Queues[name]
		text += fmt.Sprintf("%s uses %d: %s\n", name, queue.Used.Get(sim.GPU), events.JSON(queue.QueuePolicy))
	}
	for _, name := range slices.Sorted(maps.Keys(w.State.Nodes)) {
		text += fmt.Sprintf("%s, cordoned=%t:", name, w.State.Nodes[name].Cordoned)
		for _, pod := range w.State.Nodes[name].Members {
			text += fmt.Sprintf(" %s/%s×%d", pod.Queue(), pod.Name, pod.Needs.Requests.Get(sim.GPU))
			if pod.Protection() != (events.Protection{}) {
				text += "(protected)"
			}
		}
		text += "\n"
	}
	for _, gang := range w.State.Gangs {
		if why := w.State.Why(gang); why != nil {
			text += fmt.Sprintf("%s of %s waits: %s %s\n", gang.Key.Name, gang.Queue(), reason.Message(why), events.JSON(gang.Restraint))
		}
	}
	return text
}
