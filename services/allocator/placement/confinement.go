package placement

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
)

// Domain is nodes that a hard topology or an affinity lets members share, such as a rack.
type Domain struct {
	Nodes []string
	scope scope
	fleet *Fleet
}

// Has reports whether a node is in the domain.
func (d *Domain) Has(name string) bool {
	n := d.fleet.nodes[name]
	return n != nil && d.scope.partition.of[n.slot] == d.scope.domain
}

// CouldHold reports whether its nodes would have so much between them if they were empty.
func (d *Domain) CouldHold(amounts events.Resources) bool {
	return !slices.ContainsFunc(amounts, func(a events.Amount) bool {
		if column, known := d.fleet.columns[a.Name]; known {
			for _, n := range d.scope.partition.domains[d.scope.domain] {
				a.Value -= n.size.at(column)
			}
		}
		return a.Value > 0
	})
}

// Domains returns those of which one must hold all the members, or nil if there is no such rule. They are valid until a node changes.
func (f *Fleet) Domains(problem *Problem) []*Domain {
	if problem.Reach != nil && problem.Reach.within != nil {
		return f.domainsOf(problem.Reach.within)
	}
	if len(problem.Members) == 0 || len(problem.Members[0].Needs.Peers.Affinity) == 0 {
		return nil
	}
	a := f.newAttempt(problem)
	if rule := a.batches[0].colocation; rule != nil && rule.isEmpty() && len(rule.batches) == len(a.batches) {
		return f.domainsOf(rule.tallies[0].partition)
	}
	return nil
}

func (f *Fleet) domainsOf(p *partition) []*Domain {
	domains := make([]*Domain, len(p.domains))
	for i, nodes := range p.domains {
		domains[i] = &Domain{Nodes: make([]string, len(nodes)), scope: scope{p, int32(i)}, fleet: f}
		for j, n := range nodes {
			domains[i].Nodes[j] = n.fact.Name
		}
	}
	return domains
}

// Confinement says where room is of use to a member, by the rules that draw pods together.
type Confinement struct {
	// Allows is false for a node that those rules keep it from as things stand. It is nil if there are none.
	Allows func(node string) bool
	// Domains is set if the member is one of a Party of so many like it, less than the gang, that must share one of them.
	Domains []*Domain
	Party   int
}

// Confine returns the confinement of the member that a Failure or a Want names.
func (f *Fleet) Confine(problem *Problem, member *events.Template) (c Confinement) {
	if problem.Reach == nil && len(member.Needs.Peers.Affinity)+len(member.Needs.Peers.Spread) == 0 &&
		!slices.ContainsFunc(problem.Members, func(m Member) bool { return m.Subgroup != nil }) {
		return c
	}
	a := f.newAttempt(problem)
	b := a.batches[max(0, slices.IndexFunc(a.batches, func(b *batch) bool { return b.Template == member }))]
	c.Allows = func(name string) bool {
		return !slices.ContainsFunc(b.monotonic, func(rule check) bool {
			switch rule.obstacle.Constraint {
			case events.OutsideDomain, events.Affinity, events.Unlabelled:
				return rule.allows(f.nodes[name], 1) == 0
			default:
				return false
			}
		})
	}
	if rule := b.colocation; rule != nil && rule.isEmpty() && rule.tallies[0].partition != b.scope.partition {
		c.Domains, c.Party = f.domainsOf(rule.tallies[0].partition), min(len(b.members), a.need())
		if b.subgroup != nil {
			c.Party = min(len(b.members), b.subgroup.Need)
		}
		c.Party = max(1, c.Party)
	}
	return c
}
