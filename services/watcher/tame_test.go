package watcher

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func BenchmarkProjectPod(b *testing.B) {
	requests := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("4"), corev1.ResourceMemory: resource.MustParse("8Gi")}
	pod := &corev1.Pod{Spec: corev1.PodSpec{SchedulerName: "volcano", Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: requests, Limits: requests}}}}}
	b.Run("whole", func(b *testing.B) {
		for b.Loop() {
			Project(pod)
		}
	})
	b.Run("taming", func(b *testing.B) {
		for b.Loop() {
			tame(pod)
		}
	})
}
