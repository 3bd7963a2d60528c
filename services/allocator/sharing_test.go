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

// TestSharing plays random queues, arrivals and failures, with eviction on for most seeds. Pods that go come back.
func TestSharing(t *testing.T) {
	for seed := range simtest.Seeds(150) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			s := newSharing(t, seed)
			for range 60 {
				s.step()
				s.checkQuotas()
			}
			s.checkEvictionsStop()
			s.checkEveryGangStarts()
			if err := s.Verify(); err != nil {
				t.Error(err)
			}
		})
	}
}

type sharing struct {
	*sim.Sim
	t      *testing.T
	random *rand.Rand
	queues []string
	serial int
	// evicted are the pods that any plan has named.
	evicted cluster.Set[types.UID]
	losses  map[string]int
}

func newSharing(t *testing.T, seed uint64) *sharing {
	t.Helper()
	settings := sim.Settings()
	settings.Evict, settings.HoldAfter, settings.MinRunTime = seed%4 != 0, 2*time.Minute, time.Duration(seed%3)*time.Minute
	s := &sharing{Sim: sim.New(settings), t: t, losses: map[string]int{}, random: rand.New(rand.NewPCG(seed, 1))}
	s.OnDecision = func(decision events.Event) {
		if testing.Verbose() && simtest.Describe(decision) != "" {
			t.Log(s.Now().Format(time.TimeOnly), simtest.Describe(decision))
		}
		if plan, is := decision.(*events.Placement); is {
			s.checkVictims(plan, settings)
		}
	}
	for i := range 4 {
		s.Apply(sim.Node(fmt.Sprint("node-", i), "cpu=32", "gpu=4"))
	}
	for i := range 2 + s.random.IntN(4) {
		s.queues = append(s.queues, fmt.Sprint("queue-", i))
		s.Apply(s.randomQueue(i))
	}
	return s
}

// maxGPUs is the most that a gang's minimum takes. Every gang therefore fits an empty cluster, and any queue.
const maxGPUs = 8

func (s *sharing) randomQueue(i int) *scheduling.Queue {
	sometimes := func() bool { return s.random.IntN(4) == 0 }
	gpus := func(least, most int) corev1.ResourceList {
		if !sometimes() {
			return nil
		}
		return sim.Resources(fmt.Sprint("gpu=", least+s.random.IntN(most-least)))
	}
	queue := sim.Queue(s.queues[i])
	queue.Spec = scheduling.QueueSpec{
		Weight: 1 + s.random.Int32N(3), Capability: gpus(maxGPUs, 14), Deserved: gpus(1, 20), Guarantee: scheduling.Guarantee{Resource: gpus(1, 20)},
		Reclaimable: new(!sometimes()),
	}
	if i > 0 && sometimes() {
		queue.Spec.Parent = s.queues[s.random.IntN(i)]
	}
	if sometimes() {
		queue.Spec.Priority = 1
	}
	if sometimes() {
		queue.Spec.DequeueStrategy = scheduling.DequeueStrategyFIFO
	}
	return queue
}

func (s *sharing) step() {
	switch n := s.random.IntN(20); {
	case n < 8:
		s.addGang()
	case n < 10:
		s.finishOne()
	case n < 12:
		if pods := s.podsIn(cluster.Bound); len(pods) > 0 {
			s.replace(pods[s.random.IntN(len(pods))])
		}
	case n < 16:
		if pods := s.podsIn(cluster.Leaving); len(pods) > 0 {
			s.replace(pods[:1+s.random.IntN(len(pods))]...)
		}
	case n < 17:
		s.Restart()
	default:
		s.Advance(time.Duration(s.random.IntN(90)) * time.Second)
	}
}

