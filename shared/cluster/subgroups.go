package cluster

import (
	"maps"
	"math"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/utils/ptr"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
)

// SubgroupPolicy is one entry of a PodGroup's subGroupPolicy.
type SubgroupPolicy struct {
	scheduling.SubGroupPolicySpec
	// Least is how many subgroups the minimum has, each of Size members.
	Least, Size int
	// Fault is set if its selector is not valid. It then picks no pod.
	Fault error

	index    int
	selector labels.Selector
	tallies  map[string]Tally
}

type subgroups []*SubgroupPolicy

// valueSeparator joins label values, which cannot contain it, into the name of a subgroup.
const valueSeparator = "/"

// SubgroupPolicies returns those of the PodGroup, in order.
func (g *Gang) SubgroupPolicies() []*SubgroupPolicy { return g.subgroups }

// SubgroupOf returns the first policy that picks a pod with these labels, or nil, and the name of the pod's subgroup.
func (g *Gang) SubgroupOf(podLabels labels.Set) (*SubgroupPolicy, string) {
	return g.subgroups.of(podLabels)
}

func (all subgroups) of(podLabels labels.Set) (*SubgroupPolicy, string) {
	for _, p := range all {
		if !p.selector.Matches(podLabels) || slices.ContainsFunc(p.MatchLabelKeys, func(key string) bool { return !podLabels.Has(key) }) {
			continue
		}
		var values []string
		for _, key := range p.MatchLabelKeys {
			values = append(values, podLabels[key])
		}
		return p, strings.Join(values, valueSeparator)
	}
	return nil, ""
}

func (all subgroups) count(pod *Pod, sign int) {
	if p, name := all.of(pod.Labels); p != nil {
		tally := p.tallies[name]
		tally[pod.Stage] += sign
		if p.tallies[name] = tally; tally == (Tally{}) {
			delete(p.tallies, name)
		}
	}
}

// setSubgroups takes the policies of the gang's next PodGroup, which may be nil.
func (g *Gang) setSubgroups(next *events.PodGroup) {
	g.subgroups = nil
	if next == nil || len(next.Subgroups) == 0 {
		return
	}
	for i, spec := range next.Subgroups {
		p := &SubgroupPolicy{
			SubGroupPolicySpec: spec, Least: int(ptr.Deref(spec.MinSubGroups, 0)), Size: int(ptr.Deref(spec.SubGroupSize, 1)),
			index: i, selector: labels.Everything(), tallies: map[string]Tally{},
		}
		if spec.LabelSelector != nil || len(spec.MatchLabelKeys) == 0 {
			p.selector, p.Fault = selectorOf(spec.LabelSelector)
		}
		g.subgroups = append(g.subgroups, p)
	}
	for _, pod := range g.Pods {
		g.subgroups.count(pod, +1)
	}
}

// selectorOf names the same fault every time. Kubernetes names the first that it meets in the map of labels.
func selectorOf(given *metav1.LabelSelector) (labels.Selector, error) {
	selector, err := metav1.LabelSelectorAsSelector(given)
	if err == nil {
		return selector, nil
	}
	for _, key := range slices.Sorted(maps.Keys(given.MatchLabels)) {
		if _, first := labels.NewRequirement(key, selection.Equals, []string{given.MatchLabels[key]}); first != nil {
			return labels.Nothing(), first
		}
	}
	return labels.Nothing(), err
}

// WholeSubgroups counts those of a policy that have all their members, if count says how many of a tally's pods are there.
func (g *Gang) WholeSubgroups(p *SubgroupPolicy, count func(Tally) int) int {
	tallies, gone := g.membersBySubgroup(p)
	whole := p.ofGone(gone, count)
	for _, tally := range tallies {
		if count(tally) >= p.Size {
			whole++
		}
	}
	return whole
}

// ofGone returns how many subgroups that succeeded and have gone are there, which is none unless successes count.
func (p *SubgroupPolicy) ofGone(gone int, count func(Tally) int) int {
	if count(Tally{Succeeded: p.Size}) < p.Size {
		return 0
	}
	return gone
}

// lackingInSubgroups returns the fewest members that would give every policy its whole subgroups, but for so many that are excused.
func (g *Gang) lackingInSubgroups(excused int, count func(Tally) int, lost []*Pod, promises []Promise) (members int) {
	for _, p := range g.subgroups {
		// The subgroups of promised members are not known until they have pods.
		mayBePromised := slices.ContainsFunc(promises, func(promise Promise) bool { return p.selector.Matches(labels.Set(promise.Labels)) })
		if p.Least <= 0 || p.Fault != nil || mayBePromised {
			continue
		}
		var losses Counts[string]
		for _, pod := range lost {
			if policy, name := g.subgroups.of(pod.Labels); policy == p {
				losses.Add(name, 1)
			}
		}
		tallies, gone := g.membersBySubgroup(p)
		wanted, gaps := p.Least-excused-p.ofGone(gone, count), []int(nil)
		for name, tally := range tallies {
			if gap := p.Size - count(tally) + losses[name]; gap > 0 {
				gaps = append(gaps, gap)
			} else {
				wanted--
			}
		}
		slices.Sort(gaps)
		for _, gap := range gaps[:min(max(0, wanted), len(gaps))] {
			members += gap
		}
		members += min(max(0, wanted-len(gaps))*max(0, p.Size), math.MaxInt32)
	}
	return members
}
