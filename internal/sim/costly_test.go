package sim_test

import (
	"fmt"
	"regexp"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/reason"
)

// costly is a tenant's objects. says is what the gang "odd" is told, or empty if it runs or there is none.
type costly struct {
	name    string
	objects func() []metav1.Object
	says    string
}

func madeUp(owner, count int) corev1.ResourceList {
	list := corev1.ResourceList{}
	for i := range count {
		list[corev1.ResourceName(fmt.Sprintf("x.io/r%d-%d", owner, i))] = resource.MustParse("1")
	}
	return list
}

func times[T any](count int, each func(i int) T) (all []T) {
	for i := range count {
		all = append(all, each(i))
	}
	return all
}

// oddGang needs all its pods.
func oddGang(pods int, edit func(i int, group *scheduling.PodGroup, pod *corev1.Pod)) func() []metav1.Object {
	return func() []metav1.Object {
		group := sim.PodGroup("odd", pods)
		return append([]metav1.Object{group}, times(pods, func(i int) metav1.Object {
			pod := sim.Pod(fmt.Sprint("odd-", i), "odd", "worker", "cpu=10m")
			pod.Labels["index"] = strconv.Itoa(i)
			edit(i, group, pod)
			return pod
		})...)
	}
}

func oddPods(pods int, edit func(i int, pod *corev1.PodSpec)) func() []metav1.Object {
	return oddGang(pods, func(i int, _ *scheduling.PodGroup, pod *corev1.Pod) { edit(i, &pod.Spec) })
}

func manyOf(count int, each func(i int) metav1.Object) func() []metav1.Object {
	return func() []metav1.Object { return times(count, each) }
}

func asksFor(names int) func(int, *corev1.PodSpec) {
	return func(i int, pod *corev1.PodSpec) { pod.Containers[0].Resources.Requests = madeUp(i, names) }
}

func tolerates(count int) func(int, *corev1.PodSpec) {
	return func(i int, pod *corev1.PodSpec) {
		pod.Tolerations = times(count, func(j int) corev1.Toleration { return corev1.Toleration{Key: fmt.Sprint(i, "-", j)} })
	}
}

func selects(terms int) func(int, *corev1.PodSpec) {
	return func(_ int, pod *corev1.PodSpec) {
		pod.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
			NodeSelectorTerms: times(terms, func(j int) corev1.NodeSelectorTerm {
				return corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: strconv.Itoa(j), Operator: corev1.NodeSelectorOpExists}}}
			}),
		}}}
	}
}

// shuns gives each pod terms of its own, which match every pod.
func shuns(terms int) func(int, *corev1.PodSpec) {
	return func(i int, pod *corev1.PodSpec) {
		pod.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: times(terms, func(j int) corev1.PodAffinityTerm {
				return corev1.PodAffinityTerm{TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{
					MatchLabels:      map[string]string{"gang": "odd"},
					MatchExpressions: []metav1.LabelSelectorRequirement{{Key: fmt.Sprint("k", i, "-", j), Operator: metav1.LabelSelectorOpDoesNotExist}},
				}}
			}),
		}}
	}
}

// crowds gives each pod a size of its own, and terms that keep it from all the others within a topology key.
func crowds(key string, terms, kinds int) func(int, *corev1.PodSpec) {
	return func(i int, pod *corev1.PodSpec) {
		shuns(terms)(i%kinds, pod)
		for j := range terms {
			pod.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[j].TopologyKey = key
		}
		pod.Containers[0].Resources.Requests = sim.Resources(fmt.Sprint("memory=", i+1))
	}
}

func listens(ports int) func(int, *corev1.PodSpec) {
	return func(i int, pod *corev1.PodSpec) {
		pod.Containers[0].Ports = times(ports, func(j int) corev1.ContainerPort { return corev1.ContainerPort{HostPort: int32(1 + i*ports + j)} })
	}
}

func mounts(claims int) func(int, *corev1.PodSpec) {
	return func(_ int, pod *corev1.PodSpec) {
		pod.Volumes = times(claims, func(j int) corev1.Volume {
			return corev1.Volume{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: strconv.Itoa(j)}}}
		})
	}
}

func foreign(edit func(int, *corev1.PodSpec)) func(int) metav1.Object {
	return func(i int) metav1.Object {
		pod := sim.Pod(fmt.Sprint("foreign-", i), "none", "server")
		pod.Namespace, pod.Annotations, pod.Spec.SchedulerName, pod.Spec.NodeName = "other", nil, corev1.DefaultSchedulerName, fmt.Sprint("node-", i%costlyNodes)
		edit(i, &pod.Spec)
		return pod
	}
}

