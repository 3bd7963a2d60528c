package preemption_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/muster-scheduler/muster/internal/sim"
)

const manyNodes = 2000

func TestAGangThatFitsNoDomainDoesNotUseUpTheBudgetOfOthers(t *testing.T) {
	for name, edit := range map[string]func(*corev1.Pod){
		"too large":    func(pod *corev1.Pod) { pod.Spec.Containers[0].Resources.Requests = sim.Resources("gpu=5") },
		"no such node": func(pod *corev1.Pod) { pod.Spec.NodeSelector = map[string]string{"no": "such"} },
		"repels its own": func(pod *corev1.Pod) {
			pod.Spec.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: onOneNode()}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := fullNodes()
			check(t, "its victims", victimsOf(s, pair(edit)...), 0)
			urgent := sim.Pod("urgent", "urgent", "", "gpu=8")
			urgent.Spec.Priority = new(int32(1))
			check(t, "the next gang's victims", victimsOf(s, sim.PodGroup("urgent", 1), urgent), 1)
		})
	}
}

func TestTheOnlyDomainThatCouldHoldEveryMemberIsFound(t *testing.T) {
	s := fullNodes()
	// The second member could run on any node but for a pod that may not be evicted.
	var others []metav1.Object
	for i := range manyNodes {
		if i != manyNodes/2 {
			pod := sim.Pod(fmt.Sprint("foreign-", i), "", "", "cpu=1")
			pod.Annotations, pod.Spec.SchedulerName, pod.Spec.NodeName = nil, corev1.DefaultSchedulerName, fmt.Sprint("node-", i)
			others = append(others, pod)
		}
	}
	s.Apply(others...)
	needsCPU := func(pod *corev1.Pod) { pod.Spec.Containers[0].Resources.Requests = sim.Resources("gpu=4", "cpu=1") }
	check(t, "victims", victimsOf(s, pair(needsCPU)...), 1)
}

// fullNodes each have a gang that takes all their GPUs.
func fullNodes() *sim.Sim {
	settings := sim.Settings()
	settings.Evict = true
	s := sim.New(settings)
	var objects []metav1.Object
	for i := range manyNodes {
		name := fmt.Sprint("node-", i)
		pod := sim.Pod(name, name, "", "gpu=8")
		pod.Spec.NodeName, pod.Status.Phase = name, corev1.PodRunning
		objects = append(objects, sim.Node(name, "gpu=8", "cpu=1"), sim.PodGroup(name, 1), pod)
	}
	s.Apply(objects...)
	s.Paused = true
	return s
}

func onOneNode() []corev1.PodAffinityTerm {
	return []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"gang": "pair"}}}}
}

// pair is a gang of two pods that must share a node.
func pair(editSecond func(*corev1.Pod)) []metav1.Object {
	member := func(name string) *corev1.Pod {
		pod := sim.Pod(name, "pair", name, "gpu=4")
		pod.Spec.Priority = new(int32(1))
		pod.Spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: onOneNode()}}
		return pod
	}
	second := member("second")
	editSecond(second)
	return []metav1.Object{sim.PodGroup("pair", 2), member("first"), second}
}

// victimsOf submits a PodGroup and its pods, and counts the gangs that it evicts at once.
func victimsOf(s *sim.Sim, objects ...metav1.Object) int {
	s.Apply(objects...)
	return len(s.State.Pods[objects[1].GetUID()].Gang.Victims())
}
