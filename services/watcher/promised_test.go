package watcher

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func TestATemplatesDigestConfirmsNoSecret(t *testing.T) {
	podWith := func(secret string) *corev1.Pod {
		exec, get := &corev1.ExecAction{Command: []string{secret}}, &corev1.HTTPGetAction{Path: secret, HTTPHeaders: []corev1.HTTPHeader{{Value: secret}}}
		probe, hook := &corev1.Probe{ProbeHandler: corev1.ProbeHandler{Exec: exec, HTTPGet: get}}, &corev1.LifecycleHandler{Exec: exec, HTTPGet: get}
		container := corev1.Container{
			Command: exec.Command, Args: exec.Command, Env: []corev1.EnvVar{{Value: secret}},
			LivenessProbe: probe, ReadinessProbe: probe, StartupProbe: probe, Lifecycle: &corev1.Lifecycle{PostStart: hook, PreStop: hook},
		}
		return &corev1.Pod{Spec: corev1.PodSpec{
			InitContainers: []corev1.Container{container}, Containers: []corev1.Container{container},
			EphemeralContainers: []corev1.EphemeralContainer{{EphemeralContainerCommon: corev1.EphemeralContainerCommon(container)}},
			Volumes:             []corev1.Volume{{VolumeSource: corev1.VolumeSource{CSI: &corev1.CSIVolumeSource{VolumeAttributes: map[string]string{"key": secret}}}}},
		}}
	}
	digest := digestOfTemplate(podWith("one"))
	if digestOfTemplate(podWith("two")) != digest {
		t.Error("the digest depends on a secret")
	}
	for name, edit := range map[string]func(*corev1.Pod){
		"limits": func(p *corev1.Pod) {
			p.Spec.Containers[0].Resources.Limits = corev1.ResourceList{"cpu": resource.MustParse("1")}
		},
		"annotations":       func(p *corev1.Pod) { p.Annotations = map[string]string{"inject": "true"} },
		"the runtime class": func(p *corev1.Pod) { p.Spec.RuntimeClassName = new("kata") },
	} {
		pod := podWith("one")
		if edit(pod); digestOfTemplate(pod) == digest {
			t.Errorf("the digest misses an edit of %s", name)
		}
	}
}
