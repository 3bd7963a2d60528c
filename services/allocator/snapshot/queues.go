package snapshot

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/nodepools"
	"github.com/muster-scheduler/muster/shared/quota"
)

// Ledger is the queues' use, with all that the cycle has assumed and forgotten. Only the snapshot may charge it.
func (s *Snapshot) Ledger() *quota.Ledger { return s.cycle.ledger }

// Pool returns the nodes within which a gang's queue is compared with others, with their shares of them. It counts what the Ledger does.
func (s *Snapshot) Pool(gang *cluster.Gang) *nodepools.Pool { return s.pools.Of(gang) }

// Contested returns, of some amounts, those that decide a reclaim: the resources that a failed gang lacks, and those that are contended in its pool.
func (s *Snapshot) Contested(gang *cluster.Gang, amounts events.Resources, failure *placement.Failure) events.Resources {
	some := slices.DeleteFunc(slices.Clone(amounts), func(a events.Amount) bool {
		lacks := func(o events.Obstacle) bool { return o.Constraint == events.Occupied && o.Name == string(a.Name) }
		return s.Pool(gang).Contended().Get(a.Name) == 0 && !slices.ContainsFunc(failure.Obstacles, lacks) && (failure.OverQuota == nil || failure.OverQuota.Name != a.Name)
	})
	if len(some) == 0 {
		return amounts
	}
	return some
}

func (s *Snapshot) charge(gang *cluster.Gang, requests events.Resources, times int) {
	if gang != nil && gang.Queue() != "" {
		s.cycle.ledger.Charge(gang.Queue(), requests, times)
	}
}
