package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/election"
	"github.com/muster-scheduler/muster/shared/eventlog"
	"github.com/muster-scheduler/muster/shared/reason"
)

const (
	// lookAgain is how often a watcher that waits for its lease looks whether the holder has begun a log.
	lookAgain = 250 * time.Millisecond
	// longestElection is how long NATS may have no leader for the log while enough of its servers are up to open it.
	// If most replicas are damaged, each waits for ever for a leader to mend it.
	longestElection = 15 * time.Second
)

// damage is a log that cannot be read.
type damage struct {
	stream string
	err    error
	found  time.Time
}

// isIn expires, so that a standby which has to wait for its lease looks again before it acts.
func (d *damage) isIn(log *eventlog.Log) bool {
	return d != nil && d.stream == log.Name() && time.Since(d.found) < 5*election.LeaseDuration
}

// reportedError is damage that a process has told the others of.
type reportedError struct{ *events.Damage }

func (r reportedError) Error() string { return r.Message }

// damageOf returns nil unless the error that ended a session would end every later one too.
func (r *Runner) damageOf(ctx context.Context, log *eventlog.Log, err error) *damage {
	if errors.Is(err, eventlog.ErrLeaderless) {
		r.leaderless = cmp.Or(r.leaderless, time.Now())
		if r.Services[0].Name == events.Watcher && time.Since(r.leaderless) > longestElection {
			return &damage{log.Name(), err, time.Now()}
		}
		return nil
	}
	if _, reported := errors.AsType[reportedError](err); reported {
		return &damage{log.Name(), err, time.Now()}
	}
	found, damaged := errors.AsType[*eventlog.DamageError](err)
	if !damaged {
		return nil
	}
	// A reader that lags is overtaken by a purge. The next one starts at the checkpoint behind that.
	checkpoint, lookErr := log.LastCheckpoint(ctx)
	if _, unreadable := errors.AsType[*eventlog.DamageError](lookErr); !unreadable && (lookErr != nil || checkpoint.AsOf >= found.Sequence) {
		return nil
	}
	if name := r.Services[0].Name; !r.SoleUser {
		if err := log.ReportDamage(ctx, &events.Damage{Service: name, Message: reason.Clip(err.Error(), reason.MaxBytes)}); err != nil && name != events.Watcher {
			return nil // the next session finds it again, and tries again
		}
	}
	return &damage{log.Name(), err, time.Now()}
}

// openLog returns a log that is not known to be damaged. Only whoever holds the watcher's lease
// begins one, so that only one is begun. The campaign is for that lease, or nil.
func (r *Runner) openLog(ctx context.Context, watcher *election.Campaign) (*eventlog.Log, error) {
	for mayBegin := r.SoleUser; ; {
		log, err := eventlog.Open(ctx, r.NATS)
		damaged := err == nil && r.damage.isIn(log)
		if damaged {
			err = fmt.Errorf("the log cannot be read, and the watcher will set it aside: %w", r.damage.err)
		}
		switch {
		case watcher == nil || (!damaged && !errors.Is(err, eventlog.ErrNoLog)):
			return log, err
		case mayBegin && damaged:
			switch kept, err := log.SetAside(ctx, r.damage.err); {
			case err != nil:
				return nil, err
			case kept:
				slog.Error("The log could not be read. It has been set aside, and a new one begins", "stream", log.Name(), "error", r.damage.err)
			default:
				slog.Error("The log could not be read. It has been deleted, and a new one begins", "stream", log.Name(), "error", r.damage.err)
			}
			fallthrough
		case mayBegin:
			return eventlog.OpenOrCreate(ctx, r.NATS, r.Replicas)
		}
		r.readiness.await(err)
		bid, cancel := context.WithTimeout(ctx, lookAgain)
		_, err = watcher.Win(bid)
		cancel()
		mayBegin = err == nil
	}
}
