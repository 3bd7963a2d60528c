package events

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/goccy/go-json"
)

// FormatVersion is the version of the payloads that this package writes.
// A Muster with a higher one must raise the format in the metadata of an existing stream before it writes to it.
const FormatVersion = 1

// ErrNewerFormat matches the error for a message that only a later Muster can read.
var ErrNewerFormat = errors.New("the format is newer")

// formatError is a version that this Muster does not read.
type formatError int

func (version formatError) Error() string {
	return fmt.Sprintf("the format version is %d, and this Muster reads version %d", int(version), FormatVersion)
}

func (version formatError) Is(target error) bool {
	return target == ErrNewerFormat && version > FormatVersion
}

// batchBytes is where a batch is cut, well below NATS' default limit of 1 MiB.
const batchBytes = 256 << 10

// snapshotPrefix is followed by the rest of the subject that the events had at first.
const snapshotPrefix = "muster.watcher.snapshot."

// Record is one message as the log stores it, and one line of an export.
type Record struct {
	Subject  string          `json:"subject"`
	Sequence uint64          `json:"sequence"`
	Time     time.Time       `json:"time"`
	Payload  json.RawMessage `json:"payload"`
	// Line is where the record stands in an export, if it was read from one.
	Line int `json:"-"`

	decoded *Message
}

// Header opens every payload; the array "events" follows it.
type Header struct {
	Version int `json:"version"`
	// Writer identifies one term of one leader.
	Writer string `json:"writer"`
	// Saw is the last sequence behind a decision or a snapshot; other messages have none.
	Saw uint64 `json:"saw,omitempty"`
}

// Message is a decoded Record.
type Message struct {
	Header
	Service  Service
	Sequence uint64
	Time     time.Time
	// Bytes is the size of the payload.
	Bytes  int
	Events []Event
}

// Only returns the event of a message that holds just one, of type T.
func Only[T Event](message Message) (event T, ok bool) {
	if len(message.Events) == 1 {
		event, ok = message.Events[0].(T)
	}
	return event, ok
}

// IsSnapshot reports whether the record is part of a checkpoint, and so repeats earlier events.
func (r Record) IsSnapshot() bool { return strings.HasPrefix(r.Subject, snapshotPrefix) }

// SnapshotSubject is the subject under which a checkpoint repeats events of the given subject.
func SnapshotSubject(subject string) string {
	return snapshotPrefix + strings.TrimPrefix(subject, "muster.")
}

// Skip returns the record as a message with no events, for a reader that has no use for them.
func (r Record) Skip() Message { return Message{Sequence: r.Sequence, Time: r.Time.UTC()} }

// Decode parses the payload. A type that this version does not know gives a message with no events.
func (r Record) Decode() (Message, error) {
	if r.decoded != nil {
		return *r.decoded, nil
	}
	service, eventType := splitSubject(r.Subject)
	message := Message{Service: service, Sequence: r.Sequence, Time: r.Time.UTC(), Bytes: len(r.Payload)}
	decode, known := decoders[eventType]
	if !known {
		return message, nil
	}
	var err error
	if message.Header, message.Events, err = decode(r.Payload); err == nil {
		return message, nil
	}
	if err = fmt.Errorf("sequence %d (%s): %w", r.Sequence, r.Subject, err); r.Line > 0 {
		err = fmt.Errorf("line %d: %w", r.Line, err)
	}
	return message, err
}

// DecodeAhead does the work of a later Decode, so that many records can be decoded at once. Errors are left for then.
func (r *Record) DecodeAhead() {
	if message, err := r.Decode(); err == nil {
		r.decoded = &message
	}
}

func decodeBatch[T any, P interface {
	*T
	Event
}](payload []byte) (Header, []Event, error) {
	var batch struct {
		Header
		Events []P `json:"events"`
	}
	err := json.Unmarshal(payload, &batch)
	if err != nil {
		batch.Events = nil
		err = json.Unmarshal(withNearestTimes(payload), &batch)
	}
	if batch.Version > FormatVersion || (err == nil && batch.Version < 1) {
		err = formatError(batch.Version)
	}
	if err != nil {
		return Header{}, nil, err
	}
	decoded := make([]Event, len(batch.Events))
	for i, event := range batch.Events {
		if event == nil {
			return Header{}, nil, errors.New("an event is null")
		}
		decoded[i] = event
	}
	return batch.Header, decoded, nil
}

// Batches encodes events, in order, as subjects and payloads. Neighbours of one type share a payload.
func Batches(writer string, saw uint64, all []Event) iter.Seq2[string, []byte] {
	header := JSON(Header{Version: FormatVersion, Writer: writer, Saw: saw})
	opening := string(header[:len(header)-1]) + `,"events":[`
	return func(yield func(string, []byte) bool) {
		var subject string
		var payload []byte
		for _, event := range all {
			encoded := JSON(event)
			if event.Subject() == subject && len(payload)+len(encoded) <= batchBytes {
				payload = append(append(payload, ','), encoded...)
				continue
			}
			if payload != nil && !yield(subject, append(payload, "]}"...)) {
				return
			}
			subject, payload = event.Subject(), append([]byte(opening), encoded...)
		}
		if payload != nil {
			yield(subject, append(payload, "]}"...))
		}
	}
}

// JSON encodes plain data, such as this package's types, for which encoding cannot fail.
func JSON[T any](value T) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}

// Same reports whether two values would be recorded alike.
func Same[T any](a, b T) bool { return bytes.Equal(JSON(a), JSON(b)) }
