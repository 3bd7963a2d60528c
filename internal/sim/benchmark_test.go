package sim_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/internal/sim/simtest"
)

// busyCluster has five kinds of node in racks of 20, blocks of 500 and three zones,
// with 20 pods of random sizes on each. About half of the GPUs are taken.
func busyCluster(nodes int) *sim.Sim {
	s := sim.New(sim.Settings("block", "rack"))
	random := rand.New(rand.NewPCG(1, 2))
	kinds := []struct{ cpus, gpus int }{{64, 0}, {96, 8}, {128, 8}, {64, 4}, {192, 8}}
	objects := classes()
	for i := range nodes {
		kind := kinds[random.IntN(len(kinds))]
		node := sim.Node(fmt.Sprint("node-", i), fmt.Sprint("cpu=", kind.cpus), fmt.Sprint("gpu=", kind.gpus))
		node.Labels["rack"], node.Labels["block"], node.Labels["zone"] = fmt.Sprint(i/20), fmt.Sprint(i/500), fmt.Sprint(i/500%3)
		objects = append(append(objects, node), equipment(node.Name)...)
		gpus := random.IntN(kind.gpus + 1)
		for j := range 20 {
			pod := sim.Pod(fmt.Sprint("running-", i, "-", j), fmt.Sprint("app-", random.IntN(nodes)), "server",
				fmt.Sprint("cpu=", 100+random.IntN(3000), "m"), fmt.Sprint("memory=", 1+random.IntN(16), "Gi"), fmt.Sprint("gpu=", min(1, max(0, gpus-j))))
			pod.Annotations, pod.Spec.SchedulerName, pod.Spec.NodeName = nil, corev1.DefaultSchedulerName, node.Name
			objects = append(objects, pod)
		}
	}
	s.Apply(objects...)
	s.Paused = true
	return s
}

// variant changes a plain gang.
type variant struct {
	name string
	edit func(*scheduling.PodGroup, *corev1.Pod)
	// claim, if set, gives a pod a claim and returns it.
	claim   func(*corev1.Pod) metav1.Object
	refused bool
}

var variants = []variant{
	{name: "plain", edit: simtest.Plain},
	{name: "anti-affinity", edit: simtest.Apart(corev1.LabelHostname)},
	{name: "spread", edit: simtest.Spread("zone", corev1.DoNotSchedule)},
	{name: "soft-spread", edit: simtest.Spread("zone", corev1.ScheduleAnyway)},
	{name: "hard-topology", edit: simtest.Within(2)},
	{name: "task-topology", edit: func(group *scheduling.PodGroup, _ *corev1.Pod) {
		group.Annotations = map[string]string{events.AffinityAnnotation: "server,worker", events.AntiAffinityAnnotation: "server"}
	}},
	{name: "volumes", edit: simtest.Plain, claim: volumeClaim("1Gi")},
	{name: "devices", edit: simtest.Plain, claim: deviceClaim("true")},
	{name: "refused-volumes", refused: true, edit: simtest.Plain, claim: volumeClaim("2Ti")},
	{name: "refused-devices", refused: true, edit: simtest.Plain, claim: deviceClaim("false")},
	{name: "refused-too-big", refused: true, edit: func(_ *scheduling.PodGroup, pod *corev1.Pod) {
		pod.Spec.Containers[0].Resources.Requests = sim.Resources("cpu=190")
	}},
	{name: "refused-anti-affinity", refused: true, edit: simtest.Apart("zone")},
	{name: "refused-topology", refused: true, edit: func(group *scheduling.PodGroup, pod *corev1.Pod) {
		simtest.Within(1)(group, pod)
		pod.Spec.Containers[0].Resources.Requests = sim.Resources("gpu=8")
	}},
	// No count rules this one out, so the search uses its whole budget.
	{name: "refused-by-search", refused: true, edit: func(group *scheduling.PodGroup, pod *corev1.Pod) {
		simtest.Spread("zone", corev1.DoNotSchedule)(group, pod)
		if pod.Labels["role"] == "worker" {
			pod.Spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{
				RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: "zone", LabelSelector: &metav1.LabelSelector{
					MatchLabels: map[string]string{"gang": pod.Labels["gang"], "role": "worker"},
				}}},
			}}
		}
	}},
}

// gangOf has one role if it is small, and else three.
func gangOf(name string, size, serial int, v variant) (pods, others []metav1.Object) {
	group := sim.PodGroup(name, size)
	for i := range size {
		role, amounts := "worker", []string{"cpu=4", "memory=16Gi", "gpu=1"}
		if size > 8 && i == 0 {
			role, amounts = "chief", []string{"cpu=2", "memory=4Gi"}
		} else if size > 8 && i%16 == 0 {
			role, amounts = "server", []string{"cpu=8", "memory=32Gi"}
		}
		pod := sim.Pod(fmt.Sprint(name, "-", role, "-", i), name, role, amounts...)
		v.edit(group, pod)
		// No two gangs are alike, so that none is answered from a cache.
		pod.Spec.Overhead = sim.Resources(fmt.Sprint("memory=", serial))
		if pods = append(pods, pod); v.claim != nil {
			others = append(others, v.claim(pod))
		}
	}
	return pods, append(others, group)
}

// BenchmarkAllocator reports the time in the allocator's core, from the arrival
// of a gang's pods until its placement or its refusal has been read back.
func BenchmarkAllocator(b *testing.B) {
	for _, nodes := range []int{5000, 50000} {
		b.Run(fmt.Sprint("nodes=", nodes), func(b *testing.B) {
			s := busyCluster(nodes)
			for _, size := range []int{8, 1024, 8192} {
				for _, v := range variants {
					if size <= nodes {
						b.Run(fmt.Sprint("pods=", size, "/", v.name), func(b *testing.B) { timeGangs(b, s, size, v) })
					}
				}
			}
		})
	}
}

func timeGangs(b *testing.B, s *sim.Sim, size int, v variant) {
	b.Helper()
	var spent time.Duration
	one := func(serial int) time.Duration {
		pods, others := gangOf(fmt.Sprint("gang-", serial), size, serial, v)
		s.Apply(others...)
		before := s.Spent[events.Allocator]
		s.Apply(pods...)
		took := s.Spent[events.Allocator] - before
		if placed := s.State.Pods[pods[0].GetUID()].Assignment.Node != ""; placed == v.refused {
			b.Fatalf("placed is %t: %+v", placed, s.State.Why(s.State.Pods[pods[0].GetUID()].Gang))
		}
		s.Delete(append(pods, others...)...)
		s.Advance(time.Minute)
		return took
	}
	one(0)
	for i := 1; b.Loop(); i++ {
		spent += one(i)
	}
	b.ReportMetric(float64(spent)/float64(b.N), "ns/op")
}
