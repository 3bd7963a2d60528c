package explain

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

const (
	hasUnbound    = "has no nodes, and its pods take"
	isAheadInLine = "is older, and waits for the same ResourceQuota"
)

// resourceQuotaHolders lists the gangs whose pods have what a gang lacks of a ResourceQuota, and then the jobs that get it first.
func resourceQuotaHolders(state *cluster.State, gang *cluster.Gang, why *events.Reason) (holders []Blocker) {
	quotas := state.ResourceQuotas(gang.Key.Namespace)
	at := slices.IndexFunc(quotas, func(quota *events.ResourceQuota) bool { return quota.Name == why.Name })
	if at < 0 || !why.Limit.Covers(why.Asks) {
		return nil
	}
	var ahead []*cluster.Gang
	for _, other := range state.Gangs {
		if other == gang || other.Key.Namespace != gang.Key.Namespace {
			continue
		}
		taken := events.Amount{Name: why.Asks[0].Name}
		for _, pod := range other.Pods {
			taken.Value += state.QuotaCost(pod, quotas[at]).Get(taken.Name)
		}
		switch {
		case taken.Value > 0 && other.Tally[cluster.Bound]+other.Tally[cluster.Assigned]+other.Tally[cluster.Leaving] == 0:
			holders = append(holders, blocker(other, hasUnbound, taken))
		case taken.Value > 0:
			holders = append(holders, blocker(other, uses, taken))
		case goesFirst(other, gang, why.Name):
			ahead = append(ahead, other)
		}
	}
	slices.SortFunc(holders, largestFirst)
	slices.SortFunc(ahead, cluster.ByArrival)
	for _, other := range ahead {
		holders = append(holders, blocker(other, isAheadInLine))
	}
	return holders
}

// goesFirst reports whether job-controller keeps a quota for one gang's job from another's.
func goesFirst(first, second *cluster.Gang, quota string) bool {
	if first.Job == nil || second.Job == nil || first.Job.Ration == nil || second.Job.Ration == nil {
		return false
	}
	ration := first.Job.Ration
	waits := ration.Why != nil && !ration.Why.Spare && ration.Why.Name == quota && ration.Why.Limit.Covers(ration.Why.Asks)
	return waits && ration.Doubted.IsZero() && cluster.ByArrival(first, second) < 0
}
