package placement

import (
	"maps"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// maxFilters bounds the cache of filters, each of which has an entry for every node.
const maxFilters = 256

// rules are a pod's NodeRules, parsed.
type rules struct {
	required    nodeaffinity.RequiredNodeAffinity
	preferred   *nodeaffinity.PreferredSchedulingTerms
	tolerations []corev1.Toleration
	features    []string
	groups      events.NodeGroups
}

// verdict is the result of filtering and scoring one node.
type verdict struct {
	// obstacle is nil if the node is allowed.
	obstacle *events.Obstacle
	// score is higher for a node that the pod prefers.
	score int64
	// selected and tolerated say whether the node passes the node affinity and the taints. Topology
	// spread needs them apart, for nodeAffinityPolicy and nodeTaintsPolicy.
	selected, tolerated bool
}

var (
	cordoned   = &events.Obstacle{Constraint: events.Cordoned}
	unselected = &events.Obstacle{Constraint: events.Selector}
	ungrouped  = &events.Obstacle{Constraint: events.OutsideNodeGroups}
	cordon     = &corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
)

// untoleratedWeight makes one PreferNoSchedule taint outweigh any preferred affinity.
const untoleratedWeight = 1 << 32

// groupWeight makes a queue's node group preference outweigh the pod's preferred affinity, but not a PreferNoSchedule taint.
const groupWeight = 1 << 24

func parseRules(given events.NodeRules, groups events.NodeGroups) rules {
	parsed := rules{
		required:    nodeaffinity.NewRequiredNodeAffinity(given.Selector, &corev1.Affinity{NodeAffinity: given.Affinity}),
		tolerations: given.Tolerations,
		features:    given.Features,
		groups:      groups,
	}
	if given.Affinity != nil {
		// Terms that do not parse prefer no node.
		parsed.preferred, _ = nodeaffinity.NewPreferredSchedulingTerms(given.Affinity.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	return parsed
}

func (r rules) evaluate(fact *events.Node) verdict {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fact.Name, Labels: fact.Labels}}
	v := verdict{tolerated: true}
	v.selected, _ = r.required.Match(node) // a term that does not parse matches no node
	if r.preferred != nil {
		v.score = r.preferred.Score(node)
	}
	for _, feature := range r.features {
		if !slices.Contains(fact.Features, feature) {
			v.obstacle = &events.Obstacle{Constraint: events.Featureless, Name: feature}
		}
	}
	r.evaluateGroup(fact.Labels[events.NodeGroupLabel], &v)
	for i := range fact.Taints {
		switch taint := &fact.Taints[i]; {
		case r.tolerates(taint):
		case taint.Effect == corev1.TaintEffectPreferNoSchedule:
			v.score -= untoleratedWeight
		default:
			v.tolerated, v.obstacle = false, &events.Obstacle{Constraint: events.Tainted, Name: taint.Key}
		}
	}
	if !v.selected {
		v.obstacle = unselected
	} else if fact.Cordoned && !r.tolerates(cordon) {
		v.obstacle = cordoned
	}
	return v
}

// evaluateGroup follows Volcano, where a queue may also use the groups that it only prefers or avoids.
func (r rules) evaluateGroup(group string, v *verdict) {
	switch groups := r.groups; {
	case slices.Contains(groups.Forbidden, group):
		v.obstacle = ungrouped
	case slices.Contains(groups.Avoided, group):
		v.score -= groupWeight
	case slices.Contains(groups.Preferred, group):
		v.score += groupWeight
	case len(groups.Required) > 0 && !slices.Contains(groups.Required, group):
		v.obstacle = ungrouped
	}
}

// tolerates honours Lt and Gt, which the API server accepts only where they are turned on.
func (r rules) tolerates(taint *corev1.Taint) bool {
	return corehelpers.TolerationsTolerateTaint(logr.Discard(), r.tolerations, taint, true)
}

// filter caches the verdict of one set of rules on every node.
type filter struct {
	rules
	verdicts []verdict             // by slot
	scores   cluster.Counts[int64] // how many allowed nodes have each score
	allowed  int
}

// GroupsKey is equal for equal node groups.
func GroupsKey(groups events.NodeGroups) string {
	if groups.IsZero() {
		return ""
	}
	return string(events.JSON(groups))
}

func filterKey(given events.NodeRules, groups events.NodeGroups) string {
	return string(events.JSON(given)) + GroupsKey(groups)
}

func (f *Fleet) filterFor(key string, given events.NodeRules, groups events.NodeGroups) *filter {
	if cached := f.filters[key]; cached != nil {
		return cached
	}
	if len(f.filters) >= maxFilters {
		clear(f.filters)
	}
	made := &filter{rules: parseRules(given, groups), verdicts: make([]verdict, 0, len(f.slots)), scores: cluster.Counts[int64]{}}
	for _, n := range f.slots {
		made.add(n)
	}
	f.filters[key] = made
	return made
}

func (f *filter) add(n *node) {
	v := f.evaluate(n.fact)
	f.verdicts = append(f.verdicts, v)
	f.count(v, +1)
}

func (f *filter) remove(n *node) {
	f.count(f.verdicts[n.slot], -1)
	last := len(f.verdicts) - 1
	f.verdicts[n.slot], f.verdicts = f.verdicts[last], f.verdicts[:last]
}

func (f *filter) count(v verdict, sign int) {
	if v.obstacle != nil {
		return
	}
	f.allowed += sign
	f.scores.Add(v.score, sign)
}

// bestScoresFirst lists the scores that allowed nodes have.
func (f *filter) bestScoresFirst() []int64 {
	scores := slices.Sorted(maps.Keys(f.scores))
	slices.Reverse(scores)
	return scores
}
