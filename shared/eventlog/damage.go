package eventlog

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster-scheduler/muster/events"
)

const (
	// asideSubject is all that a log which has been set aside listens to, and nobody writes to it.
	asideSubject = "muster-set-aside"
	// asideAge is how long it keeps its messages.
	asideAge = 14 * 24 * time.Hour
	// anywhere is the Sequence of damage that no checkpoint gets a reader past.
	anywhere = math.MaxUint64
)

// DamageError means that a message which the log should have is missing or cannot be read. Asking again will not help.
type DamageError struct {
	Sequence uint64
	Err      error
}

func (d *DamageError) Error() string { return d.Err.Error() }
func (d *DamageError) Unwrap() error { return d.Err }

// decode takes any fault but a newer format for damage.
func decode(record events.Record) (events.Message, error) {
	message, err := record.Decode()
	if err != nil && !errors.Is(err, events.ErrNewerFormat) {
		err = &DamageError{record.Sequence, err}
	}
	return message, err
}

// CheckWhole returns a *DamageError if NATS has cut damaged messages off the log. What is left can be read, but
// may end days ago, and its decisions would be taken for the last word. Several replicas mend each other.
func (l *Log) CheckWhole(ctx context.Context) error {
	info, err := l.info(ctx, jetstream.WithDeletedDetails(true))
	if err != nil {
		return err
	}
	if lost := info.State.Lost; lost != nil && info.Config.Replicas <= 1 {
		return &DamageError{anywhere, fmt.Errorf("%w: NATS dropped %d bytes of it as damaged", ErrLost, lost.Bytes)}
	}
	return nil
}

// info asks for more than state does.
func (l *Log) info(ctx context.Context, option jetstream.StreamInfoOpt) (info *jetstream.StreamInfo, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	stream, err := l.js.Stream(ctx, l.name)
	if err == nil {
		info, err = stream.Info(ctx, option)
	}
	if err != nil {
		return nil, fmt.Errorf("examining the log: %w", err)
	}
	return info, nil
}

// ReportDamage tells the processes that have read past the damage. It needs no term, and fences the service's leader.
func (l *Log) ReportDamage(ctx context.Context, report *events.Damage) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	for subject, payload := range events.Batches("", 0, []events.Event{report}) {
		if _, err := l.js.Publish(ctx, subject, payload, jetstream.WithExpectStream(l.name)); err != nil {
			return fmt.Errorf("reporting the damage: %w", err)
		}
	}
	return nil
}

// SetAside takes the log out of use, so that a new one can begin, and keeps it in place of the last that was set aside,
// if it has decided on any gang.
// It refuses a log that a later Muster has written to.
func (l *Log) SetAside(ctx context.Context, why string) error {
	info, err := l.info(ctx, jetstream.WithSubjectFilter(events.AllSubjects))
	if err != nil {
		return err
	}
	for subject := range info.State.Subjects {
		if _, err := l.last(ctx, subject); errors.Is(err, events.ErrNewerFormat) {
			return err
		}
	}
	// If each new log fails on the same object, the first is the one with the history.
	if info.State.Subjects[new(events.Phase).Subject()] == 0 {
		if _, err := l.js.StreamNameBySubject(ctx, asideSubject); err == nil {
			return l.js.DeleteStream(ctx, l.name)
		}
	}
	if err := l.DropSetAside(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	config := l.stream.CachedInfo().Config
	config.Subjects, config.MaxAge, config.Description = []string{asideSubject}, asideAge, why[:min(len(why), 1<<10)]
	_, err = l.js.UpdateStream(ctx, config)
	if refusal, refused := errors.AsType[*jetstream.APIError](err); refused && refusal.ErrorCode == updateFailed {
		slog.Error("The log is too damaged to be kept, and is deleted", "stream", l.name, "error", err)
		err = l.js.DeleteStream(ctx, l.name)
	}
	if err != nil {
		return fmt.Errorf("setting the log %s aside: %w", l.name, err)
	}
	return nil
}

// DropSetAside deletes the log that was set aside, if there is one.
func (l *Log) DropSetAside(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	name, err := l.js.StreamNameBySubject(ctx, asideSubject)
	if err == nil && name != l.name {
		err = l.js.DeleteStream(ctx, name)
	}
	if err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
		return fmt.Errorf("deleting the log that was set aside: %w", err)
	}
	return nil
}

// OpenSetAside finds the last log that was set aside.
func OpenSetAside(ctx context.Context, conn *nats.Conn) (*Log, error) {
	log, err := open(ctx, conn, asideSubject)
	if errors.Is(err, ErrNoLog) {
		return nil, errors.New("no log has been set aside")
	}
	return log, err
}
