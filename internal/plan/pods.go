package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/gangadmission"
	"github.com/muster-scheduler/muster/services/watcher"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// maxPods bounds what one plan submits.
const maxPods = 20_000

// submitWorkload makes the pods of one of Kubernetes' own kinds.
func (s *submission) submitWorkload(owner metav1.Object, kind schema.GroupVersionKind) error {
	var template *corev1.PodTemplateSpec
	var count int32
	var claims []corev1.PersistentVolumeClaim
	switch w := owner.(type) {
	case *corev1.Pod:
		w.OwnerReferences = nil
		return s.submitPod(w, nil)
	case *batchv1.Job:
		template, count = &w.Spec.Template, ptr.Deref(w.Spec.Parallelism, 1)
		s.resume(kind.Kind, w.Name, ptr.Deref(w.Spec.Suspend, false))
		count = min(count, ptr.Deref(w.Spec.Completions, count))
	case *appsv1.Deployment:
		template, count = &w.Spec.Template, ptr.Deref(w.Spec.Replicas, 1)
	case *appsv1.ReplicaSet:
		template, count = &w.Spec.Template, ptr.Deref(w.Spec.Replicas, 1)
	case *appsv1.StatefulSet:
		template, count, claims = &w.Spec.Template, ptr.Deref(w.Spec.Replicas, 1), w.Spec.VolumeClaimTemplates
	}
	if err := s.checkSize(int(count)); err != nil {
		return err
	}
	for i := range count {
		pod := &corev1.Pod{ObjectMeta: *template.ObjectMeta.DeepCopy(), Spec: *template.Spec.DeepCopy()}
		pod.Namespace, pod.Name = owner.GetNamespace(), fmt.Sprint(owner.GetName(), "-", i)
		pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, kind)}
		s.submitStatefulClaims(pod, claims)
		if err := s.submitPod(pod, owner.GetAnnotations()); err != nil {
			return err
		}
	}
	return nil
}

func (s *submission) checkSize(more int) error {
	if s.pods+more > maxPods {
		return fmt.Errorf("a plan takes at most %d pods", maxPods)
	}
	return nil
}

// defaultPriorityClass is empty if there is none. Of several, the API server takes the lowest.
func (s *submission) defaultPriorityClass() string {
	defaults := cluster.Where(cluster.All[*events.PriorityClass](s.State), func(class *events.PriorityClass) bool { return class.Default })
	if len(defaults) == 0 {
		return ""
	}
	return slices.MinFunc(defaults, func(a, b *events.PriorityClass) int {
		return cmp.Or(cmp.Compare(a.Value, b.Value), cmp.Compare(a.Name, b.Name))
	}).Name
}

// submitStatefulClaims gives a pod the claims of a StatefulSet's templates.
func (s *submission) submitStatefulClaims(pod *corev1.Pod, templates []corev1.PersistentVolumeClaim) {
	for _, claim := range templates {
		s.submitClaimFor(&pod.Spec, claim, pod)
	}
}

// submitClaimFor makes a claim from a template, names it after an object, and gives it to a pod.
func (s *submission) submitClaimFor(pod *corev1.PodSpec, claim corev1.PersistentVolumeClaim, after metav1.Object) {
	claim.Namespace, claim.Name = after.GetNamespace(), claim.Name+"-"+after.GetName()
	s.submitVolumeClaim(&claim)
	source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name}}
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: claim.Name, VolumeSource: source})
}

// podFact makes a pod's claims, and returns what the watcher will report once the pod is created.
func (s *submission) podFact(given *corev1.Pod) (*events.Pod, error) {
	if !watcher.Adopt(given, s.Settings.SchedulerNames) {
		names := strings.Join(append([]string{events.SchedulerName}, s.Settings.SchedulerNames...), " or ")
		return nil, fmt.Errorf("pod %s does not have schedulerName: %s, so Muster would not place it", given.Name, names)
	}
	pod := watcher.WithDefaults(given)
	s.create(pod)
	s.pods++
	pod.Spec.NodeName, pod.Status = "", corev1.PodStatus{Phase: corev1.PodPending}
	pod.Spec.PriorityClassName = cmp.Or(pod.Spec.PriorityClassName, s.defaultPriorityClass())
	if name := pod.Spec.PriorityClassName; name != "" {
		class := cluster.Get[*events.PriorityClass](s.State, "", name)
		if class == nil {
			return nil, fmt.Errorf("the PriorityClass %q does not exist, so the API server would refuse pod %s", name, pod.Name)
		}
		pod.Spec.Priority = &class.Value
		if class.NeverPreempts {
			pod.Spec.PreemptionPolicy = new(corev1.PreemptNever)
		}
	}
	if err := s.submitClaimsOf(pod); err != nil {
		return nil, err
	}
	return watcher.Project(pod).(*events.Pod), nil
}

func (s *submission) submitPod(given *corev1.Pod, ownersAnnotations map[string]string) error {
	fact, err := s.podFact(given)
	if err != nil {
		return err
	}
	return s.enter(ownersAnnotations, fact)
}

// enter creates pods, and the PodGroups of the plain ones, from the annotations of their owner.
func (s *submission) enter(ownersAnnotations map[string]string, pods ...*events.Pod) error {
	for _, fact := range pods {
		s.Apply(fact)
		key := types.NamespacedName{Namespace: fact.Namespace, Name: fact.Group}
		s.join(key)
		if fact.Automatic == nil || s.Gangs[key].Group != nil {
			continue
		}
		group, err := gangadmission.RecipeOf(s.State, fact).Group(fact.Automatic.Owner, ownersAnnotations)
		if err != nil {
			return err
		}
		group.Namespace = key.Namespace
		s.create(group)
		s.submitGroup(group)
	}
	return nil
}
