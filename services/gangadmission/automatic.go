package gangadmission

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/notices"
)

// emptyGroupDelay tells a workload that was scaled to zero from one whose only pod is being replaced.
const emptyGroupDelay = 3 * time.Second

// syncPlainPod gives a pod that names no group the annotation that other tools read.
func (s shell) syncPlainPod(pod *cluster.Pod) {
	fact := pod.Pod
	if fact.Automatic == nil || pod.Stage > cluster.Bound {
		return
	}
	s.models.consider(pod)
	key := actions.Key{Verb: "annotate", Object: fact.UID}
	if fact.Automatic.Annotated {
		s.Actions.Cancel(key)
		return
	}
	s.Actions.Want(actions.Action{Key: key, Namespace: fact.Namespace, Delay: phaseDelay, Run: func(ctx context.Context) error {
		return s.annotate(ctx, fact.Object, map[string]string{scheduling.KubeGroupNameAnnotationKey: fact.Group})
	}})
}

// syncAutomaticGroup makes the group of plain pods, also one that was deleted under them, and keeps it in step. The gang may be nil.
func (s shell) syncAutomaticGroup(gang *cluster.Gang) {
	model := s.models.of(gang)
	if model == nil {
		return
	}
	recipe := RecipeOf(s.State, model.Pod)
	if gang.Group != nil {
		s.follow(gang, recipe)
		return
	}
	owner := &model.Automatic.Owner
	early := owner.IsJobSet() && s.State.Fact(owner.UID) == nil
	s.Actions.Want(actions.Action{Key: createKey(gang), Namespace: model.Namespace, Run: func(ctx context.Context) error { return s.createGroup(ctx, recipe, early) }})
}

func createKey(gang *cluster.Gang) actions.Key {
	return actions.Key{Verb: "create-podgroup", Object: types.UID(gang.Key.String())}
}

// syncScaledToZero deletes the empty group of a ReplicaSet or StatefulSet, which would stay for as long as its owner.
func (s shell) syncScaledToZero(gang *cluster.Gang) {
	group := gang.Group
	if group != nil || len(gang.Pods) == 0 {
		s.Actions.Cancel(createKey(gang))
	}
	if group == nil || group.Owner == nil || group.Name != events.AutomaticGroupName(group.Owner.UID) ||
		(group.Owner.Kind != "ReplicaSet" && group.Owner.Kind != "StatefulSet") {
		return
	}
	key := actions.Key{Verb: "delete-podgroup", Object: group.UID}
	if len(gang.Pods) > 0 {
		s.Actions.Cancel(key)
		return
	}
	s.Actions.Want(actions.Action{Key: key, Namespace: group.Namespace, Delay: emptyGroupDelay, Run: func(ctx context.Context) error {
		return kube.IgnoreGone(s.Kube.Volcano.PodGroups(group.Namespace).Delete(ctx, group.Name, kube.DeleteOnly(group.UID)))
	}})
}

// createGroup tells the pod's owner, by an Event, why it failed. It is early if the log has yet to show the pod's JobSet.
func (s shell) createGroup(ctx context.Context, recipe Recipe, early bool) error {
	pod, owner := recipe.pod, recipe.pod.Automatic.Owner
	annotations, err := s.annotationsOf(ctx, pod)
	if apierrors.IsForbidden(err) {
		err = nil // no role can name every kind without naming Secrets, and the pods need some group
	}
	if apierrors.IsNotFound(err) {
		// A group with a missing owner would be collected at once.
		owner, err = events.Owner{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID}, nil
	} else if err == nil && early {
		return nil // the minimum is not known, and the fact will bring another try
	}
	var group *scheduling.PodGroup
	if err == nil {
		group, err = recipe.Group(owner, annotations)
	}
	if err == nil {
		if err = s.createWithTopology(ctx, pod, group); apierrors.IsAlreadyExists(err) {
			var live *metav1.PartialObjectMetadata
			live, err = s.Kube.Metadata.Resource(kube.PodGroups).Namespace(pod.Namespace).Get(ctx, group.Name, metav1.GetOptions{})
			if err == nil && live.DeletionTimestamp != nil {
				err = errors.New("the previous one is still being deleted")
			}
		}
	}
	if err == nil || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	s.notices.Post(notices.Warning(notices.Pod, pod.Object, "FailedCreatePodGroup", "The pod's PodGroup cannot be made: "+err.Error()).Now())
	return err
}

// createWithTopology minds that the CRD of Volcano before v1.12 drops a network topology. A hard one is then refused, and a soft one gets a Warning.
func (s shell) createWithTopology(ctx context.Context, pod *events.Pod, group *scheduling.PodGroup) error {
	var options metav1.CreateOptions
	network := group.Spec.NetworkTopology
	if network != nil && network.Mode != scheduling.SoftNetworkTopologyMode {
		options.FieldValidation = metav1.FieldValidationStrict
	}
	created, err := s.Kube.Volcano.PodGroups(pod.Namespace).Create(ctx, group, options)
	if err != nil || network == nil || created.Spec.NetworkTopology != nil {
		return err
	}
	s.notices.Post(notices.Warning(notices.Pod, pod.Object, "NetworkTopologyIgnored",
		"The cluster's CRD of PodGroups has no spec.networkTopology, so the pod's preference has no effect.").Now())
	return nil
}

// annotationsOf reads those of a pod's owner.
func (s shell) annotationsOf(ctx context.Context, pod *events.Pod) (map[string]string, error) {
	owner := pod.Automatic.Owner
	annotations, err := s.readAnnotations(ctx, pod, owner)
	if err != nil {
		return nil, fmt.Errorf("reading %s %s: %w", owner.Kind, owner.Name, err)
	}
	return annotations, nil
}

// readAnnotations takes an owner of any kind.
func (s shell) readAnnotations(ctx context.Context, pod *events.Pod, owner events.Owner) (map[string]string, error) {
	if owner.UID == pod.UID {
		return nil, nil
	}
	served, err := s.Kube.Discovery().ServerResourcesForGroupVersion(owner.APIVersion)
	if err != nil {
		return nil, err
	}
	version := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupVersion()
	for _, resource := range served.APIResources {
		if resource.Kind != owner.Kind || strings.Contains(resource.Name, "/") {
			continue
		}
		namespace := pod.Namespace
		if !resource.Namespaced {
			namespace = metav1.NamespaceNone
		}
		object, err := s.Kube.Metadata.Resource(version.WithResource(resource.Name)).Namespace(namespace).Get(ctx, owner.Name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		if object.UID == owner.UID {
			return object.Annotations, nil
		}
	}
	return nil, apierrors.NewNotFound(version.WithResource(owner.Kind).GroupResource(), owner.Name)
}
