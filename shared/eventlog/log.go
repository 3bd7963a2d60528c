// Package eventlog keeps Muster's log in one JetStream stream: it opens the
// stream, appends to it under a fence, and reads it in order without gaps.
package eventlog

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster-scheduler/muster/events"
)

// ErrNoLog means that the server has no stream for the log.
var ErrNoLog = errors.New("NATS has no log yet; the watcher creates it")

// ErrLost means that messages which a reader needs are gone. It has to open the log anew.
var ErrLost = errors.New("the log was lost or cut")

// ErrLeaderless means that the servers which keep the log have not agreed on a leader for it.
var ErrLeaderless = errors.New("NATS has no leader for the log")

// ErrFull means that the log has reached the size that NATS allows it.
var ErrFull = errors.New("the log is full; if that lasts, give NATS more room or lower the watcher's --checkpoint-kib")

// requestTimeout bounds one exchange with the server.
const requestTimeout = 3 * time.Second

// formatKey names, in the stream's metadata, the newest format that the log may hold. A log without it holds format 1.
// NATS tells the metadata even when it can give no message, so it must be raised before a newer format is written.
const formatKey = "muster.format"

// Log is one generation of the stream.
type Log struct {
	js     jetstream.JetStream
	stream jetstream.Stream
	name   string
	// subject is what the stream listened to when it was opened.
	subject string
}

// Open finds the existing stream.
func Open(ctx context.Context, conn *nats.Conn) (*Log, error) {
	return open(ctx, conn, events.AllSubjects)
}

func open(ctx context.Context, conn *nats.Conn, subject string) (*Log, error) {
	js, err := jetstream.New(conn)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	name, err := js.StreamNameBySubject(ctx, subject)
	if tooOld := checkServer(conn); tooOld != nil { // after a request, which waits for the connection
		return nil, tooOld
	}
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil, ErrNoLog
	}
	if err != nil {
		return nil, fmt.Errorf("finding the log: %w", err)
	}
	stream, err := js.Stream(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("opening the log %s: %w", name, err)
	}
	return &Log{js: js, stream: stream, name: name, subject: subject}, nil
}

// OpenOrCreate starts a new generation if there is no stream. Callers must take
// turns: the server lets two streams with the same subjects in if they come at once.
func OpenOrCreate(ctx context.Context, conn *nats.Conn, replicas int) (*Log, error) {
	if log, err := Open(ctx, conn); !errors.Is(err, ErrNoLog) {
		return log, err
	}
	js, err := jetstream.New(conn)
	if err != nil {
		return nil, err
	}
	_, err = js.CreateStream(ctx, jetstream.StreamConfig{
		Name:       "MUSTER_" + rand.Text()[:10],
		Subjects:   []string{events.AllSubjects},
		Storage:    jetstream.FileStorage,
		Replicas:   replicas,
		DenyDelete: true,
		Metadata:   map[string]string{formatKey: strconv.Itoa(events.FormatVersion)},
	})
	if err != nil {
		return nil, fmt.Errorf("creating the log: %w", err)
	}
	return Open(ctx, conn)
}

// Name is the stream's, which differs in every generation.
func (l *Log) Name() string { return l.name }

// Span returns the first and last sequence that the log holds.
func (l *Log) Span(ctx context.Context) (first, last uint64, err error) {
	state, err := l.state(ctx)
	return max(state.FirstSeq, 1), state.LastSeq, err
}

// Usage returns the log's last sequence, and the bytes that one replica of it takes.
func (l *Log) Usage(ctx context.Context) (last, bytes uint64, err error) {
	state, err := l.state(ctx)
	return state.LastSeq, state.Bytes, err
}

func (l *Log) state(ctx context.Context) (jetstream.StreamState, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// A handle of its own: Stream.Info writes to its receiver, which other goroutines use.
	stream, err := l.js.Stream(ctx, l.name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return jetstream.StreamState{}, ErrLost
	}
	if err != nil {
		return jetstream.StreamState{}, fmt.Errorf("reading the state of the log: %w", err)
	}
	if !slices.Contains(stream.CachedInfo().Config.Subjects, l.subject) {
		return jetstream.StreamState{}, fmt.Errorf("%w: it has been set aside", ErrLost)
	}
	return stream.CachedInfo().State, nil
}

// LastCheckpoint returns the newest checkpoint; if there is none, its AsOf is 0.
func (l *Log) LastCheckpoint(ctx context.Context) (*events.Checkpoint, error) {
	none := &events.Checkpoint{}
	message, err := l.last(ctx, none.Subject())
	if checkpoint, found := events.Only[*events.Checkpoint](message); found {
		return checkpoint, nil
	}
	return none, err
}

// PurgeThrough removes the messages up to a sequence, and that one too.
func (l *Log) PurgeThrough(ctx context.Context, sequence uint64) error {
	return l.stream.Purge(ctx, jetstream.WithPurgeSequence(sequence+1))
}

// last returns the newest message that matches a subject, or the zero message.
func (l *Log) last(ctx context.Context, subject string) (events.Message, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	stored, err := l.stream.GetLastMsgForSubject(ctx, subject)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return events.Message{}, nil
	}
	if err != nil {
		return events.Message{}, fmt.Errorf("reading the last message of %s: %w", subject, leaderless(err))
	}
	return decode(events.Record{Subject: stored.Subject, Sequence: stored.Sequence, Time: stored.Time, Payload: stored.Data})
}

// leaderless names that answer to a request for a message, and leaves any other as it is.
func leaderless(err error) error {
	if refusal, refused := errors.AsType[*jetstream.APIError](err); refused && refusal.ErrorCode == noLeader {
		return ErrLeaderless
	}
	return err
}
