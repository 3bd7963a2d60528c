package runner

import (
	"context"
	"log/slog"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/muster-scheduler/muster/events"
)

// The log fences a deposed leader, so leases can be short.
const (
	leaseDuration = 5 * time.Second
	renewDeadline = 4 * time.Second
	retryPeriod   = time.Second
)

// leases are a session's Kubernetes Leases. They outlive its work, so that no successor starts beside it.
type leases struct {
	runner   *Runner
	lifetime context.Context
	end      context.CancelFunc
	electors sync.WaitGroup

	mu        sync.Mutex
	campaigns map[events.Service]*campaign
}

// campaign is the bid for one lease. Once won is closed, term lasts for as long as the lease is held.
type campaign struct {
	won  chan struct{}
	term context.Context
}

func newLeases(ctx context.Context, r *Runner) *leases {
	lifetime, end := context.WithCancel(context.WithoutCancel(ctx))
	return &leases{runner: r, lifetime: lifetime, end: end, campaigns: map[events.Service]*campaign{}}
}

// win waits for a service's lease, and returns a context that ends when it is lost.
func (l *leases) win(ctx context.Context, service events.Service) (context.Context, error) {
	c, err := l.campaign(service)
	if err != nil {
		return nil, err
	}
	select {
	case <-c.won:
		return c.term, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *leases) campaign(service events.Service) (*campaign, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if c := l.campaigns[service]; c != nil {
		return c, nil
	}
	c := &campaign{won: make(chan struct{})}
	name := "muster-" + string(service)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			LeaseMeta:  metav1.ObjectMeta{Namespace: l.runner.Namespace, Name: name},
			Client:     l.runner.Kube.CoordinationV1(),
			LockConfig: resourcelock.ResourceLockConfig{Identity: l.runner.Identity},
		},
		LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod, ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(term context.Context) { c.term = term; close(c.won) },
			OnStoppedLeading: func() {},
			OnNewLeader: func(holder string) {
				if holder != "" && holder != l.runner.Identity {
					slog.Info("Standing by", "lease", name, "holder", holder)
				}
			},
		},
	})
	if err != nil {
		return nil, err
	}
	l.campaigns[service] = c
	l.electors.Go(func() { elector.Run(l.lifetime) })
	return c, nil
}

func (l *leases) release() {
	l.end()
	l.electors.Wait()
}
