package oracle

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/nodedeclaredfeatures/features/restartallcontainers"
)

const (
	poolKey       = "pool"
	generationKey = "generation"
)

var effects = []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute, corev1.TaintEffectPreferNoSchedule}

func (d dice) varyNode(node *corev1.Node) {
	if !d.oneIn(5) {
		node.Labels[poolKey] = pick(d, "batch", "batch", "serving", "") // an empty value is a domain too
	}
	node.Labels[generationKey] = fmt.Sprint(d.between(1, 3))
	node.Spec.Unschedulable = d.oneIn(12)
	for _, key := range some(d, pick(d, 0, 0, 0, 0, 1, 2), "dedicated", "maintenance") {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Value: pick(d, "", "yes"), Effect: pick(d, effects...)})
	}
	if d.oneIn(2) {
		node.Status.DeclaredFeatures = []string{restartallcontainers.RestartAllContainersOnContainerExits}
	}
}

func needFeature(pod *corev1.Pod) {
	main := &pod.Spec.Containers[0]
	main.RestartPolicy = new(corev1.ContainerRestartPolicyNever)
	main.RestartPolicyRules = []corev1.ContainerRestartRule{{
		Action:    corev1.ContainerRestartRuleActionRestartAllContainers,
		ExitCodes: &corev1.ContainerRestartRuleOnExitCodes{Operator: corev1.ContainerRestartRuleOnExitCodesOpIn, Values: []int32{1}},
	}}
}

func (d dice) addTolerations(pod *corev1.Pod) {
	for range d.between(0, 3) {
		toleration := corev1.Toleration{
			Key: pick(d, "", "dedicated", "maintenance", corev1.TaintNodeUnschedulable), Operator: corev1.TolerationOpExists,
			Effect: pick(d, "", pick(d, effects...)),
		}
		if toleration.Key != "" && d.oneIn(2) {
			toleration.Operator, toleration.Value = pick(d, "", corev1.TolerationOpEqual), pick(d, "", "yes")
		}
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, toleration)
	}
}

func (d dice) addNodeRules(pod *corev1.Pod) {
	if d.oneIn(3) {
		pod.Spec.NodeSelector = map[string]string{poolKey: pick(d, "batch", "batch", "")}
	}
	if d.oneIn(4) {
		return
	}
	affinity := &corev1.NodeAffinity{}
	affinityOf(pod).NodeAffinity = affinity
	if d.oneIn(3) {
		affinity.PreferredDuringSchedulingIgnoredDuringExecution = []corev1.PreferredSchedulingTerm{{Weight: 10, Preference: d.nodeTerm()}}
	}
	affinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{d.nodeTerm(), d.nodeTerm()}[:d.between(1, 2)],
	}
}

func (d dice) nodeTerm() (term corev1.NodeSelectorTerm) {
	inOrNot := func() corev1.NodeSelectorOperator {
		return pick(d, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn)
	}
	term.MatchExpressions = some(d, pick(d, 0, 1, 1, 1, 2),
		corev1.NodeSelectorRequirement{Key: corev1.LabelTopologyZone, Operator: inOrNot(), Values: some(d, d.between(1, 2), zones...)},
		corev1.NodeSelectorRequirement{Key: poolKey, Operator: pick(d, corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist)},
		corev1.NodeSelectorRequirement{Key: generationKey, Operator: pick(d, corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt), Values: []string{"2"}},
	)
	if d.oneIn(4) {
		term.MatchFields = []corev1.NodeSelectorRequirement{{Key: metav1.ObjectNameField, Operator: inOrNot(), Values: []string{pick(d, "node-0", "node-1")}}}
	}
	return term
}

func affinityOf(pod *corev1.Pod) *corev1.Affinity {
	if pod.Spec.Affinity == nil {
		pod.Spec.Affinity = &corev1.Affinity{}
	}
	return pod.Spec.Affinity
}

func nodesWith(key string, values ...string) *corev1.NodeSelector {
	return &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}},
	}}}
}
