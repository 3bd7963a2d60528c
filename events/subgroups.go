package events

import "slices"

// PolicySuccesses are those of the subGroupPolicy that has an Index and a Name.
type PolicySuccesses struct {
	Index int    `json:"index"`
	Name  string `json:"name,omitempty"`
	// Whole counts subgroups in which all members have succeeded. They need no names.
	Whole Successes `json:"whole,omitzero"`
	// Partly has subgroups in which only some have.
	Partly []SubgroupSuccesses `json:"partly,omitempty"`
}

// SubgroupSuccesses are those of the subgroup whose pods have these Values for the matchLabelKeys.
type SubgroupSuccesses struct {
	// Values are kept apart, so that an anonymous log renames them as it does the pods' labels.
	Values []string `json:"values"`
	Successes
}

func (p PolicySuccesses) equal(other PolicySuccesses) bool {
	return p.Index == other.Index && p.Name == other.Name && p.Whole == other.Whole &&
		slices.EqualFunc(p.Partly, other.Partly, func(a, b SubgroupSuccesses) bool {
			return a.Successes == b.Successes && slices.Equal(a.Values, b.Values)
		})
}
