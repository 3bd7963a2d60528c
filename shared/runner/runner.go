package runner

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/nats-io/nats.go"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/interlock"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/telemetry"
)

// settled is how long a session must last for its end to count as a new failure, and not as a repeat.
const settled = 5 * time.Second

// Runner runs one service, or several over one state.
type Runner struct {
	Kube *kube.Clients
	NATS *nats.Conn
	// Services are elected together: the rest stand only once the first leads.
	// Two processes with a log each can therefore not split the leases between them.
	Services []Service
	// Interlock keeps all of them but the watcher from leading while it is not clear. Run runs it.
	Interlock *interlock.Interlock

	Settings events.Settings
	// Version goes into the log. Identity goes into the leases, which live in Namespace.
	Version, Identity, Namespace string
	// SoleUser is set if no other process writes to this NATS.
	SoleUser bool
	// Replicas is how many NATS servers keep a log that this process creates.
	Replicas int
	// CheckpointBytes is how much is logged between two checkpoints.
	CheckpointBytes int
	// Monitor is nil unless traces or metrics are wanted.
	Monitor *telemetry.Monitor

	ready atomic.Bool
}

// Ready reports whether the process has caught up with a synced log in which each of its
// services has a leader, or is standing still on purpose.
func (r *Runner) Ready() bool { return r.ready.Load() }

// Run returns when the context ends and the leases are released.
func (r *Runner) Run(ctx context.Context) {
	var watches sync.WaitGroup
	defer watches.Wait()
	watches.Go(func() { r.Interlock.Run(ctx) })
	pauses := backoff.NewExponentialBackOff(backoff.WithInitialInterval(100*time.Millisecond),
		backoff.WithMaxInterval(3*time.Second), backoff.WithMaxElapsedTime(0))
	_ = backoff.RetryNotify(func() error {
		defer r.ready.Store(false)
		began := time.Now()
		err := r.session(ctx)
		if time.Since(began) > settled {
			pauses.Reset()
		}
		return err
	}, backoff.WithContext(pauses, ctx), func(err error, _ time.Duration) {
		slog.Warn("Starting again from the log", "error", err)
	})
}
