package snapshot

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// queues are one cycle's figures. Shares and contended are worked out when first needed.
type queues struct {
	ledger    *quota.Ledger
	scales    *quota.Scales
	shares    *quota.Shares
	contended *events.Resources
}

func newQueues(state *cluster.State) queues {
	ledger := quota.NewLedger(state)
	return queues{ledger: ledger, scales: quota.NewScales(ledger)}
}

// Ledger is the queues' use, with all that the cycle has assumed and forgotten. Only the snapshot may charge it.
func (s *Snapshot) Ledger() *quota.Ledger { return s.cycle.ledger }

// Scales weigh queues by the Ledger.
func (s *Snapshot) Scales() *quota.Scales { return s.cycle.scales }

// Shares says what each queue is entitled to.
func (s *Snapshot) Shares() *quota.Shares {
	if s.cycle.shares == nil {
		s.cycle.shares = quota.NewShares(s.state)
	}
	return s.cycle.shares
}

// Contended lists the resources of which the cluster has less than is asked for.
func (s *Snapshot) Contended() events.Resources {
	if s.cycle.contended == nil {
		s.cycle.contended = new(quota.Contended(s.state, s.state.Queues[events.RootQueue]))
	}
	return *s.cycle.contended
}

// Contested returns, of some amounts, those that decide a reclaim: the resources that a failed gang lacks, and the Contended ones.
func (s *Snapshot) Contested(amounts events.Resources, failure *placement.Failure) events.Resources {
	some := slices.DeleteFunc(slices.Clone(amounts), func(a events.Amount) bool {
		lacks := func(o events.Obstacle) bool { return o.Constraint == events.Occupied && o.Name == string(a.Name) }
		return s.Contended().Get(a.Name) == 0 && !slices.ContainsFunc(failure.Obstacles, lacks) && (failure.OverQuota == nil || failure.OverQuota.Name != a.Name)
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
