package allocator_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/internal/sim/simtest"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// TestPromisesHoldUnderChurn checks the promises after every step of random histories.
func TestPromisesHoldUnderChurn(t *testing.T) {
	for seed := range simtest.Seeds(200) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			c := newChurn(t, seed)
			for range 60 {
				c.step()
				c.checkNothingIsOvercommitted()
			}
			c.checkNoWakeUpWasLost()
			c.checkSnapshotIsTheState()
			if c.started == 0 {
				t.Error("no gang ever started, so the history shows nothing")
			}
			if err := c.Verify(); err != nil {
				t.Error(err)
			}
		})
	}
}

type churn struct {
	*sim.Sim
	t        *testing.T
	random   *rand.Rand
	serial   int
	started  int
	placedAt map[types.UID]time.Time
}

const teamGPUs = 10

func newChurn(t *testing.T, seed uint64) *churn {
	t.Helper()
	c := &churn{Sim: sim.New(sim.Settings("rack")), t: t, placedAt: map[types.UID]time.Time{}, random: rand.New(rand.NewPCG(seed, 0))}
	c.OnDecision = c.checkAllOrNothing
	c.Apply(sim.Queue("team", fmt.Sprint("gpu=", teamGPUs)))
	for range 4 {
		c.addNode()
	}
	c.Apply(sim.PodGroup("first", 1), sim.Pod("first-0", "first", "worker", "gpu=1"))
	return c
}

func (c *churn) name(prefix string) string {
	c.serial++
	return fmt.Sprint(prefix, c.serial)
}

func (c *churn) step() {
	switch n := c.random.IntN(20); {
	case n < 6:
		c.addGang()
	case n < 13:
		c.endPods()
	case n < 14:
		c.addNode()
	case n < 16:
		c.editNode()
	case n < 17:
		c.Restart()
	case n < 18:
		c.Paused = !c.Paused
		c.Settle()
	default:
		c.Advance(time.Duration(c.random.IntN(40)) * time.Second)
	}
}

func (c *churn) addNode() {
	node := sim.Node(c.name("node-"), "cpu=16", fmt.Sprint("gpu=", 4<<c.random.IntN(2)))
	node.Labels["rack"] = fmt.Sprint(c.random.IntN(3))
	c.Apply(node)
}

func (c *churn) editNode() {
	names := slices.Sorted(maps.Keys(c.State.Nodes))
	node := sim.Get(c.Sim, sim.Node(names[c.random.IntN(len(names))])).DeepCopy()
	node.Spec.Unschedulable = !node.Spec.Unschedulable
	c.Apply(node)
}

func (c *churn) addGang() {
	name, size := c.name("gang-"), 1+c.random.IntN(5)
	group := sim.PodGroup(name, 1+c.random.IntN(size))
	if c.random.IntN(2) == 0 {
		group.Spec.Queue, group.Spec.MinResources = "team", new(sim.Resources("gpu=2"))
	}
	edits := []simtest.Constraint{simtest.Plain, simtest.Apart("rack"), simtest.Spread("rack", corev1.DoNotSchedule), simtest.Within(1), nearServers}
	edit, objects := edits[c.random.IntN(len(edits))], []metav1.Object{group}
	for i := range size {
		role := []string{"worker", "server"}[c.random.IntN(2)]
		pod := sim.Pod(fmt.Sprint(name, "-", i), name, role, fmt.Sprint("gpu=", c.random.IntN(4)), fmt.Sprint("cpu=", 1+c.random.IntN(6)))
		edit(group, pod)
		objects = append(objects, pod)
	}
	c.random.Shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] })
	c.Apply(objects...)
}

// nearServers makes workers depend on any gang's servers.
func nearServers(_ *scheduling.PodGroup, pod *corev1.Pod) {
	if pod.Labels["role"] == "worker" {
		pod.Spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
			{TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"role": "server"}}},
		}}}
	}
}

// endPods ends one bound pod, in one of the ways that pods end.
func (c *churn) endPods() {
	var bound []*corev1.Pod
	for _, uid := range slices.Sorted(maps.Keys(c.State.Pods)) {
		if pod := c.State.Pods[uid]; pod.Stage == cluster.Bound || pod.Stage == cluster.Leaving {
			bound = append(bound, sim.Get(c.Sim, sim.Pod(pod.Name, "", "")))
		}
	}
	if len(bound) == 0 {
		return
	}
	pod := bound[c.random.IntN(len(bound))].DeepCopy()
	switch c.random.IntN(6) {
	case 0:
		pod.Status.Phase = corev1.PodFailed
	case 1:
		pod.DeletionTimestamp = new(metav1.Unix(1, 0))
	case 2:
		replacement := pod.DeepCopy()
		replacement.Name, replacement.Spec.NodeName, replacement.DeletionTimestamp = c.name("again-"), "", nil
		c.Delete(pod)
		pod = replacement
	default:
		pod.Status.Phase = corev1.PodSucceeded
	}
	c.Apply(pod)
}

