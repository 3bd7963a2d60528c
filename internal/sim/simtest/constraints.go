package simtest

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"
)

// Constraint adds a scheduling constraint to a pod or to its PodGroup.
type Constraint = func(*scheduling.PodGroup, *corev1.Pod)

func ownGang(pod *corev1.Pod) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"gang": pod.Labels["gang"]}}
}

// Apart keeps the pods of a gang in different domains of a node label, by required anti-affinity.
func Apart(key string) Constraint {
	return func(_ *scheduling.PodGroup, pod *corev1.Pod) {
		pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: key, LabelSelector: ownGang(pod)}},
		}}
	}
}

// Spread spreads the pods of a gang over the domains of a node label, with a skew of at most one.
func Spread(key string, when corev1.UnsatisfiableConstraintAction) Constraint {
	return func(_ *scheduling.PodGroup, pod *corev1.Pod) {
		pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: when, LabelSelector: ownGang(pod)}}
	}
}

// Within keeps a gang in one network domain of the tier.
func Within(tier int) Constraint {
	return func(group *scheduling.PodGroup, _ *corev1.Pod) {
		group.Spec.NetworkTopology = &scheduling.NetworkTopologySpec{Mode: scheduling.HardNetworkTopologyMode, HighestTierAllowed: new(tier)}
	}
}

// Plain adds no constraint.
func Plain(*scheduling.PodGroup, *corev1.Pod) {}
