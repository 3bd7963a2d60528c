package runner

import (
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

// lookAgain is how often a watcher that waits for its lease looks whether the holder has begun a log.
const lookAgain = 250 * time.Millisecond

// damage is a log that cannot be read.
type damage struct {
	stream string
	err    error
}

// reportedError is damage that a process has told the others of.
type reportedError struct{ *events.Damage }

func (r reportedError) Error() string { return r.Message }

// damageOf returns nil unless the error that ended a session would end every later one too.
func (r *Runner) damageOf(ctx context.Context, log *eventlog.Log, err error) *damage {
	if _, reported := errors.AsType[reportedError](err); reported {
		return &damage{log.Name(), err}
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
	return &damage{log.Name(), err}
}

// openLog returns a log that is not known to be damaged. Only whoever holds the watcher's lease
// begins one, so that only one is begun. The campaign is for that lease, or nil.
func (r *Runner) openLog(ctx context.Context, watcher *election.Campaign) (*eventlog.Log, error) {
	for mayBegin := r.SoleUser; ; {
		log, err := eventlog.Open(ctx, r.NATS)
		damaged := err == nil && r.damage != nil && r.damage.stream == log.Name()
		if damaged {
			err = fmt.Errorf("the log cannot be read, and the watcher will set it aside: %w", r.damage.err)
		}
		switch {
		case watcher == nil || (!damaged && !errors.Is(err, eventlog.ErrNoLog)):
			return log, err
		case mayBegin && damaged:
			if err := log.SetAside(ctx, r.damage.err.Error()); err != nil {
				return nil, err
			}
			slog.Error("The log could not be read. It has been set aside, and a new one begins", "stream", log.Name(), "error", r.damage.err)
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
