package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/nats-io/nats.go"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/eventlog"
	"github.com/muster-scheduler/muster/shared/interlock"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/telemetry"
)

const (
	// settled is how long a session must last for its end to count as a new failure, and not as a repeat.
	settled = 5 * time.Second
	// slowestFailure is longer than a session takes to give up on a log that takes no write.
	slowestFailure = 45 * time.Second
)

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

	readiness readiness
	// bookmark is written by the session's loop, and read between sessions.
	bookmark eventlog.Bookmark
	// damage is what the last session found, if it found the log unreadable.
	damage *damage
	// leaderless is since when every session has found the log without a leader.
	leaderless time.Time
}

// Run returns when the context ends and the leases are released.
func (r *Runner) Run(ctx context.Context) {
	var watches sync.WaitGroup
	defer watches.Wait()
	watches.Go(func() { r.Interlock.Run(ctx) })
	sessions := r.readiness.board.Add(events.Restarting, string(r.Services[0].Name))
	pauses := backoff.NewExponentialBackOff(backoff.WithInitialInterval(100*time.Millisecond),
		backoff.WithMaxInterval(time.Second), backoff.WithMaxElapsedTime(0))
	proof, lastEnd := settled, ""
	_ = backoff.RetryNotify(func() error {
		began, settling := time.Now(), time.AfterFunc(proof, func() { sessions.Set(nil) })
		err := r.session(ctx)
		if !settling.Stop() {
			pauses.Reset()
		}
		// After the same end twice, the next session has to outlast this one.
		if proof = settled; fmt.Sprint(err) == lastEnd && time.Since(began) < slowestFailure {
			proof += time.Since(began)
		}
		lastEnd = fmt.Sprint(err)
		if !errors.Is(err, eventlog.ErrLeaderless) {
			r.leaderless = time.Time{}
		}
		r.readiness.await(err)
		sessions.Set(err)
		return err
	}, backoff.WithContext(pauses, ctx), func(err error, _ time.Duration) {
		slog.Warn("Starting again from the log", "error", err)
		logStack(err)
	})
}

// logStack is for a bug report.
func logStack(err error) {
	if panicked, is := errors.AsType[*core.PanicError](err); is {
		slog.Error("This is a fault in Muster", "panic", panicked.Value, "stack", string(panicked.Stack))
	}
}
