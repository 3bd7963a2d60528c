package noderules

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
)

// ForKind returns the rules without preferences, and without what picks single nodes by name.
func ForKind(given events.NodeRules) events.NodeRules {
	rules := events.NodeRules{Selector: maps.Clone(given.Selector), Tolerations: given.Tolerations, Features: given.Features}
	delete(rules.Selector, corev1.LabelHostname)
	var terms []corev1.NodeSelectorTerm
	for _, term := range requiredTerms(given) {
		kept := slices.DeleteFunc(slices.Clone(term.MatchExpressions), func(r corev1.NodeSelectorRequirement) bool { return r.Key == corev1.LabelHostname })
		if len(kept) == 0 {
			return rules // the terms are alternatives, and this one now allows any node
		}
		terms = append(terms, corev1.NodeSelectorTerm{MatchExpressions: kept})
	}
	if terms != nil {
		rules.Affinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: terms}}
	}
	return rules
}

// KindLabels lists the keys of the node labels that ForKind's rules may depend on.
func KindLabels(given events.NodeRules) (keys []string) {
	for key := range given.Selector {
		keys = append(keys, key)
	}
	for _, term := range requiredTerms(given) {
		for _, requirement := range term.MatchExpressions {
			keys = append(keys, requirement.Key)
		}
	}
	return slices.DeleteFunc(keys, func(key string) bool { return key == corev1.LabelHostname })
}

func requiredTerms(given events.NodeRules) []corev1.NodeSelectorTerm {
	if given.Affinity == nil || given.Affinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return nil
	}
	return given.Affinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
}