func (s *sharing) addGang() {
	s.serial++
	name, gpus := fmt.Sprint("gang-", s.serial), 1<<s.random.IntN(3)
	size := 1 + s.random.IntN(maxGPUs/gpus)
	group := sim.PodGroup(name, size)
	group.Spec.Queue = s.queues[s.random.IntN(len(s.queues))]
	if s.random.IntN(3) == 0 {
		group.Spec.MinMember = int32(1 + s.random.IntN(size))
	}
	if s.random.IntN(2) == 0 {
		group.Spec.MinResources = new(sim.Resources(fmt.Sprint("gpu=", int(group.Spec.MinMember)*gpus)))
	}
	objects, priority, cpus := []metav1.Object{group}, s.random.Int32N(3), 1+s.random.IntN(8*gpus)
	spreads := size <= 4 && s.random.IntN(5) == 0
	for i := range size {
		pod := sim.Pod(fmt.Sprint(name, "-", i), name, "worker", fmt.Sprint("gpu=", gpus), fmt.Sprint("cpu=", cpus))
		if pod.Spec.Priority = &priority; spreads {
			simtest.Apart(corev1.LabelHostname)(group, pod)
		}
		objects = append(objects, pod)
	}
	s.Apply(objects...)
}

func (s *sharing) podsIn(stage cluster.Stage) (pods []*corev1.Pod) {
	for _, uid := range slices.Sorted(maps.Keys(s.State.Pods)) {
		if pod := s.State.Pods[uid]; pod.Stage == stage {
			pods = append(pods, sim.Get(s.Sim, sim.Pod(pod.Name, "", "")))
		}
	}
	return pods
}

// replace does what a job's controller would.
func (s *sharing) replace(pods ...*corev1.Pod) {
	for _, pod := range pods {
		again := pod.DeepCopy()
		again.Spec.NodeName, again.DeletionTimestamp, again.Status = "", nil, corev1.PodStatus{Phase: corev1.PodPending}
		s.Delete(pod)
		s.Apply(again)
	}
}

// finishOne deletes a gang that runs, and reports whether there was one.
func (s *sharing) finishOne() bool {
	var running cluster.Set[*cluster.Gang]
	for _, gang := range s.State.Gangs {
		if gang.Group != nil && gang.Started() {
			running.Add(gang)
		}
	}
	if len(running) == 0 {
		return false
	}
	gang := cluster.Sorted(running)[s.random.IntN(len(running))]
	objects := []metav1.Object{sim.PodGroup(gang.Key.Name, 0)}
	for _, uid := range slices.Sorted(maps.Keys(gang.Pods)) {
		objects = append(objects, sim.Pod(gang.Pods[uid].Name, "", ""))
	}
	s.Delete(objects...)
	return true
}

func (s *sharing) checkQuotas() {
	onNode, inQueue := map[string]int64{}, map[string]int64{}
	for _, pod := range s.State.Pods {
		if node := pod.Location(); node != "" {
			onNode[node] += pod.Needs.Requests.Get(sim.GPU)
			for queue := range s.State.Lineage(pod.Gang.Group.Queue) {
				inQueue[queue.Name] += pod.Needs.Requests.Get(sim.GPU)
			}
		}
	}
	for name, used := range onNode {
		if used > s.State.Nodes[name].Allocatable.Get(sim.GPU) {
			s.t.Fatalf("%s uses %d GPUs", name, used)
		}
	}
	for name, used := range inQueue {
		if limit, set := s.State.Queues[name].Capability.Lookup(sim.GPU); set && used > limit {
			s.t.Fatalf("%s uses %d GPUs of %d", name, used, limit)
		}
	}
}

