package sim

import (
	corev1 "k8s.io/api/core/v1"
	native "k8s.io/api/scheduling/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// NativeGroup is a PodGroup of Kubernetes' own API. With no minCount, its policy is basic.
func NativeGroup(name string, minCount int) *native.PodGroup {
	group := &native.PodGroup{ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: name}}
	if minCount > 0 {
		group.Spec.SchedulingPolicy.Gang = &native.GangSchedulingPolicy{MinCount: int32(minCount)}
	} else {
		group.Spec.SchedulingPolicy.Basic = &native.BasicSchedulingPolicy{}
	}
	return group
}

// NativeMember is a [Pod] of a [NativeGroup].
func NativeMember(name, group string, amounts ...string) *corev1.Pod {
	pod := Pod(name, group, "", amounts...)
	pod.Annotations, pod.Spec.SchedulingGroup = nil, &corev1.PodSchedulingGroup{PodGroupName: &group}
	return pod
}
