package watcher

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	native "k8s.io/api/scheduling/v1beta1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
)

func nativeGroupKind() kind {
	k := kindOf(projectNativeGroup, func(c clients) lister { return listerOf(c.SchedulingV1beta1().PodGroups(everywhere)) })
	k.subject = events.NativeGroupSubject
	return k
}

// projectNativeGroup keeps a group that is being deleted: Kubernetes holds it for as long as it has pods, and goes on placing them.
func projectNativeGroup(group *native.PodGroup) *events.PodGroup {
	spec := &group.Spec
	fact := &events.PodGroup{
		Object:        identify(group),
		Generation:    group.Generation,
		Created:       group.CreationTimestamp.UTC(),
		Owner:         controllerOf(group),
		Queue:         cmp.Or(clip(group.Annotations[scheduling.QueueNameAnnotationKey]), scheduling.DefaultQueue),
		PriorityClass: spec.PriorityClassName,
		NeverPreempts: ptr.Deref(spec.PreemptionPolicy, "") == native.PreemptNever,
		MinMember:     1,
		Protected:     forbidsEviction(group),
		Indivisible:   spec.DisruptionMode != nil && spec.DisruptionMode.All != nil,
		Unsupported:   unsupportedOfNative(spec),
		Status:        statusOfNative(&group.Status),
	}
	fact.Name = events.NativeGroupName(group.Name)
	if gang := spec.SchedulingPolicy.Gang; gang != nil {
		fact.MinMember = max(1, int(gang.MinCount))
	}
	// A group with no class is given the priority 0, which should not hide that of its pods.
	if spec.PriorityClassName != "" || ptr.Deref(spec.Priority, 0) != 0 {
		fact.Priority = spec.Priority
	}
	if constraints := spec.SchedulingConstraints; constraints != nil && len(constraints.Topology) > 0 {
		fact.TopologyKey = constraints.Topology[0].Key
	}
	return fact
}

// unsupportedOfNative also names the choices that a later Kubernetes may add, which arrive as a union with nothing set.
func unsupportedOfNative(spec *native.PodGroupSpec) string {
	switch {
	case spec.ParentCompositePodGroupName != nil:
		return "a parent (parentCompositePodGroupName)"
	case len(spec.ResourceClaims) > 0:
		return "claims of the whole group (resourceClaims)"
	case spec.SchedulingPolicy.Gang == nil && spec.SchedulingPolicy.Basic == nil:
		return "a schedulingPolicy other than gang or basic"
	case spec.DisruptionMode != nil && spec.DisruptionMode.Single == nil && spec.DisruptionMode.All == nil:
		return "a disruptionMode other than single or all"
	case spec.SchedulingConstraints != nil && len(spec.SchedulingConstraints.Topology) > 1:
		return "more than one topology constraint"
	}
	return ""
}

// statusOfNative keeps the one condition that Muster writes. The phase tells a new log that the gang has had its minimum.
func statusOfNative(status *native.PodGroupStatus) (fact scheduling.PodGroupStatus) {
	condition := meta.FindStatusCondition(status.Conditions, native.PodGroupInitiallyScheduled)
	switch {
	case condition == nil:
	case condition.Status == metav1.ConditionTrue:
		fact.Phase = scheduling.PodGroupRunning
	default:
		fact.Conditions = []scheduling.PodGroupCondition{{
			Type: scheduling.PodGroupUnschedulableType, Status: corev1.ConditionTrue, Reason: condition.Reason, Message: condition.Message,
		}}
	}
	return fact
}

// nativeGroupOf returns the log's name for the group that a pod joins by its spec, or nothing.
func nativeGroupOf(pod *corev1.Pod) string {
	if group := pod.Spec.SchedulingGroup; group != nil && group.PodGroupName != nil && !namesVolcanoGroup(pod) {
		return events.NativeGroupName(*group.PodGroupName)
	}
	return ""
}

// namesVolcanoGroup leaves out an automatic group, which nobody asked for.
func namesVolcanoGroup(pod *corev1.Pod) bool {
	name := pod.Annotations[scheduling.KubeGroupNameAnnotationKey]
	return name != "" && !strings.HasPrefix(name, events.AutomaticGroupName(""))
}
