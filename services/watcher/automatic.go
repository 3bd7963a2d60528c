package watcher

import (
	"cmp"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
)

// desiredReplicasKey is on the ReplicaSets of a Deployment, and has the replicas of that.
const desiredReplicasKey = "deployment.kubernetes.io/desired-replicas"

// setAutomaticGroup makes a plain pod a member of its automatic group at once, without waiting for the annotation.
func setAutomaticGroup(fact *events.Pod, pod *corev1.Pod) {
	controller := cmp.Or(controllerOf(pod), &events.Owner{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID})
	owner := cmp.Or(jobSetOf(pod), controller)
	name := clip(events.AutomaticGroupName(owner.UID))
	// A JobSet's pod that another scheduler or version has put in the group of its Job leaves that, or its replacement would have no peers.
	if fact.Group != "" && fact.Group != name && fact.Group != clip(events.AutomaticGroupName(controller.UID)) {
		return
	}
	fact.Automatic = &events.AutomaticGroup{
		Owner: *owner, Created: pod.CreationTimestamp.UTC(), Annotated: fact.Group == name, PriorityClass: pod.Spec.PriorityClassName,
		Queue:       clip(pod.Annotations[scheduling.QueueNameAnnotationKey]),
		NetworkMode: clip(pod.Annotations["volcano.sh/network-topology-mode"]),
		NetworkTier: clip(pod.Annotations["volcano.sh/network-topology-highest-tier"]),
	}
	fact.Group = name
}

// workloadKind is for a controller of which only the metadata matters.
func workloadKind(name string, resource schema.GroupVersionResource) kind {
	return kindUnder(workloadSubject(name), func(object *metav1.PartialObjectMetadata) *events.Workload { return projectWorkload(name, object) },
		func(c clients) lister { return listerOf(c.Metadata.Resource(resource)) })
}

func workloadSubject(kind string) string { return (&events.Workload{Kind: kind}).Subject() }

// projectWorkload leaves out the Job of a launcher, which has a fact of its own.
func projectWorkload(kind string, object metav1.Object) *events.Workload {
	minMember, sized := object.GetAnnotations()[scheduling.VolcanoGroupMinMemberAnnotationKey]
	if !sized || owningMPIJob(object) != "" {
		return nil
	}
	return &events.Workload{Object: identify(object), Kind: kind, MinMember: clip(minMember)}
}

// projectReplicaSet also takes one without a minimum, since the update that replaces it may bring one.
func projectReplicaSet(set *appsv1.ReplicaSet) *events.Workload {
	fact, replicas := projectWorkload("ReplicaSet", set), int(ptr.Deref(set.Spec.Replicas, 1))
	if desired, err := strconv.Atoi(set.Annotations[desiredReplicasKey]); fact != nil && err == nil && replicas < desired {
		fact.RollingReplicas = max(replicas, 1)
	}
	if owner := controllerOf(set); owner != nil && owner.Kind == "Deployment" && replicas > 0 {
		fact = cmp.Or(fact, &events.Workload{Object: identify(set), Kind: "ReplicaSet"})
		fact.Deployment, fact.Replicas, fact.Serving = owner.UID, replicas, set.Status.ReadyReplicas > 0
	}
	return fact
}
