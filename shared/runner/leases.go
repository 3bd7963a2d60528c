package runner

import (
	"context"
	"fmt"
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
}

func newLeases(ctx context.Context, r *Runner) *leases {
	lifetime, end := context.WithCancel(context.WithoutCancel(ctx))
	return &leases{runner: r, lifetime: lifetime, end: end}
}

// hold calls elected once the service's lease is won, and returns when that fails, the lease is lost or the context ends.
func (l *leases) hold(ctx context.Context, service events.Service, elected func() error) error {
	won := make(chan context.Context, 1)
	name := "muster-" + string(service)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			LeaseMeta:  metav1.ObjectMeta{Namespace: l.runner.Namespace, Name: name},
			Client:     l.runner.Kube.CoordinationV1(),
			LockConfig: resourcelock.ResourceLockConfig{Identity: l.runner.Identity},
		},
		LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod, ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(term context.Context) { won <- term },
			OnStoppedLeading: func() {},
			OnNewLeader: func(holder string) {
				if holder != "" && holder != l.runner.Identity {
					slog.Info("Standing by", "lease", name, "holder", holder)
				}
			},
		},
	})
	if err != nil {
		return err
	}
	l.electors.Go(func() { elector.Run(l.lifetime) })
	var term context.Context
	select {
	case term = <-won:
	case <-ctx.Done():
		return nil
	}
	if err := elected(); err != nil {
		return err
	}
	select {
	case <-term.Done():
		return fmt.Errorf("lost the lease %s", name)
	case <-ctx.Done():
		return nil
	}
}

func (l *leases) release() {
	l.end()
	l.electors.Wait()
}
