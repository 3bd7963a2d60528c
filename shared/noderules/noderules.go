// Package noderules says which nodes a pod may use, by all that depends on the node alone:
// selectors, node affinity, taints, features and its queue's node groups.
package noderules

import (
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/muster-scheduler/muster/events"
)

// Rules are a pod's NodeRules, parsed.
type Rules struct {
	required    nodeaffinity.RequiredNodeAffinity
	preferred   *nodeaffinity.PreferredSchedulingTerms
	tolerations []corev1.Toleration
	features    []string
	groups      events.NodeGroups
	braves      bool
}

// Verdict is the result of filtering and scoring one node.
type Verdict struct {
	// Obstacle is nil if the node is allowed.
	Obstacle *events.Obstacle
	// Score is higher for a node that the pod prefers.
	Score int64
	// Selected and Tolerated say whether the node passes the node affinity and the taints. Topology
	// spread needs them apart, for nodeAffinityPolicy and nodeTaintsPolicy.
	Selected, Tolerated bool
}

var (
	cordoned   = &events.Obstacle{Constraint: events.Cordoned}
	unselected = &events.Obstacle{Constraint: events.Selector}
	ungrouped  = &events.Obstacle{Constraint: events.OutsideNodeGroups}
	cordon     = &corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
)

// SuspectWeight puts a node with a recent fault after all others.
const SuspectWeight = 1 << 40

// untoleratedWeight makes one PreferNoSchedule taint outweigh any preferred affinity.
const untoleratedWeight = 1 << 32

// groupWeight makes a queue's node group preference outweigh the pod's preferred affinity, but not a PreferNoSchedule taint.
const groupWeight = 1 << 24

// Parse returns the rules of a pod in a queue with these node groups.
func Parse(given events.NodeRules, groups events.NodeGroups) Rules {
	parsed := Rules{
		required:    nodeaffinity.NewRequiredNodeAffinity(given.Selector, &corev1.Affinity{NodeAffinity: given.Affinity}),
		tolerations: given.Tolerations,
		features:    given.Features,
		groups:      groups,
		braves:      Braves(given),
	}
	if given.Affinity != nil {
		// Terms that do not parse prefer no node.
		parsed.preferred, _ = nodeaffinity.NewPreferredSchedulingTerms(given.Affinity.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	return parsed
}

// Braves reports whether a pod is meant for its node whatever is wrong with that: it names it, as a DaemonSet's pod does, or has a
// toleration for going to unreachable nodes. One for every taint does not count, since many training jobs have it.
func Braves(given events.NodeRules) bool {
	if slices.ContainsFunc(given.Tolerations, func(t corev1.Toleration) bool {
		return t.Key == corev1.TaintNodeUnreachable && t.Effect != corev1.TaintEffectNoExecute
	}) {
		return true
	}
	if given.Affinity == nil || given.Affinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return false
	}
	terms := given.Affinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	var names []string
	for _, term := range terms {
		for _, field := range term.MatchFields {
			if field.Operator == corev1.NodeSelectorOpIn {
				names = append(names, field.Values...)
			}
		}
	}
	return len(names) > 0 && len(names) == len(terms) && len(slices.Compact(names)) == 1
}

// Evaluate says whether the pod may use a node, and how much it would like to.
func (r Rules) Evaluate(fact *events.Node) Verdict {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fact.Name, Labels: fact.Labels}}
	v := Verdict{Tolerated: true}
	v.Selected, _ = r.required.Match(node) // a term that does not parse matches no node
	if r.preferred != nil {
		v.Score = r.preferred.Score(node)
	}
	for _, feature := range r.features {
		if !slices.Contains(fact.Features, feature) {
			v.Obstacle = &events.Obstacle{Constraint: events.Featureless, Name: feature}
		}
	}
	r.evaluateGroup(fact.Labels[events.NodeGroupLabel], &v)
	for i := range fact.Taints {
		switch taint := &fact.Taints[i]; {
		case r.tolerates(taint):
		case taint.Effect == corev1.TaintEffectPreferNoSchedule:
			v.Score -= untoleratedWeight
		default:
			v.Tolerated, v.Obstacle = false, &events.Obstacle{Constraint: events.Tainted, Name: taint.Key}
		}
	}
	if fact.Standing.TriedLast {
		v.Score -= SuspectWeight
	}
	switch {
	case !v.Selected:
		v.Obstacle = unselected
	case fact.Cordoned && !r.tolerates(cordon):
		v.Obstacle = cordoned
	case fact.Standing.AvoidedFor != "" && v.Obstacle == nil && !r.braves:
		v.Obstacle = &events.Obstacle{Constraint: events.Suspect, Name: string(fact.Standing.AvoidedFor)}
	}
	return v
}

func (r Rules) evaluateGroup(group string, v *Verdict) {
	switch groups := r.groups; {
	case !groups.Allows(group):
		v.Obstacle = ungrouped
	case slices.Contains(groups.Avoided, group):
		v.Score -= groupWeight
	case slices.Contains(groups.Preferred, group):
		v.Score += groupWeight
	}
}

// tolerates honours Lt and Gt, which the API server accepts only where they are turned on.
func (r Rules) tolerates(taint *corev1.Taint) bool {
	return corehelpers.TolerationsTolerateTaint(logr.Discard(), r.tolerations, taint, true)
}

// Expels reports whether Kubernetes deletes a pod with these tolerations from a node, for a NoExecute taint.
func Expels(node *events.Node, tolerations []corev1.Toleration) bool {
	return slices.ContainsFunc(node.Taints, func(taint corev1.Taint) bool {
		return taint.Effect == corev1.TaintEffectNoExecute && !Rules{tolerations: tolerations}.tolerates(new(taint))
	})
}
