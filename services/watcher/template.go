package watcher

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// podFromTemplate applies those of the API server's defaults that bear on placement.
func podFromTemplate(template *corev1.PodTemplateSpec, extraLabels map[string]string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{}, Annotations: template.Annotations}, Spec: *template.Spec.DeepCopy()}
	maps.Copy(pod.Labels, template.Labels)
	maps.Copy(pod.Labels, extraLabels)
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			requestLimits(&containers[i].Resources)
			for j := range containers[i].Ports {
				if port := &containers[i].Ports[j]; pod.Spec.HostNetwork {
					port.HostPort = port.ContainerPort
				}
			}
		}
	}
	if pod.Spec.Resources != nil {
		requestLimits(pod.Spec.Resources)
	}
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.PodAffinity != nil {
		narrowTerms(affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution, pod.Labels)
	}
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.PodAntiAffinity != nil {
		narrowTerms(affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, pod.Labels)
	}
	return pod
}

func requestLimits(resources *corev1.ResourceRequirements) {
	requests := corev1.ResourceList{}
	maps.Copy(requests, resources.Limits)
	maps.Copy(requests, resources.Requests)
	resources.Requests = requests
}

func narrowTerms(terms []corev1.PodAffinityTerm, labels map[string]string) {
	for i, term := range terms {
		terms[i].LabelSelector = narrow(term.LabelSelector, labels, term.MatchLabelKeys, term.MismatchLabelKeys)
	}
}

// narrow returns a selector that also asks for the pod's own values of some keys, and for other values of others.
func narrow(selector *metav1.LabelSelector, labels map[string]string, same, different []string) *metav1.LabelSelector {
	if selector == nil {
		return nil
	}
	narrowed := selector.DeepCopy()
	require := func(keys []string, operator metav1.LabelSelectorOperator) {
		for _, key := range keys {
			if value, has := labels[key]; has {
				narrowed.MatchExpressions = append(narrowed.MatchExpressions, metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: []string{value}})
			}
		}
	}
	require(same, metav1.LabelSelectorOpIn)
	require(different, metav1.LabelSelectorOpNotIn)
	return narrowed
}

// WithDefaults returns a pod that has yet to be created as the API server would store it, as far as placement goes.
func WithDefaults(pod *corev1.Pod) *corev1.Pod {
	stored := podFromTemplate(&corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}, nil)
	stored.ObjectMeta = pod.ObjectMeta
	return stored
}
