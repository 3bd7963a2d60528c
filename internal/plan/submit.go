package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	native "k8s.io/api/scheduling/v1beta1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"
	topology "volcano.sh/apis/pkg/apis/topology/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/ref"
	"github.com/muster-scheduler/muster/internal/trial"
	"github.com/muster-scheduler/muster/services/watcher"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// submission stands in for the API server and the controllers: it turns objects into the facts that they would lead to.
type submission struct {
	*trial.Cluster
	namespace string
	// gangs are those that have gained a PodGroup or pods, in order.
	gangs   []types.NamespacedName
	joined  cluster.Set[types.NamespacedName]
	sequels []*sequel
	notes   []string

	deviceTemplates map[types.NamespacedName]*resourceapi.ResourceClaimTemplate
	runtimes        map[runtimeKey]*unstructured.Unstructured
	pods, ignored   int
}

// workloadKinds come after what they may refer to, in whatever order the manifests have them.
var workloadKinds = []string{"Pod", "Job", "Deployment", "ReplicaSet", "StatefulSet", "MPIJob", "PaddleJob", "PyTorchJob", "TFJob"}

func (s *submission) submitAll(objects []*unstructured.Unstructured) error {
	rank := func(object *unstructured.Unstructured) int {
		if slices.Contains(workloadKinds, object.GetKind()) || operators[object.GroupVersionKind()] != nil {
			return 2
		} else if object.GetKind() == "PersistentVolumeClaim" {
			return 1
		}
		return 0
	}
	for _, object := range slices.SortedStableFunc(slices.Values(objects), func(a, b *unstructured.Unstructured) int { return rank(a) - rank(b) }) {
		if err := s.submit(object.DeepCopy()); err != nil {
			return fmt.Errorf("%s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

func (s *submission) submit(given *unstructured.Unstructured) error {
	given.SetNamespace(cmp.Or(given.GetNamespace(), s.namespace))
	s.create(given)
	if isJob(given) {
		return s.submitJob(given)
	}
	if isRuntime(given) {
		s.runtimes[keyOfRuntime(given.GetKind(), given.GetNamespace(), given.GetName())] = given
		return nil
	}
	if operator := operators[given.GroupVersionKind()]; operator != nil {
		s.replace(given)
		return operator(s, given)
	}
	if !knownTypes().Recognizes(given.GroupVersionKind()) {
		s.ignore(given)
		return nil
	}
	like, err := knownTypes().New(given.GroupVersionKind())
	if err != nil {
		return err
	}
	object, err := typed(given, like)
	if err != nil {
		return err
	}
	switch object := object.(type) {
	case *corev1.Pod, *batchv1.Job, *appsv1.Deployment, *appsv1.ReplicaSet, *appsv1.StatefulSet:
		s.replace(given)
		return s.submitWorkload(object, given.GroupVersionKind())
	case *scheduling.PodGroup:
		s.replace(given)
		s.submitGroup(object)
	case *native.PodGroup:
		s.replace(given)
		s.report(object)
		s.join(types.NamespacedName{Namespace: object.Namespace, Name: events.NativeGroupName(object.Name)})
	case *corev1.PersistentVolumeClaim:
		s.submitVolumeClaim(object)
	case *resourceapi.ResourceClaim:
		s.submitDeviceClaim(object)
	case *resourceapi.ResourceClaimTemplate:
		s.deviceTemplates[types.NamespacedName{Namespace: object.Namespace, Name: object.Name}] = object
	case *scheduling.Queue:
		if old := s.ExistingQueue(object.Name); old != nil {
			object.Status.State = old.Status.State
		}
		s.submitGlobal(object)
	case *corev1.Node, *corev1.Namespace, *schedulingv1.PriorityClass, *storagev1.StorageClass, *topology.HyperNode,
		*resourceapi.DeviceClass, *resourceapi.ResourceSlice:
		s.submitGlobal(object)
	default:
		s.ignore(given)
	}
	return nil
}

// create gives an object what the API server would.
func (s *submission) create(object metav1.Object) {
	object.SetUID(s.NewObject("", "").UID)
	object.SetCreationTimestamp(metav1.NewTime(s.Now))
	object.SetDeletionTimestamp(nil)
	object.SetGeneration(1)
}

func (s *submission) report(object metav1.Object) {
	if fact := watcher.Project(object); fact != nil {
		s.Apply(fact)
	}
}

func (s *submission) submitGlobal(object metav1.Object) {
	object.SetNamespace("")
	s.report(object)
}

func (s *submission) submitGroup(group *scheduling.PodGroup) {
	s.report(group)
	s.join(types.NamespacedName{Namespace: group.Namespace, Name: group.Name})
}

func (s *submission) join(gang types.NamespacedName) {
	if !s.joined.Has(gang) {
		s.joined.Add(gang)
		s.gangs = append(s.gangs, gang)
	}
}

func (s *submission) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(s.notes, note) {
		s.notes = append(s.notes, note)
	}
}

func (s *submission) resume(kind, name string, suspended bool) {
	if suspended {
		s.notef("%s %s is planned as if it were not suspended.", kind, name)
	}
}

func (s *submission) ignore(object *unstructured.Unstructured) {
	s.ignored++
	s.notef("%s %s of %s is left out: it is no kind that a plan can use.", object.GetKind(), object.GetName(), object.GetAPIVersion())
}

// replace deletes the gangs of an object that exists already, so that it does not compete with itself.
func (s *submission) replace(object *unstructured.Unstructured) {
	name := ref.OfOwner(events.Owner{APIVersion: object.GetAPIVersion(), Kind: object.GetKind(), Name: object.GetName()})
	same := cluster.Where(maps.Values(s.Gangs), func(gang *cluster.Gang) bool {
		return gang.Key.Namespace == object.GetNamespace() && slices.ContainsFunc(ref.NamesOf(gang), func(other ref.Ref) bool { return other.Whole() == name })
	})
	for _, gang := range same {
		s.notef("%s exists. It is planned as if it were deleted and made anew.", name)
		s.Delete(gang)
		s.sequels = slices.DeleteFunc(s.sequels, func(next *sequel) bool { return next.gang == gang.Key })
	}
}
