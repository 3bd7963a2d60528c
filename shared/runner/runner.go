package runner

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/nats-io/nats.go"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/kube"
)

// Runner runs one service, or several over one state.
type Runner struct {
	Kube *kube.Clients
	NATS *nats.Conn
	// Services are elected together: the rest stand only once the first leads.
	// Two processes with a log each can therefore not split the leases between them.
	Services []Service

	Settings events.Settings
	// Version goes into the log. Identity goes into the leases, which live in Namespace.
	Version, Identity, Namespace string
	// SoleUser is set if no other process writes to this NATS.
	SoleUser bool
	// Replicas is how many NATS servers keep a log that this process creates.
	Replicas int
	// CheckpointBytes is how much is logged between two checkpoints.
	CheckpointBytes int

	ready atomic.Bool
}

// Ready reports whether the process has caught up with a synced log in which each of its services has a leader.
func (r *Runner) Ready() bool { return r.ready.Load() }

// Run returns when the context ends and the leases are released.
func (r *Runner) Run(ctx context.Context) {
	pauses := backoff.NewExponentialBackOff(backoff.WithInitialInterval(100*time.Millisecond),
		backoff.WithMaxInterval(3*time.Second), backoff.WithMaxElapsedTime(0))
	_ = backoff.RetryNotify(func() error {
		defer r.ready.Store(false)
		return r.session(ctx)
	}, backoff.WithContext(pauses, ctx), func(err error, _ time.Duration) {
		slog.Warn("Starting again from the log", "error", err)
	})
}
