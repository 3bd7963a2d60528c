package eventlog

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster-scheduler/muster/events"
)

// Follow yields the records from a sequence on, without gaps, and waits for
// more until the context ends. An error is the last thing that it yields.
func (l *Log) Follow(ctx context.Context, from uint64) iter.Seq2[events.Record, error] {
	return func(yield func(events.Record, error) bool) {
		if err := l.follow(ctx, from, func(record events.Record) bool { return yield(record, nil) }); err != nil {
			yield(events.Record{}, err)
		}
	}
}

func (l *Log) follow(ctx context.Context, from uint64, yield func(events.Record) bool) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	messages, err := l.consume(ctx, from)
	if err != nil {
		return fmt.Errorf("reading the log: %w", err)
	}
	var seen, awaited atomic.Uint64
	seen.Store(from - 1)
	go l.watchForLoss(ctx, &seen, &awaited, cancel)
	for {
		awaited.Store(seen.Load() + 1)
		var message jetstream.Msg
		select {
		case message = <-messages:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		stored, err := message.Metadata()
		if err != nil {
			return fmt.Errorf("reading the log: %w", err)
		}
		if want := seen.Add(1); stored.Sequence.Stream != want {
			return &DamageError{want, fmt.Errorf("%w: sequence %d came in place of %d", ErrLost, stored.Sequence.Stream, want)}
		}
		record := events.Record{Subject: message.Subject(), Sequence: stored.Sequence.Stream, Time: stored.Timestamp.UTC(), Payload: message.Data()}
		if !yield(record) {
			return nil
		}
	}
}

// consume delivers messages until the context ends. Nothing waits for the consumer to stop:
// while NATS is out of reach that can take half a minute, and a leader has a lease to give up.
func (l *Log) consume(ctx context.Context, from uint64) (<-chan jetstream.Msg, error) {
	consumer, err := l.stream.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{
		DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: from, InactiveThreshold: 10 * time.Second,
	})
	if err != nil {
		return nil, err
	}
	messages := make(chan jetstream.Msg, 16)
	consuming, err := consumer.Consume(func(message jetstream.Msg) {
		select {
		case messages <- message:
		case <-ctx.Done():
		}
	}, jetstream.PullMaxMessagesWithBytesLimit(512, 16<<20), jetstream.PullHeartbeat(time.Second))
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, consuming.Stop)
	return messages, nil
}

// maxSilence outlasts an election among NATS' servers.
const maxSilence = 10 * time.Second

var errOutOfReach = fmt.Errorf("the log has been out of reach for %s", maxSilence)

// watchForLoss calls stop once the stream, or its end, is gone or out of reach. A consumer would just go
// on waiting, and a leader that is cut off from NATS would keep its lease from a standby that is not.
// The reader waits while awaited is past seen; if the log has that message and it does not come, that is silence too.
func (l *Log) watchForLoss(ctx context.Context, seen, awaited *atomic.Uint64, stop context.CancelCauseFunc) {
	silence := time.AfterFunc(maxSilence, func() { stop(errOutOfReach) })
	defer silence.Stop()
	for before := seen.Load(); ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
		reached := seen.Load()
		switch _, last, err := l.Span(ctx); {
		case errors.Is(err, ErrLost) || (err == nil && last < reached):
			stop(ErrLost)
		case err != nil:
		case last == reached || awaited.Load() != reached+1 || reached != before:
			silence.Reset(maxSilence)
		default: // a gap shows only when a message follows it
			if _, err := l.TimeOf(ctx, reached+1); errors.Is(err, jetstream.ErrMsgNotFound) {
				stop(&DamageError{reached + 1, fmt.Errorf("%w: sequence %d is missing", ErrLost, reached+1)})
			}
		}
		before = reached
	}
}