// checkVictims looks at each victim when it is first named.
func (s *sharing) checkVictims(plan *events.Placement, settings events.Settings) {
	taker := s.State.Gangs[plan.Group.Key()]
	for _, victim := range plan.Victims {
		gang := s.State.Gangs[victim.Group.Key()]
		if s.evicted.Has(victim.Pods[0]) || gang == nil || gang.Group == nil || taker.Group == nil {
			continue
		}
		for _, uid := range victim.Pods {
			if s.evicted.Add(uid); gang.Pods[uid] != nil && s.State.Now.Sub(gang.Pods[uid].Since) < settings.MinRunTime {
				s.t.Errorf("%s is evicted too young", uid)
			}
		}
		s.losses[victim.Group.Name]++
		left := 0
		for _, pod := range gang.Pods {
			if pod.Stage == cluster.Bound && !s.anyVictim(func(v events.Victim) bool { return slices.Contains(v.Pods, pod.UID) }) {
				left++
			}
		}
		whole := s.anyVictim(func(v events.Victim) bool { return v.Group == victim.Group && v.Whole })
		sameQueue := gang.Group.Queue == taker.Group.Queue
		switch {
		case !settings.Evict:
			s.t.Errorf("%s is evicted with eviction off", gang.Key)
		case (left == 0 && !whole) || (left > 0 && victim.Whole) || (left > 0 && left < gang.Group.MinMember):
			s.t.Errorf("%s is left with %d pods: %s", gang.Key, left, simtest.Describe(plan))
		case victim.Grounds == events.Preempted && (!sameQueue || s.State.Priority(gang) >= s.State.Priority(taker)):
			s.t.Errorf("%s may not preempt %s", taker.Key, gang.Key)
		case victim.Grounds == events.Reclaimed && (sameQueue || s.State.Queues[gang.Group.Queue].Unreclaimable):
			s.t.Errorf("%s may not reclaim from %s", taker.Key, gang.Key)
		}
	}
}

// anyVictim reports whether any plan has such an entry.
func (s *sharing) anyVictim(such func(events.Victim) bool) bool {
	for _, gang := range s.State.Gangs {
		if gang.Placement != nil && slices.ContainsFunc(gang.Placement.Victims, such) {
			return true
		}
	}
	return false
}

// calmDown lets evictions play out, and reports whether they stopped.
func (s *sharing) calmDown() bool {
	for quiet, steps := 0, 0; quiet < 20; steps++ {
		leaving := s.podsIn(cluster.Leaving)
		if quiet++; len(leaving) > 0 {
			quiet = 0
		}
		s.replace(leaving...)
		s.Advance(time.Minute)
		if s.checkQuotas(); steps == 200 {
			return false
		}
	}
	return true
}

func (s *sharing) checkEvictionsStop() {
	if !s.calmDown() {
		s.t.Fatal("evictions go on, long after the last arrival")
	}
	// New cores try every gang, so they would find whatever a lost wake-up has left. But they do not know who was evicted before.
	check, excused := s.OnDecision, false
	s.OnDecision = func(decision events.Event) {
		check(decision)
		if plan, is := decision.(*events.Placement); is && len(plan.Members)+len(plan.Victims) > 0 {
			if excused = excused || (len(plan.Victims) > 0 && s.losses[plan.Group.Name] > 0); !excused {
				s.t.Errorf("only a restart brought this: %s", simtest.Describe(decision))
			}
		}
	}
	s.Restart()
	s.OnDecision = check
}

func (s *sharing) finishAll() {
	for s.finishOne() {
		if !s.calmDown() {
			s.t.Fatal("evictions go on, long after a gang has ended")
		}
	}
}

func (s *sharing) checkEveryGangStarts() {
	s.finishAll()
	for _, gang := range s.State.Gangs {
		why, asks := s.State.Why(gang), gang.Asked.Get(sim.GPU)
		if why.Cause != events.NotFirst && (len(why.Owners) == 0 || asks <= why.Left.Get(sim.GPU)) {
			s.t.Errorf("%s waits in an empty cluster, and not for a guarantee: %+v", gang.Key, why)
		}
	}
	for _, name := range s.queues {
		queue := sim.Get(s.Sim, sim.Queue(name)).DeepCopy()
		queue.Spec.Guarantee.Resource = nil
		s.Apply(queue)
	}
	s.finishAll()
	for _, gang := range s.State.Gangs {
		s.t.Errorf("%s never started: %+v", gang.Key, s.State.Why(gang))
	}
}
