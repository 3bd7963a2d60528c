package members

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/utils/ptr"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/services/allocator/snapshot"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// policy is one entry of a PodGroup's subGroupPolicy, and the subgroups that it makes of the gang's pods.
type policy struct {
	scheduling.SubGroupPolicySpec
	*placement.SubgroupPolicy
	selector  labels.Selector
	subgroups map[string]*placement.Subgroup
}

// subgroupOf returns nil for a pod that no policy picks. The first that does, counts.
func subgroupOf(policies []*policy, podLabels labels.Set) *placement.Subgroup {
	for _, p := range policies {
		if !p.selector.Matches(podLabels) || slices.ContainsFunc(p.MatchLabelKeys, func(key string) bool { return !podLabels.Has(key) }) {
			continue
		}
		var values []string
		for _, key := range p.MatchLabelKeys {
			values = append(values, podLabels[key])
		}
		name := strings.Join(values, "/")
		if p.subgroups[name] == nil {
			p.subgroups[name] = &placement.Subgroup{Policy: p.SubgroupPolicy, Need: int(ptr.Deref(p.SubGroupSize, 1))}
		}
		return p.subgroups[name]
	}
	return nil
}

func policiesOf(nodes snapshot.Nodes, gang *cluster.Gang) ([]*policy, *events.Reason) {
	var policies []*policy
	for _, spec := range gang.Group.Subgroups {
		p := &policy{SubGroupPolicySpec: spec, selector: labels.Everything(), subgroups: map[string]*placement.Subgroup{}}
		reach, err := nodes.ReachOf(spec.NetworkTopology)
		if err == nil && (spec.LabelSelector != nil || len(spec.MatchLabelKeys) == 0) {
			p.selector, err = selectorOf(spec.LabelSelector)
		}
		if err != nil {
			return nil, invalid(fmt.Sprintf("subGroupPolicy %q", spec.Name), err)
		}
		p.SubgroupPolicy = &placement.SubgroupPolicy{Need: int(ptr.Deref(spec.MinSubGroups, 0)), Reach: reach}
		policies = append(policies, p)
	}
	return policies, nil
}

// selectorOf names the same fault every time. Kubernetes names the first that it meets in the map of labels.
func selectorOf(given *metav1.LabelSelector) (labels.Selector, error) {
	selector, err := metav1.LabelSelectorAsSelector(given)
	if err == nil {
		return selector, nil
	}
	for _, key := range slices.Sorted(maps.Keys(given.MatchLabels)) {
		if _, first := labels.NewRequirement(key, selection.Equals, []string{given.MatchLabels[key]}); first != nil {
			return nil, first
		}
	}
	return nil, err
}

// SubgroupsOf says which subgroup each pod of a gang is in. It returns nil if the gang has none, or a policy is not valid.
func SubgroupsOf(nodes snapshot.Nodes, gang *cluster.Gang) func(*cluster.Pod) *placement.Subgroup {
	policies, _ := policiesOf(nodes, gang)
	if len(policies) == 0 {
		return nil
	}
	return func(pod *cluster.Pod) *placement.Subgroup { return subgroupOf(policies, pod.Labels) }
}

// Portion brings the first so many members to the front of the list, with the rest of their subgroups, and returns how many that makes.
func (u *Unplaced) Portion(count int) int {
	count = min(count, len(u.List))
	if len(u.gang.Group.Subgroups) == 0 {
		return count
	}
	var chosen cluster.Set[*placement.Subgroup]
	var front, back []snapshot.Member
	for i, m := range u.List {
		if i < count || (m.Subgroup != nil && chosen.Has(m.Subgroup)) {
			chosen.Add(m.Subgroup)
			front = append(front, m)
		} else {
			back = append(back, m)
		}
	}
	u.List = slices.Concat(front, back)
	return len(front)
}

// FormSubgroups puts the unplaced members into their subgroups. It reports whether a
// policy needs more of them placed, or returns the reason why that cannot be.
func (u *Unplaced) FormSubgroups() (needed bool, why *events.Reason) {
	policies, why := policiesOf(u.snapshot.Nodes(), u.gang)
	if len(policies) == 0 {
		return false, why
	}
	for _, resident := range u.plan.Residents() {
		if subgroup := subgroupOf(policies, resident.Pod.Labels); subgroup != nil {
			subgroup.Need--
			if resident.Pod.Stage != cluster.Succeeded {
				subgroup.Nodes = append(subgroup.Nodes, resident.Node)
			}
		}
	}
	candidates := map[*placement.Subgroup]int{}
	for i := range u.List {
		m := &u.List[i]
		m.Subgroup = subgroupOf(policies, m.Labels)
		candidates[m.Subgroup]++
	}
	for _, p := range policies {
		wanted, possible := p.Need, 0
		for _, subgroup := range p.subgroups {
			if subgroup.Need <= 0 {
				p.Need--
			}
			if subgroup.Need <= candidates[subgroup] {
				possible++
			}
		}
		if possible < wanted {
			return false, &events.Reason{Cause: events.TooFewSubgroups, Name: p.Name, Have: possible, Need: wanted}
		}
		needed = needed || p.Need > 0
	}
	return needed, nil
}
