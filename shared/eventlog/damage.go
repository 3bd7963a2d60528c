package eventlog

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strconv"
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

// Bookmark is the last message that a process has read. The zero value is in no log.
type Bookmark struct {
	Stream   string
	Sequence uint64
	Time     time.Time
}

// CheckWhole returns a *DamageError if the log has lost its end, by NATS' own word or because it lacks a message that was read.
// What is left can be read, but may end days ago, and its decisions would be taken for the last word.
func (l *Log) CheckWhole(ctx context.Context, read Bookmark) error {
	info, err := l.info(ctx, jetstream.WithDeletedDetails(true))
	if err != nil {
		return err
	}
	if lost := info.State.Lost; lost != nil && info.Config.Replicas <= 1 { // several replicas mostly mend each other
		return &DamageError{anywhere, fmt.Errorf("%w: NATS dropped %d bytes of it as damaged", ErrLost, lost.Bytes)}
	}
	if read.Stream != l.name || read.Sequence < info.State.FirstSeq {
		return nil
	}
	at, err := l.TimeOf(ctx, read.Sequence)
	if errors.Is(err, jetstream.ErrMsgNotFound) || (err == nil && !at.Equal(read.Time)) {
		return &DamageError{read.Sequence, fmt.Errorf("%w: it has gone back to before sequence %d", ErrLost, read.Sequence)}
	}
	return leaderless(err)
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

// SetAside takes the log out of use, so that a new one can begin, and reports whether it was kept or had to be deleted.
// It takes the place of the last that was set aside, if it has decided on any gang.
// It refuses a log that a later Muster has written to.
func (l *Log) SetAside(ctx context.Context, why error) (kept bool, err error) {
	info, err := l.info(ctx, jetstream.WithSubjectFilter(events.AllSubjects))
	if err != nil {
		return false, err
	}
	if format, _ := strconv.Atoi(info.Config.Metadata[formatKey]); format > events.FormatVersion {
		return false, fmt.Errorf("%w: the log %s has version %d, and this Muster reads version %d", events.ErrNewerFormat, l.name, format, events.FormatVersion)
	}
	// Only its leader can set a log aside. If it has one again by now, its messages can be checked too.
	if _, err := l.last(ctx, events.AllSubjects); errors.Is(why, ErrLeaderless) && errors.Is(err, ErrLeaderless) {
		return false, l.delete(ctx)
	}
	for subject := range info.State.Subjects {
		if _, err := l.last(ctx, subject); errors.Is(err, events.ErrNewerFormat) {
			return false, err
		}
	}
	// If each new log fails on the same object, the first is the one with the history.
	if info.State.Subjects[new(events.Phase).Subject()] == 0 {
		if _, err := l.js.StreamNameBySubject(ctx, asideSubject); err == nil {
			return false, l.delete(ctx)
		}
	}
	if err := l.DropSetAside(ctx); err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	config := l.stream.CachedInfo().Config
	config.Subjects, config.MaxAge, config.Description = []string{asideSubject}, asideAge, fmt.Sprintf("%.500s", why)
	config.Replicas = 1 // one that cannot catch up would keep its server from being ready
	_, err = l.js.UpdateStream(ctx, config)
	if refusal, refused := errors.AsType[*jetstream.APIError](err); refused && refusal.ErrorCode == updateFailed {
		slog.Warn("The log is too damaged to be kept", "stream", l.name, "error", err)
		return false, l.delete(ctx)
	}
	if err != nil {
		return false, fmt.Errorf("setting the log %s aside: %w", l.name, err)
	}
	return true, nil
}

func (l *Log) delete(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return l.js.DeleteStream(ctx, l.name)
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
