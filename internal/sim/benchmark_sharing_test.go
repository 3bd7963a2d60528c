package sim_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/shared/cluster"
)

const fullNodes, manyQueues = 5000, 1000

// fullCluster has 1,000 queues under 10 parents, and 5,000 nodes whose 8 GPUs are all taken by gangs of 8 pods, half of them elastic.
// Each node has 12 more pods, which take no GPU. A rack has 16 nodes, and a block 256.
func fullCluster(settings events.Settings, rootAmounts ...string) *sim.Sim {
	s := sim.New(settings)
	objects := []metav1.Object{sim.Queue(events.RootQueue, rootAmounts...)}
	for i := range manyQueues + 10 {
		queue := sim.Queue(fmt.Sprint("queue-", i))
		if queue.Spec.Weight = int32(1 + i%3); i < manyQueues {
			queue.Spec.Parent = fmt.Sprint("queue-", manyQueues+i%10)
		}
		objects = append(objects, queue)
	}
	for i := range fullNodes {
		group := sim.PodGroup(fmt.Sprint("running-", i), 8-i%2*4)
		group.Spec.Queue = fmt.Sprint("queue-", i%(manyQueues-1))
		node := sim.Node(fmt.Sprint("node-", i), "gpu=8")
		node.Labels["rack"], node.Labels["block"] = fmt.Sprint(i/16), fmt.Sprint(i/256)
		objects = append(objects, node, group)
	}
	for i := range fullNodes * 20 {
		pod := sim.Pod(fmt.Sprint("pod-", i), fmt.Sprint("running-", i%fullNodes), "worker", "cpu=2", "memory=8Gi", "gpu=1")
		pod.Spec.NodeName, pod.Status.Phase = fmt.Sprint("node-", (i+i/fullNodes/2)%fullNodes), corev1.PodRunning
		if i >= fullNodes*8 {
			pod.Annotations, pod.Spec.SchedulerName, pod.Spec.Containers[0].Resources.Requests = nil, corev1.DefaultSchedulerName, sim.Resources("cpu=1")
		}
		objects = append(objects, pod)
	}
	s.Apply(objects...)
	return s
}

func waitingGang(name, queue string, size, gpus int, priority int32) []metav1.Object {
	group := sim.PodGroup(name, size)
	group.Spec.Queue, group.Spec.MinResources = queue, new(sim.Resources(fmt.Sprint("gpu=", size*gpus)))
	objects := []metav1.Object{group}
	for i := range size {
		pod := sim.Pod(fmt.Sprint(name, "-", i), name, "worker", fmt.Sprint("cpu=", 2*gpus), fmt.Sprint("memory=", 8+size%5, "Gi"), fmt.Sprint("gpu=", gpus))
		pod.Spec.Priority, objects = &priority, append(objects, pod)
	}
	return objects
}

func coreTime(s *sim.Sim) (spent time.Duration) {
	for _, each := range s.Spent {
		spent += each
	}
	return spent
}

// BenchmarkBacklog reports the time in all the cores that one finished pod causes, with 10,000 gangs waiting.
// That includes starting whichever gang then fits.
func BenchmarkBacklog(b *testing.B) {
	for _, v := range []struct {
		name  string
		holds bool
		evict bool
		root  []string
		// guarantee is each queue's. They use about 40 GPUs, but for one that uses none.
		guarantee []string
	}{
		{name: "for-nodes"},
		{name: "with-holds", holds: true},
		{name: "with-holds-and-eviction", holds: true, evict: true},
		{name: "for-quota", root: []string{fmt.Sprint("gpu=", fullNodes*8)}},
		{name: "beside-guarantees", guarantee: []string{"gpu=36"}},
		{name: "beside-guarantees-with-holds", guarantee: []string{"gpu=36"}, holds: true},
	} {
		b.Run(v.name, func(b *testing.B) {
			settings := sim.Settings()
			settings.Evict, settings.MinRunTime = v.evict, 24*time.Hour
			if v.holds {
				settings.HoldAfter = time.Second
			}
			s, random := fullCluster(settings, v.root...), rand.New(rand.NewPCG(3, 4))
			var objects []metav1.Object
			for i := 0; v.guarantee != nil && i < manyQueues; i++ {
				queue := sim.Get(s, sim.Queue(fmt.Sprint("queue-", i))).DeepCopy()
				queue.Spec.Guarantee.Resource, objects = sim.Resources(v.guarantee...), append(objects, queue)
			}
			for i := range 10_000 {
				objects = append(objects, waitingGang(fmt.Sprint("waiting-", i), fmt.Sprint("queue-", i%manyQueues), 1+random.IntN(8), 1<<random.IntN(4), 0)...)
			}
			s.Apply(objects...)
			s.Advance(time.Minute)
			runtime.GC()
			before, order := coreTime(s), random.Perm(fullNodes*8)
			for i := 0; b.Loop(); i++ {
				pod := sim.Get(s, sim.Pod(fmt.Sprint("pod-", order[i]), "", "")).DeepCopy()
				pod.Status.Phase = corev1.PodSucceeded
				s.Apply(pod)
			}
			b.ReportMetric(float64(coreTime(s)-before)/float64(b.N), "ns/op")
		})
	}
}

// BenchmarkEviction reports the time in the allocator's core from the arrival of a gang in a full cluster until its plan has been read back.
func BenchmarkEviction(b *testing.B) {
	settings := sim.Settings("block", "rack")
	settings.Evict = true
	s := fullCluster(settings)
	s.Paused = true
	// The last queue uses nothing, and is guaranteed enough for any of these gangs.
	for _, name := range []string{"queue-999", "queue-1009"} {
		queue := sim.Get(s, sim.Queue(name)).DeepCopy()
		queue.Spec.Guarantee.Resource = sim.Resources("gpu=10000")
		s.Apply(queue)
	}
	for _, v := range []struct {
		name, queue string
		size, gpus  int
		within      string
	}{
		{"preempt-8", "queue-0", 8, 1, ""},
		{"preempt-8-in-a-rack", "queue-0", 8, 1, "rack"},
		{"reclaim-8", "queue-999", 8, 1, ""},
		{"reclaim-8-nodes", "queue-999", 8, 8, ""},
		{"reclaim-128-nodes", "queue-999", 128, 8, ""},
		{"reclaim-1024", "queue-999", 1024, 1, ""},
		{"reclaim-64-in-a-rack", "queue-999", 64, 1, "rack"},
		{"reclaim-16-nodes-in-a-rack", "queue-999", 16, 8, "rack"},
		{"reclaim-128-nodes-in-a-block", "queue-999", 128, 8, "block"},
	} {
		b.Run(v.name, func(b *testing.B) {
			var spent time.Duration
			for b.Loop() {
				runtime.GC() // or the set-up's garbage is collected on the plan's time
				objects, before := waitingGang("urgent", v.queue, v.size, v.gpus, 1), s.Spent[events.Allocator]
				if v.within != "" {
					objects[0].(*scheduling.PodGroup).Spec.NetworkTopology = &scheduling.NetworkTopologySpec{Mode: scheduling.HardNetworkTopologyMode, HighestTierName: v.within}
				}
				s.Apply(objects...)
				spent += s.Spent[events.Allocator] - before
				if gang := s.State.Pods[objects[1].GetUID()].Gang; gang.Placement == nil || gang.Tally[cluster.Assigned] > 0 {
					b.Fatalf("it evicts nothing: %+v", s.State.Why(gang))
				}
				s.Delete(objects...)
				s.Advance(time.Minute)
			}
			b.ReportMetric(float64(spent)/float64(b.N), "ns/op")
		})
	}
}
