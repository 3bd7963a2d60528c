package runner

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/muster-scheduler/muster/events"
)

// The log fences a deposed leader, so leases can be short. A standby reads the lease every
// retryPeriod, which client-go stretches to as much as 2.2 times that. So it leads within
// 0.45 s of a release, and within LeaseDuration and twice that of the last renewal.
const (
	// LeaseDuration is how long a lease that is not renewed keeps others from leading.
	LeaseDuration = 4 * time.Second
	renewPeriod   = time.Second
	renewDeadline = LeaseDuration - renewPeriod
	retryPeriod   = 200 * time.Millisecond
)

func leaseName(service events.Service) string { return "muster-" + string(service) }

// FindLeases returns a service's Lease from each namespace that has one.
func FindLeases(ctx context.Context, client kubernetes.Interface, service events.Service) ([]coordinationv1.Lease, error) {
	list, err := client.CoordinationV1().Leases(metav1.NamespaceAll).List(ctx, metav1.SingleObject(metav1.ObjectMeta{Name: leaseName(service)}))
	if err != nil {
		return nil, fmt.Errorf("looking for Muster's leases: %w", err)
	}
	return list.Items, nil
}

// leases are a session's Kubernetes Leases. They outlive its writes to the cluster, so that no successor starts beside it.
type leases struct {
	end       context.CancelFunc
	electors  sync.WaitGroup
	campaigns map[events.Service]*campaign
}

// campaign is the bid for one lease. Once won is closed, term lasts for as long as the lease is held.
type campaign struct {
	want func()
	won  chan struct{}
	term context.Context
}

// watchLeases starts to follow the lease of each of the runner's services, and takes none yet.
func (r *Runner) watchLeases(ctx context.Context) *leases {
	lifetime, end := context.WithCancel(context.WithoutCancel(ctx))
	l := &leases{end: end, campaigns: map[events.Service]*campaign{}}
	for _, service := range r.Services {
		name, wanted := leaseName(service.Name), make(chan struct{})
		c := &campaign{want: sync.OnceFunc(func() { close(wanted) }), won: make(chan struct{})}
		l.campaigns[service.Name] = c
		election := leaderelection.LeaderElectionConfig{
			Lock: &pacedLock{wanted: wanted, Interface: &resourcelock.LeaseLock{
				LeaseMeta:  metav1.ObjectMeta{Namespace: r.Namespace, Name: name},
				Client:     r.Kube.CoordinationV1(),
				LockConfig: resourcelock.ResourceLockConfig{Identity: r.Identity},
			}},
			LeaseDuration: LeaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod, ReleaseOnCancel: true,
			Callbacks: leaderelection.LeaderCallbacks{
				OnStartedLeading: func(term context.Context) { c.term = term; close(c.won) },
				OnStoppedLeading: func() {},
				OnNewLeader: func(holder string) {
					if holder != "" && holder != r.Identity {
						slog.Info("Standing by", "lease", name, "holder", holder)
					}
				},
			},
		}
		l.electors.Go(func() { leaderelection.RunOrDie(lifetime, election) })
	}
	return l
}

// win waits for a service's lease, and returns a context that ends when it is lost.
func (l *leases) win(ctx context.Context, service events.Service) (context.Context, error) {
	c := l.campaigns[service]
	c.want()
	select {
	case <-c.won:
		return c.term, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *leases) release() {
	l.end()
	l.electors.Wait()
}
