package placement

import (
	"encoding/binary"

	"github.com/muster-scheduler/muster/events"
)

// enmity is the anti-affinity terms of one key that the same batches have, and that match the same batches.
// They make one rule, so that a rule for each does not have to be checked on every node.
type enmity struct {
	terms            []*term
	owners, matching []*batch
}

func (a *attempt) enmities() (all []*enmity) {
	owners := map[*term][]*batch{}
	for _, b := range a.batches {
		for _, t := range b.peers.antiAffinity {
			if have := owners[t]; len(have) == 0 || have[len(have)-1] != b {
				owners[t] = append(have, b)
			}
		}
	}
	alike := map[[3]string]*enmity{}
	for _, t := range a.terms {
		if owners[t] == nil {
			continue
		}
		matching := where(a.batches, func(b *batch) bool { return t.matches(a.Namespace, b.Labels) })
		key := [3]string{t.key, keyOf(owners[t]), keyOf(matching)}
		if alike[key] == nil {
			alike[key] = &enmity{owners: owners[t], matching: matching}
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

// addAntiAffinity keeps the terms' owners away from the pods that they match, and the members that they match away from them.
func (a *attempt) addAntiAffinity(e *enmity) {
	key := e.terms[0].key
	domains := a.fleet.partitionBy(key)
	matched, owning := a.newTally(domains), a.newTally(domains)
	for _, t := range e.terms {
		a.countOccupants(matched.add, withLeavers, t)
	}
	isOwner, isMatched := among(e.owners), among(e.matching)
	for _, b := range e.owners {
		b.firm = append(b.firm, repulsion(matched, isMatched(b), events.Obstacle{Constraint: events.AntiAffinity, Name: key}))
		b.effects = append(b.effects, owning.add)
	}
	both := where(e.owners, isMatched)
	for _, b := range e.matching {
		b.effects = append(b.effects, matched.add)
		if !isOwner(b) || len(both) < len(e.owners) {
			b.firm = append(b.firm, repulsion(owning, false, events.Obstacle{Constraint: events.Repelled, Name: key}))
		}
	}
	a.limits = append(a.limits, groupLimit{both, domains, onePerDomain})
}

// addWards keeps members away from the occupants whose anti-affinity matches them.
func (a *attempt) addWards() {
	tallies := map[*ward]*tally{}
	for _, b := range a.batches {
		for _, w := range b.wards {
			if tallies[w] == nil {
				tallies[w] = a.newTally(a.fleet.partitionBy(w.key))
				for o := range w.owners {
					if n := a.fleet.nodes[o.Node]; n != nil {
						tallies[w].add(n, 1)
					}
				}
			}
			b.firm = append(b.firm, repulsion(tallies[w], false, events.Obstacle{Constraint: events.Repelled, Name: w.key}))
		}
	}
}