func (c *churn) checkAllOrNothing(decision events.Event) {
	plan, places := decision.(*events.Placement)
	if !places || len(plan.Members) == 0 {
		return
	}
	c.started++
	// A later decision may repeat members whose binds are in flight, after the gang has lost others.
	isNew := !c.placedAt[plan.Group.UID].Equal(plan.At)
	c.placedAt[plan.Group.UID] = plan.At
	if gang := c.State.Gangs[plan.Group.Key()]; isNew && !gang.Lacking(cluster.Tally.PlacedOrAssigned).Met() {
		c.t.Errorf("%s was placed in part", plan.Group.Name)
	}
}

// checkNothingIsOvercommitted sums from the pods, and so checks the state's running totals too.
func (c *churn) checkNothingIsOvercommitted() {
	onNode, inQueue := map[string]events.Resources{}, map[string]events.Resources{}
	take := func(gang *cluster.Gang, node string, requests events.Resources) {
		if node != "" {
			onNode[node], inQueue[gang.Group.Queue] = onNode[node].Plus(requests, 1), inQueue[gang.Group.Queue].Plus(requests, 1)
		}
	}
	for _, gang := range c.State.Gangs {
		for _, pod := range gang.Pods {
			take(gang, pod.Location(), pod.Needs.Requests)
		}
		for _, hold := range gang.Holds() {
			for _, node := range hold.Nodes {
				take(gang, node, hold.Needs.Requests)
			}
		}
	}
	for name, node := range c.State.Nodes {
		if !slices.Equal(node.Used, onNode[name]) {
			c.t.Fatalf("%s is said to use %v, and its pods use %v", name, node.Used, onNode[name])
		}
		if slices.ContainsFunc(node.Used, func(used events.Amount) bool { return used.Value > node.Allocatable.Get(used.Name) }) {
			c.t.Fatalf("%s is overcommitted: %v", name, node.Used)
		}
	}
	if used := inQueue["team"].Get(sim.GPU); used > teamGPUs {
		c.t.Fatalf("the queue uses %d GPUs", used)
	}
}

// checkNoWakeUpWasLost relies on new cores trying every gang: they must find nothing that the old ones missed.
func (c *churn) checkNoWakeUpWasLost() {
	c.Paused = false
	c.Settle()
	c.Advance(time.Hour)
	c.OnDecision = func(decision events.Event) {
		if _, onlyWords := decision.(*events.Wait); !onlyWords {
			c.t.Errorf("only a restart brought this: %s", simtest.Describe(decision))
		}
	}
	for _, gang := range c.State.Gangs {
		if gang.Tally[cluster.Waiting] > 0 && c.State.Why(gang) == nil {
			c.t.Errorf("%s waits and does not say why", gang.Key)
		}
	}
	c.Restart()
}

func (c *churn) checkSnapshotIsTheState() {
	restored := cluster.New()
	restored.Fold(events.Message{Events: c.State.Snapshot()})
	if len(restored.Gangs) != len(c.State.Gangs) || len(restored.Pods) != len(c.State.Pods) || !restored.Synced {
		c.t.Fatalf("the snapshot has %d gangs and %d pods", len(restored.Gangs), len(restored.Pods))
	}
	for key, gang := range c.State.Gangs {
		twin := restored.Gangs[key]
		if twin.Tally != gang.Tally || !maps.Equal(twin.Roles, gang.Roles) || !slices.Equal(twin.Used, gang.Used) ||
			twin.Phase != gang.Phase || twin.Placement != gang.Placement || twin.Wait != gang.Wait {
			c.t.Errorf("%s is %+v, and restored %+v", key, gang, twin)
		}
	}
	for name, queue := range c.State.Queues {
		if twin := restored.Queues[name]; !slices.Equal(twin.Used, queue.Used) || !maps.Equal(twin.Groups, queue.Groups) {
			c.t.Errorf("%s is %+v, and restored %+v", name, queue, twin)
		}
	}
}
