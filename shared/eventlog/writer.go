package eventlog

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster-scheduler/muster/events"
)

// ErrFenced means that another writer of the same service has appended to the log.
var ErrFenced = errors.New("another leader has written to the log")

// The server's answers that the client has no name for.
const (
	wrongStream  jetstream.ErrorCode = 10060 // that of a later generation of the log
	accountFull  jetstream.ErrorCode = 10002
	serverFull   jetstream.ErrorCode = 10023
	noLeader     jetstream.ErrorCode = 10008
	updateFailed jetstream.ErrorCode = 10069
)

// Writer appends one service's messages for one term. Every write expects the
// service's previous one to be its last, which orders, de-duplicates and fences them.
type Writer struct {
	log   *Log
	id    string
	guard string

	mu   sync.Mutex // keeps one write in flight
	last uint64
}

// NewWriter returns a writer whose first message fences all earlier writers of the service.
func (l *Log) NewWriter(ctx context.Context, service events.Service) (*Writer, error) {
	guard := service.Subject(">")
	last, err := l.last(ctx, guard)
	if err != nil {
		return nil, err
	}
	return &Writer{log: l, id: rand.Text()[:10], guard: guard, last: last.Sequence}, nil
}

// ID is the Writer field of this writer's messages.
func (w *Writer) ID() string { return w.id }

// Append writes events in order. For decisions, saw is the last sequence behind them; otherwise it is 0.
// After an error the writer is of no further use.
func (w *Writer) Append(ctx context.Context, saw uint64, all ...events.Event) error {
	for subject, payload := range events.Batches(w.id, saw, all) {
		if err := w.publish(ctx, subject, payload); err != nil {
			return err
		}
	}
	return nil
}

// AppendCheckpoint writes a snapshot and the marker that closes it. Other appends may come in between.
func (w *Writer) AppendCheckpoint(ctx context.Context, snapshot []events.Event, marker *events.Checkpoint) error {
	for subject, payload := range events.Batches(w.id, marker.AsOf, snapshot) {
		if err := w.publish(ctx, events.SnapshotSubject(subject), payload); err != nil {
			return err
		}
	}
	return w.Append(ctx, 0, marker)
}

func (w *Writer) publish(ctx context.Context, subject string, payload []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	// Long enough for a NATS cluster to elect a leader.
	patience := backoff.NewExponentialBackOff(backoff.WithInitialInterval(5*time.Millisecond),
		backoff.WithMaxInterval(time.Second), backoff.WithMaxElapsedTime(30*time.Second))
	err := backoff.RetryNotify(func() error { return w.try(ctx, subject, payload) }, backoff.WithContext(patience, ctx),
		func(err error, _ time.Duration) {
			slog.Warn("An append failed and will be tried again", "subject", subject, "error", err)
		})
	if err != nil {
		return fmt.Errorf("appending to %s: %w", subject, err)
	}
	return nil
}

func (w *Writer) try(ctx context.Context, subject string, payload []byte) error {
	attempt, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	ack, err := w.log.js.Publish(attempt, subject, payload,
		jetstream.WithExpectStream(w.log.name), jetstream.WithExpectLastSequenceForSubject(w.last, w.guard))
	var refusal *jetstream.APIError
	switch {
	case err == nil:
		w.last = ack.Sequence
		return nil
	case errors.As(err, &refusal) && refusal.ErrorCode == wrongStream:
		return backoff.Permanent(ErrLost)
	case errors.As(err, &refusal) && (refusal.ErrorCode == accountFull || refusal.ErrorCode == serverFull):
		return backoff.Permanent(ErrFull)
	case errors.Is(err, nats.ErrMaxPayload):
		return backoff.Permanent(fmt.Errorf("%w: raise max_payload on the NATS server above %d", err, len(payload)))
	case !errors.As(err, &refusal) || refusal.ErrorCode != jetstream.JSErrCodeStreamWrongLastSequence:
		return err
	}
	// The mismatch may be this very message, stored by an attempt whose reply was lost.
	last, err := w.log.last(ctx, w.guard)
	if err != nil {
		return err
	}
	if last.Sequence == w.last { // the server counts a message that it cannot show
		missing := &DamageError{anywhere, fmt.Errorf("the last message of %s is missing", w.guard)}
		if w.log.stream.CachedInfo().Config.Replicas > 1 {
			return missing // or a replica lags, which passes
		}
		return backoff.Permanent(missing)
	}
	if last.Writer != w.id || last.Sequence < w.last {
		return backoff.Permanent(ErrFenced)
	}
	w.last = last.Sequence
	return nil
}
