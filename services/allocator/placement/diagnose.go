package placement

import (
	"cmp"
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/quota"
)

// maxObstacles bounds a failure's size in a cluster whose nodes each have a taint of their own.
const maxObstacles = 12

// stuck returns a batch that a failed pass could not place enough of.
func (a *attempt) stuck() *batch {
	if i := slices.IndexFunc(a.batches, func(b *batch) bool { return b.placed < b.wanted && a.helpsMinimum(b) }); i >= 0 {
		return a.batches[i]
	}
	return a.batches[max(0, slices.IndexFunc(a.batches, func(b *batch) bool { return b.left() > 0 && a.helpsMinimum(b) }))]
}

// diagnose says why one more member of a batch cannot be placed, given the members placed so far.
func (a *attempt) diagnose(b *batch) *Failure {
	failure := &Failure{Stuck: b.Template, Placed: sum(a.batches, placed), Least: b.Needs.Requests}
	a.noteWhatMattered(failure)
	for i, limit := range a.Quota {
		if each := b.Needs.Requests.Get(limit.Name); each > a.quotaLeft[i] {
			failure.OverQuota = &events.Amount{Name: limit.Name, Value: each}
			if !a.Minimum.Met() {
				failure.OverQuota.Value += limit.Value - a.quotaLeft[i]
			}
			return failure
		}
	}
	counts := map[events.Obstacle]int{}
	tooSmall, occupied := make([]int, len(b.demand)), make([]int, len(b.demand))
	for _, n := range a.fleet.slots {
		if obstacle := b.filter.verdicts[n.slot].Obstacle; obstacle != nil {
			counts[*obstacle]++
		} else if i := b.insufficient(n.size); i >= 0 {
			tooSmall[i]++
		} else if i := a.fullCap(b, n); i >= 0 && (a.Caps[i].Kind == quota.NodeGroup || b.insufficient(n.free) < 0) {
			counts[capObstacle(a.Caps[i])]++
			failure.FullCaps, failure.QuotaMattered, a.quotaMattered = append(failure.FullCaps, i), true, true
		} else if i := b.insufficient(n.free); i >= 0 && n.keepsFrom(b.shape) {
			counts[slices.MinFunc(n.keepers, byConstraint)]++
		} else if i < 0 {
			counts[a.obstacleOn(b, n)]++
		} else if holder := a.fleet.holderAgainst(b, n); holder != "" {
			counts[events.Obstacle{Constraint: events.Held, Name: holder}]++
		} else {
			occupied[i]++
		}
	}
	for i, amount := range b.Needs.Requests {
		counts[events.Obstacle{Constraint: events.TooSmall, Name: string(amount.Name)}] = tooSmall[i]
		counts[events.Obstacle{Constraint: events.Occupied, Name: string(amount.Name)}] = occupied[i]
	}
	slices.Sort(failure.FullCaps)
	failure.Obstacles, failure.FullCaps = listObstacles(counts), slices.Clone(slices.Compact(failure.FullCaps))
	return failure
}

// noteWhatMattered records which changes, other than freed resources, should requeue the gang.
func (a *attempt) noteWhatMattered(failure *Failure) {
	failure.QuotaMattered = a.quotaMattered
	if a.peersMattered {
		failure.Concerns = a.concerns()
	}
}

// obstacleOn names the rule that keeps a batch off a node that has the resources.
func (a *attempt) obstacleOn(b *batch, n *node) events.Obstacle {
	for _, checks := range [][]check{b.monotonic, b.orderDependent} {
		for _, c := range checks {
			if c.allows(n, 1) <= 0 {
				return c.obstacle
			}
		}
	}
	if _, obstacle := a.fitByClaims(b, n, 1); obstacle != nil {
		return *obstacle
	}
	if b.subgroup != nil {
		return events.Obstacle{Constraint: events.PartOfSubgroup}
	}
	return events.Obstacle{Constraint: events.RestOfGang}
}

// insufficient returns the index of a request that exceeds the amounts, or -1.
// It starts from the end, where extended resources such as GPUs sort, because those make the most useful message.
func (s *shape) insufficient(amounts vector) int {
	for i, d := range slices.Backward(s.demand) {
		if amounts.at(d.column) < d.amount {
			return i
		}
	}
	return -1
}

func byConstraint(a, b events.Obstacle) int {
	return cmp.Or(cmp.Compare(a.Constraint, b.Constraint), cmp.Compare(a.Name, b.Name))
}

func listObstacles(counts map[events.Obstacle]int) []events.Obstacle {
	var obstacles []events.Obstacle
	for obstacle, nodes := range counts {
		obstacle.Nodes = nodes
		if nodes > 0 {
			obstacles = append(obstacles, obstacle)
		}
	}
	slices.SortFunc(obstacles, byConstraint)
	if len(obstacles) <= maxObstacles {
		return obstacles
	}
	// Too many to name: keep one of each constraint.
	var merged []events.Obstacle
	for _, obstacle := range obstacles {
		if last := len(merged) - 1; last >= 0 && merged[last].Constraint == obstacle.Constraint {
			merged[last].Name, merged[last].Nodes = "(various)", merged[last].Nodes+obstacle.Nodes
		} else {
			merged = append(merged, obstacle)
		}
	}
	return merged
}
