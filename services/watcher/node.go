package watcher

import (
	"log/slog"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
)

// maxConditions bounds those of a node that its fact lists.
const maxConditions = 64

func projectNode(node *corev1.Node) *events.Node {
	taints := slices.Clone(node.Spec.Taints)
	for i := range taints {
		taints[i].TimeAdded = nil
	}
	if len(node.Status.Allocatable) > maxNodeAmounts {
		slog.Warn("A node has "+excess(maxNodeAmounts, "kinds of resource")+", and offers only so many", "name", node.Name)
	}
	fact := &events.Node{
		Object: identify(node), Labels: node.Labels, Taints: taints, Cordoned: node.Spec.Unschedulable,
		Allocatable: commonest(events.ResourcesOf(node.Status.Allocatable, maxRequest-1), maxNodeAmounts), Features: node.Status.DeclaredFeatures,
		Cleared: clip(node.Annotations[events.ClearAnnotation]),
	}
	for _, has := range events.ResourcesOf(node.Status.Capacity, maxRequest-1).Extended() {
		fact.Degraded = fact.Degraded || fact.Allocatable.Get(has.Name) < has.Value
	}
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionUnknown {
			fact.Unreachable, fact.SilentSince = true, condition.LastTransitionTime.UTC()
		} else if isRaised(condition) && len(fact.Conditions) < maxConditions {
			fact.Conditions = append(fact.Conditions, clip(string(condition.Type)))
		}
	}
	slices.Sort(fact.Conditions)
	return fact
}

// isRaised goes by the custom that a condition names a problem, unless it is about being ready.
func isRaised(condition corev1.NodeCondition) bool {
	if strings.HasSuffix(string(condition.Type), string(corev1.NodeReady)) {
		return condition.Status == corev1.ConditionFalse
	}
	return condition.Status == corev1.ConditionTrue
}
