package eventlog

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/muster-scheduler/muster/events"
)

// maxLineBytes is twice the largest message, to leave room for tools that add spaces or escapes.
const maxLineBytes = 16 << 20

// Export writes what the log holds now, one JSON record a line.
func (l *Log) Export(ctx context.Context, out io.Writer) error {
	first, last, err := l.Span(ctx)
	if err != nil || last < first {
		return err
	}
	buffered := bufio.NewWriter(out)
	lines := json.NewEncoder(buffered)
	for record, err := range l.Follow(ctx, first) {
		if err != nil {
			return err
		}
		if err := lines.Encode(record); err != nil {
			return fmt.Errorf("writing sequence %d: %w", record.Sequence, err)
		}
		if record.Sequence == last {
			break
		}
	}
	return buffered.Flush()
}

// ReadExport yields the records of an export, without gaps. An error is the last thing that it yields.
func ReadExport(in io.Reader) iter.Seq2[events.Record, error] {
	return func(yield func(events.Record, error) bool) {
		lines := bufio.NewScanner(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
		lines.Buffer(nil, maxLineBytes)
		var previous uint64
		number := 1
		for ; lines.Scan(); number++ {
			line := bytes.TrimSpace(lines.Bytes())
			if len(line) == 0 {
				continue
			}
			record, err := parseLine(line, previous)
			if err != nil {
				err = fmt.Errorf("line %d: %w", number, err)
			}
			if !yield(record, err) || err != nil {
				return
			}
			previous = record.Sequence
		}
		if err := lines.Err(); err != nil {
			yield(events.Record{}, fmt.Errorf("line %d: %w", number, err))
		} else if previous == 0 {
			yield(events.Record{}, errors.New("the export has no records"))
		}
	}
}

func parseLine(line []byte, previous uint64) (events.Record, error) {
	var record events.Record
	if err := json.Unmarshal(line, &record); err != nil {
		return record, fmt.Errorf("an export has one whole JSON record on each line: %w", err)
	}
	if record.Subject == "" || record.Sequence == 0 || record.Time.IsZero() || record.Payload == nil {
		return record, errors.New("a record needs a subject, a sequence, a time and a payload")
	}
	if previous != 0 && record.Sequence != previous+1 {
		return record, fmt.Errorf("sequence %d follows %d: records are missing or out of order", record.Sequence, previous)
	}
	return record, nil
}
