package oracle

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const revisionKey = "revision"

var (
	apps         = []string{"web", "db", "cache"}
	topologyKeys = []string{corev1.LabelHostname, corev1.LabelTopologyZone, poolKey}
)

// podSelector may be nil, which picks no pod, or empty, which picks all.
func (d dice) podSelector() *metav1.LabelSelector {
	expression := func(operator metav1.LabelSelectorOperator, values ...string) *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "app", Operator: operator, Values: values}}}
	}
	if d.oneIn(5) {
		return pick(d, nil, &metav1.LabelSelector{}, expression(metav1.LabelSelectorOpExists), expression(metav1.LabelSelectorOpDoesNotExist))
	}
	return pick(d,
		&metav1.LabelSelector{MatchLabels: map[string]string{"app": pick(d, apps...)}},
		expression(metav1.LabelSelectorOpIn, some(d, 2, apps...)...),
		expression(metav1.LabelSelectorOpNotIn, pick(d, apps...)),
	)
}

func (d dice) podTerm() corev1.PodAffinityTerm {
	term := corev1.PodAffinityTerm{LabelSelector: d.podSelector(), TopologyKey: pick(d, topologyKeys...)}
	if d.oneIn(4) {
		term.Namespaces = some(d, d.between(1, 2), namespaces...)
	}
	if d.oneIn(3) {
		term.NamespaceSelector = &metav1.LabelSelector{MatchLabels: pick(d, nil, map[string]string{"tier": "gold"}, map[string]string{"tier": "silver"})}
	}
	if term.LabelSelector != nil && d.oneIn(3) {
		*pick(d, &term.MatchLabelKeys, &term.MismatchLabelKeys) = []string{revisionKey}
	}
	return term
}

func (d dice) podTerms() []corev1.PodAffinityTerm {
	return []corev1.PodAffinityTerm{d.podTerm(), d.podTerm()}[:pick(d, 1, 1, 2)]
}

// preferredTerms must never cost a node.
func (d dice) preferredTerms() []corev1.WeightedPodAffinityTerm {
	return []corev1.WeightedPodAffinityTerm{{Weight: 10, PodAffinityTerm: d.podTerm()}}[:pick(d, 0, 0, 1)]
}

func (d dice) addAffinity(pod *corev1.Pod) {
	affinityOf(pod).PodAffinity = &corev1.PodAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: d.podTerms(), PreferredDuringSchedulingIgnoredDuringExecution: d.preferredTerms(),
	}
}

func (d dice) addAntiAffinity(pod *corev1.Pod) {
	affinityOf(pod).PodAntiAffinity = &corev1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: d.podTerms(), PreferredDuringSchedulingIgnoredDuringExecution: d.preferredTerms(),
	}
}

func (d dice) addSpread(pod *corev1.Pod) {
	policy := func() *corev1.NodeInclusionPolicy {
		return pick(d, nil, new(corev1.NodeInclusionPolicyHonor), new(corev1.NodeInclusionPolicyIgnore))
	}
	for _, key := range some(d, pick(d, 1, 1, 2), topologyKeys...) {
		constraint := corev1.TopologySpreadConstraint{
			TopologyKey: key, LabelSelector: d.podSelector(), MaxSkew: pick[int32](d, 1, 1, 2), WhenUnsatisfiable: corev1.DoNotSchedule,
			NodeAffinityPolicy: policy(), NodeTaintsPolicy: policy(),
		}
		if d.oneIn(6) {
			constraint.WhenUnsatisfiable = corev1.ScheduleAnyway
		} else if d.oneIn(3) {
			constraint.MinDomains = new(int32(d.between(2, 4)))
		}
		if constraint.LabelSelector != nil && d.oneIn(4) {
			constraint.MatchLabelKeys = []string{revisionKey}
		}
		pod.Spec.TopologySpreadConstraints = append(pod.Spec.TopologySpreadConstraints, constraint)
	}
}
