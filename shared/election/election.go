// Package election elects the leader of a service, by client-go's elector on a Kubernetes Lease.
//
// A leader that cannot reach the API server keeps its term and holds back its writes. The term ends
// when the Lease is seen to have another holder. A standby counts only the time in which the API server
// answered it, so a stall changes no leader, and a crash does within seconds.
package election

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/health"
)

// The log fences a deposed leader, so leases can be short. A standby reads the lease every
// retryPeriod, which client-go stretches to as much as 2.2 times that. So it leads within
// 0.45 s of a release, and within LeaseDuration and twice that of the last renewal.
const (
	// LeaseDuration is how long a lease that is not renewed keeps others from leading.
	LeaseDuration = 4 * time.Second
	renewPeriod   = time.Second
	retryPeriod   = 200 * time.Millisecond
	// renewDeadline is how long a leader waits for an API server that is away.
	renewDeadline = time.Hour
)

func nameOf(service events.Service) string { return "muster-" + string(service) }

// FindLeases returns a service's Lease from each namespace that has one.
func FindLeases(ctx context.Context, client kubernetes.Interface, service events.Service) ([]coordinationv1.Lease, error) {
	list, err := client.CoordinationV1().Leases(metav1.NamespaceAll).List(ctx, metav1.SingleObject(metav1.ObjectMeta{Name: nameOf(service)}))
	if err != nil {
		return nil, fmt.Errorf("looking for Muster's leases: %w", err)
	}
	return list.Items, nil
}

// Candidate is a process that can hold leases.
type Candidate struct {
	Leases   coordinationclient.LeaseInterface
	Identity string
	Health   *health.Board
}

// Campaign is the bid for one lease, and at most one term.
type Campaign struct {
	lock *lock
	want func()
	// Once won is closed, term lasts for as long as the lease is held.
	won  chan struct{}
	term context.Context

	end     context.CancelFunc
	elector sync.WaitGroup
}

// Follow starts to watch a service's lease, and does not take it yet. The campaign lasts until Resign,
// whatever becomes of the context, so that no successor starts beside the last writes of a term.
func (c Candidate) Follow(ctx context.Context, service events.Service) *Campaign {
	lifetime, end := context.WithCancel(context.WithoutCancel(ctx))
	name, wanted, check := nameOf(service), make(chan struct{}), c.Health.Add(events.LeaseFails, string(service))
	campaign := &Campaign{want: sync.OnceFunc(func() { close(wanted) }), won: make(chan struct{}), end: end}
	campaign.lock = &lock{wanted: wanted, deposed: end, renewals: newRenewals(), check: check, Interface: &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Name: name},
		Client:     hedgedClient{c.Leases},
		LockConfig: resourcelock.ResourceLockConfig{Identity: c.Identity},
	}}
	config := leaderelection.LeaderElectionConfig{
		// The elector insists on a lease that outlasts its deadline. The lock writes LeaseDuration in its place.
		Lock: campaign.lock, LeaseDuration: 2 * renewDeadline, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod, ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(term context.Context) { campaign.term = term; close(campaign.won) },
			OnStoppedLeading: check.Remove,
			OnNewLeader: func(holder string) {
				if holder != "" && holder != c.Identity {
					slog.Info("Standing by", "lease", name, "holder", holder)
				}
			},
		},
	}
	campaign.elector.Go(func() { leaderelection.RunOrDie(lifetime, config) })
	return campaign
}

// Win waits for the lease, and returns a context that ends when it is lost.
func (c *Campaign) Win(ctx context.Context) (context.Context, error) {
	c.want()
	select {
	case <-c.won:
		return c.term, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Permit returns at once if the lease was renewed lately, and otherwise at its next renewal.
// A successor may lead by then, and one with a log of its own can fence nobody.
func (c *Campaign) Permit(ctx context.Context) error { return c.lock.renewals.awaitRecent(ctx) }

// Resign ends campaigns, and returns when the leases that they held are released.
func Resign(campaigns ...*Campaign) {
	for _, c := range campaigns {
		c.end()
	}
	for _, c := range campaigns {
		c.elector.Wait()
	}
}
