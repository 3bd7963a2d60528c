package eventlog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/goccy/go-json"
	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/muster-scheduler/muster/events"
)

// maxLineBytes is twice the largest message, to leave room for tools that add spaces or escapes.
const maxLineBytes = 16 << 20

const gzipMagic = "\x1f\x8b"

// WriteExport writes one JSON record a line.
func WriteExport(out io.Writer, records iter.Seq2[events.Record, error]) error {
	buffered := bufio.NewWriterSize(out, 64<<10)
	lines := json.NewEncoder(buffered)
	for record, err := range records {
		if err == nil {
			if err = lines.Encode(record); err != nil {
				err = fmt.Errorf("writing sequence %d: %w", record.Sequence, err)
			}
		}
		if err != nil {
			return errors.Join(err, buffered.Flush()) // what comes before the damage is of use
		}
	}
	return buffered.Flush()
}

// ReadExport yields the records of an export, plain or compressed, without gaps. An error is the last thing that it yields.
func ReadExport(in io.Reader) iter.Seq2[events.Record, error] {
	return func(yield func(events.Record, error) bool) {
		if line, err := readExport(in, func(record events.Record) bool { return yield(record, nil) }); err != nil {
			yield(events.Record{}, fmt.Errorf("line %d: %w", line, err))
		}
	}
}

func readExport(in io.Reader, yield func(events.Record) bool) (number int, err error) {
	text, err := decompress(in)
	if err != nil {
		return 1, describeDamage(err)
	}
	lines := bufio.NewScanner(transform.NewReader(text, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(make([]byte, 1<<20), maxLineBytes)
	var previous uint64
	for number = 1; lines.Scan(); number++ {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		record, err := parseLine(line, previous)
		if err != nil && lines.Err() != nil && !lines.Scan() {
			break // the line is only what could be read of it
		}
		if record.Line = number; err != nil || !yield(record) {
			return number, err
		}
		previous = record.Sequence
	}
	if lines.Err() == nil && previous == 0 {
		return 1, errors.New("the export has no records")
	}
	return number, describeDamage(lines.Err())
}

func decompress(in io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(in, 256<<10)
	if start, _ := buffered.Peek(len(gzipMagic)); string(start) == gzipMagic { // the next read meets any error again
		return gzip.NewReader(buffered)
	}
	return buffered, nil
}

func describeDamage(err error) error {
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the compressed file is cut short")
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("the line is longer than %d MiB, which no record is", maxLineBytes>>20)
	}
	return err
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
