package hypernodes

import (
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	topology "volcano.sh/apis/pkg/apis/topology/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// selector is a HyperNode's members, compiled.
type selector struct {
	tier     int
	exact    cluster.Set[member]
	patterns map[topology.MemberType][]*regexp.Regexp
	labels   []labels.Selector
}

func selectorOf(h *events.HyperNode) selector {
	s := selector{tier: h.Spec.Tier, patterns: map[topology.MemberType][]*regexp.Regexp{}}
	for _, m := range h.Spec.Members {
		if exact := m.Selector.ExactMatch; exact != nil {
			s.exact.Add(member{m.Type, exact.Name})
			continue
		}
		if regex := m.Selector.RegexMatch; regex != nil {
			if pattern, err := regexp.Compile(regex.Pattern); err == nil {
				s.patterns[m.Type] = append(s.patterns[m.Type], pattern)
			}
		}
		if byLabels, err := metav1.LabelSelectorAsSelector(m.Selector.LabelMatch); err == nil {
			s.labels = append(s.labels, byLabels)
		}
	}
	return s
}

// selects takes the fact of a node or a HyperNode, or nil.
func (s selector) selects(m member, fact events.Event) bool {
	named := s.exact.Has(m) || slices.ContainsFunc(s.patterns[m.kind], func(pattern *regexp.Regexp) bool { return pattern.MatchString(m.name) })
	switch fact := fact.(type) {
	case *events.HyperNode:
		return named && fact.Spec.Tier < s.tier
	case *events.Node:
		return named || slices.ContainsFunc(s.labels, func(byLabels labels.Selector) bool { return byLabels.Matches(labels.Set(fact.Labels)) })
	}
	return false
}
