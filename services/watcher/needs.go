package watcher

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/muster-scheduler/muster/events"
)

func needsOf(pod *corev1.Pod) events.Needs {
	bound := pod.Spec.NodeName != ""
	// While a bound pod is being resized, it takes the larger of its old and new size.
	requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{
		UseStatusResources: bound, InPlacePodLevelResourcesVerticalScalingEnabled: bound,
	})
	requests[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	needs := events.Needs{Requests: slices.DeleteFunc(events.ResourcesOf(requests, maxRequest), func(a events.Amount) bool { return a.Value == 0 })}
	if bound {
		return needs
	}
	needs.Rules = events.NodeRules{Selector: pod.Spec.NodeSelector, Tolerations: slices.Clone(pod.Spec.Tolerations)}
	for i := range needs.Rules.Tolerations {
		needs.Rules.Tolerations[i].TolerationSeconds = nil
	}
	if pod.Spec.Affinity != nil {
		needs.Rules.Affinity = pod.Spec.Affinity.NodeAffinity
	}
	needs.Unsupported = unsupportedField(pod)
	if oversized(needs) {
		return events.Needs{Unsupported: tooLarge}
	}
	return needs
}

// unsupportedField names a field that bears on placement and that the allocator does not implement.
func unsupportedField(pod *corev1.Pod) string {
	spec := &pod.Spec
	switch {
	case spec.Affinity != nil && spec.Affinity.PodAffinity != nil && !events.Same(*spec.Affinity.PodAffinity, corev1.PodAffinity{}):
		return "pod affinity (podAffinity)"
	case spec.Affinity != nil && spec.Affinity.PodAntiAffinity != nil && !events.Same(*spec.Affinity.PodAntiAffinity, corev1.PodAntiAffinity{}):
		return "pod anti-affinity (podAntiAffinity)"
	case len(spec.TopologySpreadConstraints) > 0:
		return "topology spread (topologySpreadConstraints)"
	case slices.ContainsFunc(spec.Containers, usesHostPort) || slices.ContainsFunc(spec.InitContainers, usesHostPort):
		return "a host port (hostPort)"
	case len(spec.ResourceClaims) > 0:
		return "a device claim (resourceClaims)"
	case spec.SchedulingGroup != nil:
		return "a native PodGroup (schedulingGroup)"
	case pod.Annotations["volcano.sh/network-topology-mode"]+pod.Annotations["volcano.sh/network-topology-highest-tier"] != "":
		return "network topology (volcano.sh/network-topology-mode)"
	}
	for _, volume := range spec.Volumes {
		switch {
		case volume.PersistentVolumeClaim != nil:
			return "a volume claim (persistentVolumeClaim)"
		case volume.Ephemeral != nil:
			return "an ephemeral volume claim (ephemeral)"
		case attachesDisk(volume.VolumeSource):
			return "an inline disk volume"
		}
	}
	return ""
}

func usesHostPort(container corev1.Container) bool {
	return slices.ContainsFunc(container.Ports, func(port corev1.ContainerPort) bool { return port.HostPort != 0 })
}

// attachesDisk reports the inline volumes that count against attach limits or conflict between pods.
func attachesDisk(v corev1.VolumeSource) bool {
	return v.GCEPersistentDisk != nil || v.AWSElasticBlockStore != nil || v.AzureDisk != nil || v.Cinder != nil ||
		v.VsphereVolume != nil || v.PortworxVolume != nil || v.ISCSI != nil || v.RBD != nil
}
