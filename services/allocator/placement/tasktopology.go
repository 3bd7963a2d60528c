package placement

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/muster-scheduler/muster/events"
)

// Topology says which roles would like to share a node, and which would not.
type Topology struct {
	together, apart relation
	order           []string
	// Roles lists every role that the annotations name.
	Roles []string
}

// relation lists groups of roles. A group relates each of its roles to the others; a group of one relates it to itself.
type relation [][]string

func (r relation) holds(a, b string) bool {
	return slices.ContainsFunc(r, func(group []string) bool {
		return (a == b) == (len(group) == 1) && slices.Contains(group, a) && slices.Contains(group, b)
	})
}

// ParseTopology returns nil if no annotation is set. An error names the annotation and the cause.
func ParseTopology(given events.TaskTopology) (*Topology, error) {
	together, togetherErr := parseGroups(events.AffinityAnnotation, given.Affinity)
	apart, apartErr := parseGroups(events.AntiAffinityAnnotation, given.AntiAffinity)
	order, orderErr := parseGroups(events.TaskOrderAnnotation, given.Order)
	if err := cmp.Or(togetherErr, apartErr, orderErr); err != nil {
		return nil, err
	}
	if len(order) > 1 {
		return nil, fmt.Errorf(`%s is one list, separated by commas, and cannot contain ";"`, events.TaskOrderAnnotation)
	}
	roles := slices.Concat(slices.Concat(together, apart, order)...)
	if len(roles) == 0 {
		return nil, nil
	}
	slices.Sort(roles)
	return &Topology{together: together, apart: apart, order: slices.Concat(order...), Roles: slices.Compact(roles)}, nil
}

// parseGroups reads "a,b;c".
func parseGroups(annotation, text string) (relation, error) {
	if len(text) > events.MaxTopologyBytes {
		return nil, fmt.Errorf("%s is longer than %d bytes", annotation, events.MaxTopologyBytes)
	}
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	var groups relation
	for list := range strings.SplitSeq(text, ";") {
		var group []string
		for role := range strings.SplitSeq(list, ",") {
			switch role = strings.TrimSpace(role); {
			case role == "":
				return nil, fmt.Errorf("%s has an empty role name in %q", annotation, text)
			case strings.ContainsFunc(role, unicode.IsSpace):
				return nil, fmt.Errorf("%s has a space inside the role name %q; separate roles with commas", annotation, role)
			case slices.Contains(group, role):
				return nil, fmt.Errorf("%s repeats the role %q in one group", annotation, role)
			}
			group = append(group, role)
		}
		groups = append(groups, group)
	}
	return groups, nil
}

// Order is a role's place in the task order; roles that it does not name come last. A nil Topology has no order.
func (t *Topology) Order(role string) int {
	if t == nil {
		return 0
	}
	if i := slices.Index(t.order, role); i >= 0 {
		return i
	}
	return len(t.order)
}

// compare puts first the roles that the task order names, and then those that
// spread out, since the others gather around them.
func (t *Topology) compare(a, b string) int {
	if t == nil {
		return 0
	}
	position := func(role string) int {
		if t.apart.holds(role, role) {
			return 2 * t.Order(role)
		}
		return 2*t.Order(role) + 1
	}
	return cmp.Compare(position(a), position(b))
}
