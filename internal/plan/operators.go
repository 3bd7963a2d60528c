package plan

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	resourcehelper "k8s.io/component-helpers/resource"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
)

// operators stand in for the controllers of other projects, as those are set up for Volcano. Each
// declares the fields that bear on placement, so that Muster needs none of the projects' modules.
var operators = map[schema.GroupVersionKind]func(*submission, *unstructured.Unstructured) error{
	{Group: "ray.io", Version: "v1", Kind: "RayCluster"}:                          (*submission).submitRayCluster,
	{Group: "ray.io", Version: "v1", Kind: "RayJob"}:                              (*submission).submitRayJob,
	{Group: "leaderworkerset.x-k8s.io", Version: "v1", Kind: "LeaderWorkerSet"}:   (*submission).submitLeaderWorkerSet,
	{Group: "sparkoperator.k8s.io", Version: "v1beta2", Kind: "SparkApplication"}: (*submission).submitSpark,
	schema.FromAPIVersionAndKind(events.JobSetAPIVersion, events.JobSetKind):      (*submission).submitJobSet,
	trainer.WithKind("TrainJob"):                                                  (*submission).submitTrainJob,
}

// custom is an object of such a kind.
type custom[Spec any] struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              Spec `json:"spec"`
}

// specOf takes the names of the fields that the kind has, and that a plan has no use for.
func specOf[Spec any](given *unstructured.Unstructured, unread []string) (*Spec, error) {
	object, err := decode(given, reflect.TypeFor[custom[Spec]](), unread)
	if err != nil {
		return nil, err
	}
	return &object.(*custom[Spec]).Spec, nil
}

func ownedBy(owner *unstructured.Unstructured, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: owner.GetNamespace(), Name: name, OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())},
	}
}

// podSet is a number of like pods. They are named PREFIX-0 and so on, unless there is only ever one.
type podSet struct {
	prefix   string
	count    int64
	single   bool
	template *corev1.PodTemplateSpec
}

// members makes the facts of the pods of a group, and leaves it to the caller to apply them.
func (s *submission) members(owner *unstructured.Unstructured, group string, sets []podSet) (facts []*events.Pod, err error) {
	for _, set := range sets {
		if err := s.checkCount(set.prefix, set.count); err != nil {
			return nil, err
		}
		for i := range set.count {
			name := set.prefix
			if !set.single {
				name = fmt.Sprint(name, "-", i)
			}
			fact, err := s.podFact(member(set.template, ownedBy(owner, name), group))
			if err != nil {
				return nil, err
			}
			facts = append(facts, fact)
		}
	}
	return facts, nil
}

// member returns a pod of a group, which may be empty, with the labels and annotations of its template beneath those of meta.
func member(template *corev1.PodTemplateSpec, meta metav1.ObjectMeta, group string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: meta, Spec: *template.Spec.DeepCopy()}
	pod.Labels, pod.Annotations = merged(template.Labels, meta.Labels), merged(template.Annotations, meta.Annotations)
	if group != "" {
		pod.Annotations[scheduling.KubeGroupNameAnnotationKey] = group
	}
	return pod
}

// merged returns a new map, in which the later ones prevail.
func merged[Map ~map[K]V, K comparable, V any](all ...Map) Map {
	sum := Map{}
	for _, each := range all {
		maps.Copy(sum, each)
	}
	return sum
}

func (s *submission) checkCount(of string, count int64) error {
	if count < 0 {
		return fmt.Errorf("%s would have %d pods", of, count)
	}
	return s.checkSize(int(min(count, maxPods+1)))
}

// addRequests adds to a minResources what some pods request.
func addRequests(sum corev1.ResourceList, pod *corev1.PodSpec, count int64) {
	for name, each := range resourcehelper.PodRequests(&corev1.Pod{Spec: *pod}, resourcehelper.PodResourcesOptions{}) {
		total := sum[name]
		each.Mul(count)
		total.Add(each)
		sum[name] = total
	}
}

// sequel is what a controller does once a gang has its room, as a driver then creates its executors.
type sequel struct {
	gang types.NamespacedName
	// steps each wait for the gang to start.
	steps []func() error
}

func (s *submission) follow(gang types.NamespacedName, steps ...func() error) {
	if len(steps) > 0 {
		s.sequels = append(s.sequels, &sequel{gang, steps})
	}
}

// launch submits a group with its first pods. The later ones follow once those have their room.
func (s *submission) launch(group *scheduling.PodGroup, first, later []*events.Pod) error {
	s.create(group)
	s.submitGroup(group)
	if len(later) > 0 {
		s.follow(types.NamespacedName{Namespace: group.Namespace, Name: group.Name}, func() error { return s.enter(nil, later...) })
	}
	return s.enter(nil, first...)
}

// launchSets is launch for pods that the group's owner makes from templates.
func (s *submission) launchSets(owner *unstructured.Unstructured, group *scheduling.PodGroup, first, later []podSet) error {
	firstPods, err := s.members(owner, group.Name, first)
	if err != nil {
		return err
	}
	laterPods, err := s.members(owner, group.Name, later)
	if err != nil {
		return err
	}
	return s.launch(group, firstPods, laterPods)
}

// carryOn takes the next step of each gang that is ready for it, and reports whether there was one.
func (s *submission) carryOn() (went bool, err error) {
	for _, next := range s.sequels {
		if gang := s.Gangs[next.gang]; gang == nil || len(gang.Pods) == 0 || starts(s.State, gang) { // a JobSet's first step may be another scheduler's
			if err := next.steps[0](); err != nil {
				return false, err
			}
			next.steps, went = next.steps[1:], true
		}
	}
	s.sequels = slices.DeleteFunc(s.sequels, func(next *sequel) bool { return len(next.steps) == 0 })
	return went, nil
}