func subgroups(policies, size int32) func(int, *scheduling.PodGroup, *corev1.Pod) {
	return func(i int, group *scheduling.PodGroup, _ *corev1.Pod) {
		if i == 0 {
			group.Spec.SubGroupPolicy = times(int(policies), func(int) scheduling.SubGroupPolicySpec {
				return scheduling.SubGroupPolicySpec{Name: "each", MatchLabelKeys: []string{"index"}, SubGroupSize: &size, MinSubGroups: &group.Spec.MinMember}
			})
		}
	}
}

const costlyNodes = 500

var costlyTenants = []costly{
	{"pods with 6000 resources", oddPods(5, asksFor(6000)), "Pod odd-0 uses more than 128 kinds of resource"},
	{"pods with 127 resources each", oddPods(2, asksFor(127)), "insufficient x.io/r"},
	{"a gang with 10000 resources", oddPods(2000, asksFor(5)), "needs 10001 kinds of resource at once, and the limit is 256"},
	{"gangs with resources of their own", manyOf(4000, func(i int) metav1.Object {
		name := fmt.Sprint("one-", i/2)
		if i%2 == 0 {
			group := sim.PodGroup(name, 1)
			group.Spec.MinResources = new(madeUp(i, 20))
			return group
		}
		pod := sim.Pod(name, name, "worker")
		asksFor(20)(i, &pod.Spec)
		return pod
	}), ""},
	{"bound pods with resources of their own", manyOf(2000, foreign(asksFor(20))), ""},
	{"bound pods with 6000 resources", manyOf(5, foreign(asksFor(6000))), ""},
	{"bound pods with 500 terms", manyOf(50, foreign(shuns(500))), ""},
	{"minResources with 6000 resources", oddGang(1, func(_ int, group *scheduling.PodGroup, _ *corev1.Pod) {
		group.Spec.MinResources = new(madeUp(0, 6000))
	}), "spec.minResources: Too many: 6000: must have at most 128 items"},
	{"a queue with 6000 resources", func() []metav1.Object {
		queue := sim.Queue("odd")
		queue.Spec.Capability, queue.Spec.Deserved = madeUp(0, 6000), madeUp(1, 6000)
		return append(oddGang(1, func(_ int, group *scheduling.PodGroup, _ *corev1.Pod) { group.Spec.Queue = "odd" })(), queue)
	}, `Queue "odd" cannot be used until it is mended: spec.capability: Too many`},
	{"nodes with 6000 resources", manyOf(5, func(i int) metav1.Object {
		node := sim.Node(fmt.Sprint("odd-", i))
		node.Status.Allocatable = madeUp(i, 6000)
		return node
	}), ""},
	{"5000 tolerations", oddPods(5, tolerates(5000)), "more than 256 tolerations"},
	{"256 tolerations", oddPods(50, tolerates(256)), ""},
	{"3000 node affinity terms", oddPods(5, selects(3000)), "more than 1024 requirements"},
	{"1024 node affinity terms", oddPods(5, selects(1024)), "not matching the node selector"},
	{"1000 anti-affinity terms", oddPods(5, shuns(1000)), "more than 64 pod anti-affinity terms"},
	{"64 anti-affinity terms each", oddPods(16, shuns(64)), ""},
	{"64 anti-affinity terms each, and one domain", oddPods(16, crowds("os", 64, 16)), "room for 1 of"},
	{"the same 64 terms, and too few nodes", oddPods(costlyNodes+10, crowds(corev1.LabelHostname, 64, 1)), "room for 500 of"},
	{"an anti-affinity term each, and one domain", oddPods(128, crowds("os", 1, 128)), "room for 1 of"},
	{"64 spread constraints each, and one domain", oddPods(16, func(i int, pod *corev1.PodSpec) {
		crowds("os", 1, 1)(i, pod)
		pod.TopologySpreadConstraints = times(63, func(j int) corev1.TopologySpreadConstraint {
			other := metav1.LabelSelectorRequirement{Key: fmt.Sprint("k", i, "-", j), Operator: metav1.LabelSelectorOpDoesNotExist}
			return corev1.TopologySpreadConstraint{
				MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.DoNotSchedule,
				LabelSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{other}},
			}
		})
	}), "room for 1 of"},
	{"the same 1024 host ports, and too few nodes", oddPods(costlyNodes+10, func(_ int, pod *corev1.PodSpec) { listens(1024)(0, pod) }), "room for 500 of"},
	{"an anti-affinity term each", oddPods(128, shuns(1)), ""},
	{"an anti-affinity term each, in a large gang", oddPods(1024, shuns(1)), "needs 1048576 pairs of an anti-affinity term"},
	{"a gang with 2000 terms", oddPods(1000, shuns(2)), "needs 2000 different affinity terms"},
	{"5000 host ports", oddPods(5, listens(5000)), "more than 1024 host ports"},
	{"1024 host ports", oddPods(1, listens(1024)), ""},
	{"a host port each", oddPods(1024, listens(1)), ""},
	{"5000 volumes", oddPods(5, mounts(5000)), "more than 256 volume claims"},
	{"a role each", oddGang(4000, func(i int, group *scheduling.PodGroup, pod *corev1.Pod) {
		if i == 0 {
			group.Spec.MinTaskMember = map[string]int32{}
		}
		role := fmt.Sprint("role-", i)
		group.Spec.MinTaskMember[role], pod.Annotations["volcano.sh/task-spec"] = 1, role
	}), ""},
	{"a size each", oddPods(4000, func(i int, pod *corev1.PodSpec) {
		pod.Containers[0].Resources.Requests = sim.Resources(fmt.Sprint("memory=", i+1))
	}), ""},
	{"a size each, and too few nodes", oddPods(4000, func(i int, pod *corev1.PodSpec) {
		pod.Containers[0].Resources.Requests = sim.Resources("cpu=33", fmt.Sprint("memory=", i+1))
	}), "insufficient free cpu"},
	{"a subgroup each", oddGang(4000, subgroups(1, 1)), ""},
	{"subgroups of 2147483647", oddGang(4000, subgroups(1, 1<<31-1)), "Only 0 of the 4000 subgroups"},
	{"2000 subgroup policies", oddGang(5, subgroups(2000, 1)), "spec.subGroupPolicy: Too many"},
}

