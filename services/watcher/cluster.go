package watcher

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
)

// Amounts are capped so that sums of them cannot overflow. A capped request fits no node.
const (
	maxRequest = 1 << 48
	maxQuota   = 1 << 62
)

func identify(object metav1.Object) events.Object {
	return events.Object{UID: object.GetUID(), Namespace: object.GetNamespace(), Name: object.GetName()}
}

// controllerOf cuts what it copies, since the API server takes a reference of any length.
func controllerOf(object metav1.Object) *events.Owner {
	owner := metav1.GetControllerOfNoCopy(object)
	if owner == nil {
		return nil
	}
	return &events.Owner{APIVersion: clip(owner.APIVersion), Kind: clip(owner.Kind), Name: clip(owner.Name), UID: types.UID(clip(string(owner.UID)))}
}

func projectNamespace(namespace *corev1.Namespace) *events.Namespace {
	return &events.Namespace{Object: identify(namespace), Labels: namespace.Labels, Queue: clip(namespace.Annotations[scheduling.QueueNameAnnotationKey])}
}

func projectPriorityClass(class *schedulingv1.PriorityClass) *events.PriorityClass {
	return &events.PriorityClass{Object: identify(class), Value: class.Value, NeverPreempts: neverPreempts(class.PreemptionPolicy), Default: class.GlobalDefault}
}

// projectPodGroupAPI keeps the CRDs of PodGroups that an operator might write in place of Volcano's present ones.
func projectPodGroupAPI(crd *metav1.PartialObjectMetadata) *events.PodGroupAPI {
	group, isPodGroup := strings.CutPrefix(crd.Name, "podgroups.")
	if !isPodGroup || group == scheduling.GroupName {
		return nil
	}
	return &events.PodGroupAPI{Object: identify(crd), Group: group}
}
