package watcher

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/component-helpers/nodedeclaredfeatures"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/muster-scheduler/muster/events"
)

// kubernetesVersion is that of the rules that Muster follows.
var kubernetesVersion = version.MajorMinor(1, 37)

// footprintOf returns what a pod means to other pods once it is on a node.
func footprintOf(pod *corev1.Pod) events.Needs {
	bound := pod.Spec.NodeName != ""
	// While a bound pod is being resized, it takes the larger of its old and new size.
	requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{
		UseStatusResources: bound, InPlacePodLevelResourcesVerticalScalingEnabled: bound, UseDRANodeAllocatableResourceClaimStatus: bound,
	})
	requests[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	needs := events.Needs{
		Requests: slices.DeleteFunc(events.ResourcesOf(requests, maxRequest), func(a events.Amount) bool { return a.Value == 0 }),
		Peers:    events.PeerRules{Ports: hostPortsOf(pod)},
	}
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.PodAntiAffinity != nil {
		needs.Peers.AntiAffinity = affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return needs
}

// needsOf returns all that bears on placing a pod.
func needsOf(pod *corev1.Pod) events.Needs {
	needs := footprintOf(pod)
	needs.Rules = events.NodeRules{Selector: pod.Spec.NodeSelector, Tolerations: slices.Clone(pod.Spec.Tolerations), Features: featuresFor(pod)}
	for i := range needs.Rules.Tolerations {
		needs.Rules.Tolerations[i].TolerationSeconds = nil
	}
	if affinity := pod.Spec.Affinity; affinity != nil {
		needs.Rules.Affinity = affinity.NodeAffinity
		addPodAffinity(&needs.Peers, affinity)
	}
	for _, constraint := range pod.Spec.TopologySpreadConstraints {
		constraint.LabelSelector = narrow(constraint.LabelSelector, pod.Labels, constraint.MatchLabelKeys, nil)
		constraint.MatchLabelKeys = nil
		needs.Peers.Spread = append(needs.Peers.Spread, constraint)
	}
	needs.Unsupported = unsupportedField(pod)
	return needs
}

func addPodAffinity(peers *events.PeerRules, affinity *corev1.Affinity) {
	if affinity.PodAffinity != nil {
		peers.Affinity = affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		peers.Preferred = slices.Clone(affinity.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if affinity.PodAntiAffinity != nil {
		for _, term := range affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
			term.Weight = -term.Weight
			peers.Preferred = append(peers.Preferred, term)
		}
	}
}

func featuresFor(pod *corev1.Pod) []string {
	framework := nodedeclaredfeatures.DefaultFramework
	// Both calls fail only for a nil version, or a set from another framework.
	required, _ := framework.InferForPodScheduling(&nodedeclaredfeatures.PodInfo{Spec: &pod.Spec}, kubernetesVersion)
	names, _ := framework.Unmap(required)
	return names
}

// hostPortsOf leaves out init containers that end before the pod runs.
func hostPortsOf(pod *corev1.Pod) (ports []events.HostPort) {
	add := func(container *corev1.Container) {
		for _, port := range container.Ports {
			if port.HostPort > 0 {
				ports = append(ports, events.NewHostPort(port))
			}
		}
	}
	for i := range pod.Spec.InitContainers {
		if c := &pod.Spec.InitContainers[i]; c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			add(c)
		}
	}
	for i := range pod.Spec.Containers {
		add(&pod.Spec.Containers[i])
	}
	return ports
}

// unsupportedField names a field that bears on placement and that the allocator does not implement.
func unsupportedField(pod *corev1.Pod) string {
	switch {
	case pod.Spec.SchedulingGroup != nil && namesVolcanoGroup(pod):
		return "a schedulingGroup beside a PodGroup of Volcano's"
	case pod.Spec.SchedulingGroup != nil && pod.Spec.SchedulingGroup.PodGroupName == nil:
		return "a schedulingGroup with no podGroupName"
	case slices.ContainsFunc(pod.Spec.Volumes, attachesDisk):
		return "an inline disk volume in place of a claim"
	case slices.ContainsFunc(pod.Spec.ResourceClaims, lacksSource):
		return "a ResourceClaim of Kubernetes 1.30 (resourceClaims[].source)"
	}
	return ""
}

// lacksSource is how a claim looks whose source is in the field that Kubernetes 1.31 removed.
func lacksSource(claim corev1.PodResourceClaim) bool {
	return claim.ResourceClaimName == nil && claim.ResourceClaimTemplateName == nil
}

// attachesDisk reports the inline volumes that count against attach limits or conflict between pods.
func attachesDisk(v corev1.Volume) bool {
	return v.GCEPersistentDisk != nil || v.AWSElasticBlockStore != nil || v.AzureDisk != nil || v.Cinder != nil ||
		v.VsphereVolume != nil || v.PortworxVolume != nil || v.ISCSI != nil || v.RBD != nil
}
