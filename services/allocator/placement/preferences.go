package placement

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// spreadWeight is what one more pod in a domain costs under ScheduleAnyway. Preferred terms weigh from 1 to 100.
const spreadWeight = 50

// preference is a preferred pod affinity or anti-affinity term, or a ScheduleAnyway spread constraint. A positive
// weight is added once if the node's domain has any matching pod. A negative weight is added for each such pod.
type preference struct {
	*tally
	weight int64
	// needsDomain makes a node without the topology key the last choice.
	needsDomain bool
}

func (a *attempt) addPreferences() {
	tallies := map[*term]*tally{}
	tallyOf := func(t *term) *tally {
		if tallies[t] == nil {
			domains := a.fleet.partitionBy(t.key)
			tallies[t] = &tally{partition: domains, pods: make([]int32, len(domains.domains))}
			a.count(tallies[t].add, skipTerminating, t)
		}
		return tallies[t]
	}
	for _, b := range a.batches {
		for i, given := range b.Needs.Peers.Preferred {
			b.preferences = append(b.preferences, preference{tally: tallyOf(b.peers.preferred[i]), weight: int64(given.Weight)})
		}
		for i, given := range b.Needs.Peers.Spread {
			if given.WhenUnsatisfiable != corev1.DoNotSchedule {
				b.preferences = append(b.preferences, preference{tallyOf(b.peers.spread[i]), -spreadWeight, true})
			}
		}
	}
}

func (b *batch) score(n *node) int64 {
	score := b.filter.verdicts[n.slot].Score
	for i := range b.preferences {
		switch p := &b.preferences[i]; {
		case p.needsDomain && p.of[n.slot] == none:
			score += p.weight * plenty
		case p.weight < 0:
			score += p.weight * int64(p.at(n))
		case p.at(n) > 0:
			score += p.weight
		}
	}
	return score
}

// placeByScore places members one at a time, each on the node with the best score. Packing order breaks ties.
func (a *attempt) placeByScore(b *batch, count int) {
	nodes := slices.DeleteFunc(slices.Collect(a.candidates(b)), func(n *node) bool { return a.maxFitWithoutClaims(b, n, 1) == 0 })
	// Scores mostly fall as members are placed, so the scan stops at a node that scores as well as the previous choice.
	enough := int64(math.MaxInt64)
	for range count {
		var best *node
		bestScore := int64(math.MinInt64)
		for _, n := range nodes {
			if score := b.score(n); score > bestScore && a.fitNow(b, n, 1) > 0 {
				best, bestScore = n, score
				if score >= enough {
					break
				}
			}
		}
		if best == nil {
			return
		}
		a.put(b, best, 1)
		enough = max(bestScore, b.score(best))
	}
}
