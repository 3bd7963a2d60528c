package placement

import (
	"encoding/binary"

	"github.com/muster-scheduler/muster/events"
)

// antiAffinityGroup merges the anti-affinity terms that have the same topology key, belong to the same
// batches (owners) and select the same batches (matching). One check on each node then covers them all.
type antiAffinityGroup struct {
	terms            []*term
	owners, matching []*batch
}

func (a *attempt) antiAffinityGroups() (all []*antiAffinityGroup) {
	owners := map[*term][]*batch{}
	for _, b := range a.batches {
		for _, t := range b.peers.antiAffinity {
			if have := owners[t]; len(have) == 0 || have[len(have)-1] != b {
				owners[t] = append(have, b)
			}
		}
	}
	alike := map[[3]string]*antiAffinityGroup{}
	for _, t := range a.terms {
		if owners[t] == nil {
			continue
		}
		matching := where(a.batches, func(b *batch) bool { return t.matches(a.Namespace, b.Labels) })
		key := [3]string{t.key, keyOf(owners[t]), keyOf(matching)}
		if alike[key] == nil {
			alike[key] = &antiAffinityGroup{owners: owners[t], matching: matching}
			all = append(all, alike[key])
		}
		alike[key].terms = append(alike[key].terms, t)
	}
	return all
}

func keyOf(batches []*batch) string {
	var key []byte
	for _, b := range batches {
		key = binary.AppendUvarint(key, uint64(b.index))
	}
	return string(key)
}

// addAntiAffinity enforces the terms in both directions: an owner may not join a domain that has a
// matching pod, and a matching member may not join a domain that has an owner.
func (a *attempt) addAntiAffinity(e *antiAffinityGroup) {
	key := e.terms[0].key
	domains := a.fleet.partitionBy(key)
	matched, owning := a.newTally(domains), a.newTally(domains)
	for _, t := range e.terms {
		a.countOccupants(matched.add, countNominated, t)
	}
	isOwner, isMatched := among(e.owners), among(e.matching)
	for _, b := range e.owners {
		b.monotonic = append(b.monotonic, conflictCheck(matched, isMatched(b), events.Obstacle{Constraint: events.AntiAffinity, Name: key}))
		b.effects = append(b.effects, owning.add)
	}
	both := where(e.owners, isMatched)
	for _, b := range e.matching {
		b.effects = append(b.effects, matched.add)
		if !isOwner(b) || len(both) < len(e.owners) {
			b.monotonic = append(b.monotonic, conflictCheck(owning, false, events.Obstacle{Constraint: events.Repelled, Name: key}))
		}
	}
	a.limits = append(a.limits, groupLimit{both, domains, onePerDomain})
}

// addExistingAntiAffinity keeps members out of the domains of occupants whose required anti-affinity matches them.
func (a *attempt) addExistingAntiAffinity() {
	tallies := map[*existingTerm]*tally{}
	for _, b := range a.batches {
		for _, t := range b.existingTerms {
			if tallies[t] == nil {
				tallies[t] = a.newTally(a.fleet.partitionBy(t.key))
				for o := range t.owners {
					if n := a.fleet.nodes[o.Node]; n != nil {
						tallies[t].add(n, 1)
					}
				}
			}
			b.monotonic = append(b.monotonic, conflictCheck(tallies[t], false, events.Obstacle{Constraint: events.Repelled, Name: t.key}))
		}
	}
}