func nodesForCostly() *sim.Sim {
	s := sim.New(sim.Settings())
	s.Apply(times(costlyNodes, func(i int) metav1.Object {
		node := sim.Node(fmt.Sprint("node-", i), "gpu=8")
		node.Labels["os"] = "linux"
		return node
	})...)
	return s
}

// The time that each takes is BenchmarkCostlyTenant's to say.
func TestCostlyTenantIsToldAndHarmsNoOther(t *testing.T) {
	t.Parallel()
	for _, c := range costlyTenants {
		t.Run(c.name, func(t *testing.T) {
			s := nodesForCostly()
			s.Apply(c.objects()...)
			s.Advance(2 * time.Second)
			s.Apply(waitingGang("fine", "default", 8, 1, 0)...)
			gang := func(name string) *cluster.Gang {
				return s.State.Gangs[types.NamespacedName{Namespace: sim.Namespace, Name: name}]
			}
			if bound := gang("fine").Tally[cluster.Bound]; bound != 8 {
				t.Errorf("%d pods of the other gang are bound, want 8", bound)
			}
			var said string
			if odd := gang("odd"); odd != nil && !odd.Started() {
				said = reason.Message(s.State.Why(odd))
			}
			if (said == "") != (c.says == "") || !regexp.MustCompile(c.says).MatchString(said) {
				t.Errorf("the gang is told %q, want %q", said, c.says)
			}
			total := s.State.Queues[events.RootQueue].Total
			if names := len(total.Used) + len(total.Asked) + len(s.State.Foreign); names > 12 {
				t.Errorf("the totals that every gang adds to have %d amounts, want only those of real resources", names)
			}
		})
	}
}

// BenchmarkCostlyTenant reports the time that the cores spend on the tenant, and then on each gang of another.
func BenchmarkCostlyTenant(b *testing.B) {
	for _, c := range costlyTenants {
		b.Run(c.name, func(b *testing.B) {
			s := nodesForCostly()
			clear(s.Spent)
			s.Apply(c.objects()...)
			s.Advance(2 * time.Second)
			spent := s.Spent[events.Allocator] + s.Spent[events.Admission]
			for b.Loop() {
				gang := waitingGang("fine", "default", 8, 1, 0)
				s.Apply(gang...)
				s.Delete(gang...)
			}
			b.ReportMetric(spent.Seconds(), "tenant-s")
		})
	}
}
