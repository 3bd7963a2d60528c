package members

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/services/allocator/snapshot"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// policy is one of a gang's, and the subgroups that it makes of the pods for one problem.
type policy struct {
	*placement.SubgroupPolicy
	subgroups map[string]*placement.Subgroup
	deleted   cluster.DeletedSuccesses
}

type policies map[*cluster.SubgroupPolicy]*policy

// subgroupOf returns nil for a pod that no policy picks.
func (all policies) subgroupOf(gang *cluster.Gang, podLabels labels.Set) *placement.Subgroup {
	spec, name := gang.SubgroupOf(podLabels)
	if spec == nil {
		return nil
	}
	p := all[spec]
	if p.subgroups[name] == nil {
		p.subgroups[name] = &placement.Subgroup{Policy: p.SubgroupPolicy, Need: spec.Size - p.deleted.Members[name]}
	}
	return p.subgroups[name]
}

func policiesOf(nodes snapshot.Nodes, gang *cluster.Gang) (policies, *events.Reason) {
	if len(gang.SubgroupPolicies()) == 0 {
		return nil, nil
	}
	all := policies{}
	for _, spec := range gang.SubgroupPolicies() {
		reach, err := nodes.ReachOf(spec.NetworkTopology)
		if err = cmp.Or(err, spec.Fault); err != nil {
			return nil, invalid(fmt.Sprintf("subGroupPolicy %q", spec.Name), err)
		}
		deleted := gang.DeletedSuccessesOf(spec)
		all[spec] = &policy{&placement.SubgroupPolicy{Need: spec.Least - deleted.Whole, Reach: reach}, map[string]*placement.Subgroup{}, deleted}
	}
	return all, nil
}

// SubgroupsOf says which subgroup each pod of a gang is in. It returns nil if the gang has none, or a policy is not valid.
func SubgroupsOf(nodes snapshot.Nodes, gang *cluster.Gang) func(*cluster.Pod) *placement.Subgroup {
	policies, _ := policiesOf(nodes, gang)
	if len(policies) == 0 {
		return nil
	}
	return func(pod *cluster.Pod) *placement.Subgroup { return policies.subgroupOf(gang, pod.Labels) }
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
	for _, resident := range u.residents() {
		if subgroup := policies.subgroupOf(u.gang, resident.Pod.Labels); subgroup != nil {
			subgroup.Need--
			if resident.Pod.Stage != cluster.Succeeded {
				subgroup.Nodes = append(subgroup.Nodes, resident.Node)
			}
		}
	}
	candidates := map[*placement.Subgroup]int{}
	for i := range u.List {
		m := &u.List[i]
		m.Subgroup = policies.subgroupOf(u.gang, m.Labels)
		candidates[m.Subgroup]++
	}
	for subgroup, count := range candidates {
		if u.holding && !u.anew && subgroup != nil { // room is held for each part of a subgroup as that is lost
			subgroup.Need = min(subgroup.Need, count)
		}
	}
	excused := 0
	if !u.anew && u.gang.Repairing() {
		excused = u.gang.AddedSubgroups()
	}
	for _, spec := range u.gang.SubgroupPolicies() {
		p := policies[spec]
		p.Need -= excused
		wanted, possible := spec.Least-excused, p.deleted.Whole
		for _, subgroup := range p.subgroups {
			if subgroup.Need <= 0 {
				p.Need--
			}
			if subgroup.Need <= candidates[subgroup] {
				possible++
			}
		}
		if possible < wanted {
			return false, &events.Reason{Cause: events.TooFewSubgroups, Name: spec.Name, Have: possible, Need: wanted}
		}
		needed = needed || p.Need > 0
	}
	return needed, nil
}
