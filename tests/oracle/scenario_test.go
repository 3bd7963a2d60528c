package oracle

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/apis/core"
	_ "k8s.io/kubernetes/pkg/apis/core/install" // the defaults and conversions of pods
	podregistry "k8s.io/kubernetes/pkg/registry/core/pod"

	"github.com/muster-scheduler/muster/internal/sim"
)

type object interface {
	metav1.Object
	runtime.Object
}

// scenario is a cluster, and pods that are each judged as if they were the only one waiting.
type scenario struct {
	nodes      []*corev1.Node
	bound      []*corev1.Pod
	others     []object
	candidates []*corev1.Pod
}

const candidatesPerCluster = 10

// question asks whether a pod may go on a node.
type question struct {
	pod  *corev1.Pod
	node *corev1.Node
}

// verdict is fits, or else the reason why not.
type verdict string

const fits verdict = "the pod fits"

func (s *scenario) questions() (all []question) {
	for _, pod := range s.candidates {
		for _, node := range s.nodes {
			all = append(all, question{pod, node})
		}
	}
	return all
}

// cluster returns copies of everything but the candidates.
func (s *scenario) cluster() []object {
	all := slices.Concat(objectsOf(s.nodes), objectsOf(s.bound), s.others)
	for i := range all {
		all[i] = all[i].DeepCopyObject().(object)
	}
	return all
}

func objectsOf[T object](list []T) (all []object) {
	for _, item := range list {
		all = append(all, item)
	}
	return all
}

// addNodes adds roomy nodes, most of which are in a zone.
func (s *scenario) addNodes(d dice) {
	for i := range d.between(3, 6) {
		node := sim.Node(fmt.Sprint("node-", i))
		if !d.oneIn(8) {
			node.Labels[corev1.LabelTopologyZone] = pick(d, zones...)
		}
		s.nodes = append(s.nodes, node)
	}
}

var zones = []string{"east", "west", "north"}

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, UID: types.UID(name), ResourceVersion: "1"}
}

func namespaced(name string) metav1.ObjectMeta {
	meta := named(name)
	meta.Namespace = sim.Namespace
	return meta
}

func newPod(name string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: namespaced(name), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "image"}}}}
}

func ownedBy(pod *corev1.Pod) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(pod, corev1.SchemeGroupVersion.WithKind("Pod"))}
}

// created returns a pod as the API server would store it: with defaults, and with
// matchLabelKeys merged into its selectors. One that it would refuse is a fault of the test.
func created(pod *corev1.Pod) *corev1.Pod {
	var internal core.Pod
	var stored corev1.Pod
	legacyscheme.Scheme.Default(pod)
	must(legacyscheme.Scheme.Convert(pod, &internal, nil))
	podregistry.Strategy.PrepareForCreate(context.Background(), &internal)
	must(podregistry.Strategy.Validate(context.Background(), &internal).ToAggregate())
	must(legacyscheme.Scheme.Convert(&internal, &stored, nil))
	return &stored
}

// run creates a pod on a node.
func (s *scenario) run(pod *corev1.Pod, node *corev1.Node) *corev1.Pod {
	pod = created(pod)
	pod.Spec.NodeName, pod.Status.Phase = node.Name, corev1.PodRunning
	s.bound = append(s.bound, pod)
	return pod
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
