package history

import (
	"context"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/eventlog"
)

// Records are those of a log, in order. An error is the last thing that they yield.
type Records = iter.Seq2[events.Record, error]

var checkpointSubject = new(events.Checkpoint).Subject()

// Records yields a part of the log that stands on its own: it starts at the last checkpoint before
// Since, and goes past Until only to reach the end of that checkpoint. An error is the last thing that it yields.
func (l *Log) Records(ctx context.Context, r Range) Records {
	return func(yield func(events.Record, error) bool) {
		all := l.readFile(ctx, r.Since)
		if l.Live() {
			all = l.readStream(ctx, r)
		}
		started, restoring := false, false
		for record, err := range all {
			if !started && err == nil {
				started, restoring = true, record.Sequence > 1
				err = checkStart(record, r.Until)
			}
			if (err == nil && !restoring && r.Until.Before(record.Sequence, record.Time)) || !yield(record, err) || err != nil {
				return
			}
			if restoring = restoring && record.Subject != checkpointSubject; !restoring && record.Sequence == r.Until.Sequence {
				return
			}
		}
	}
}

func checkStart(first events.Record, wanted Point) error {
	if wanted.Before(first.Sequence, first.Time) {
		return fmt.Errorf("%s is before the start of the log, which is sequence %d at %s", wanted, first.Sequence, Point{Time: first.Time.Local()})
	}
	return nil
}

// Decoded is Records for a reader that will decode them, which is then done ahead and on all cores.
func (l *Log) Decoded(ctx context.Context, r Range) Records {
	return func(yield func(events.Record, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		decodeAhead(l.Records(ctx, r))(yield)
	}
}

// Messages yields what a new Moment must fold to go through a range. If that starts
// at a checkpoint, the first message is its snapshot, and has no Service.
func (l *Log) Messages(ctx context.Context, r Range) iter.Seq2[events.Message, error] {
	return func(yield func(events.Message, error) bool) {
		for message, err := range eventlog.Messages(l.Decoded(ctx, r)) {
			if err != nil {
				yield(message, l.Named(err))
				return
			}
			if r.Until.Before(message.Sequence, message.Time) || !yield(message, nil) {
				return
			}
		}
	}
}

// Named adds the name of the file to an error about its contents.
func (l *Log) Named(err error) error {
	if err == nil || l.Live() || l.file == "-" {
		return err
	}
	return fmt.Errorf("%s: %w", l.file, err)
}

func (l *Log) readStream(ctx context.Context, r Range) Records {
	return func(yield func(events.Record, error) bool) {
		first, last, err := l.span(ctx, r.Since)
		if err != nil {
			yield(events.Record{}, err)
			return
		}
		all := l.stream.Between(ctx, first, last)
		if r.Follow {
			all = l.stream.Follow(ctx, first)
		}
		for record, err := range all {
			if l.Progress != nil && err == nil && record.Sequence <= last {
				l.Progress(int64(record.Sequence-first+1), int64(last-first+1))
			}
			if !yield(record, err) {
				return
			}
		}
	}
}

// span is from just after the last checkpoint that leads to a point, to the present end.
func (l *Log) span(ctx context.Context, since Point) (first, last uint64, err error) {
	checkpoint, err := l.stream.LastCheckpoint(ctx)
	if err != nil {
		return 0, 0, err
	}
	if first, last, err = l.stream.Span(ctx); err != nil || since.IsZero() {
		return first, last, err
	}
	for _, asOf := range slices.Backward(checkpoint.Kept) {
		if asOf < first {
			break
		}
		at, err := l.stream.TimeOf(ctx, asOf+1)
		if err != nil || !since.Before(asOf+1, at) {
			return asOf + 1, last, err
		}
	}
	return first, last, nil
}

func (l *Log) readFile(ctx context.Context, since Point) Records {
	return func(yield func(events.Record, error) bool) {
		in := &meter{ctx: ctx, in: l.stdin, progress: l.Progress}
		if l.file != "-" {
			file, err := os.Open(l.file)
			if err != nil {
				yield(events.Record{}, err)
				return
			}
			defer file.Close()
			if info, err := file.Stat(); err == nil {
				in.total = info.Size()
			}
			in.in = file
		}
		skipTo(since, eventlog.ReadExport(in))(yield)
	}
}

// skipTo drops, undecoded, the records before the last checkpoint that leads to a point.
func skipTo(since Point, all Records) Records {
	return func(yield func(events.Record, error) bool) {
		var kept []events.Record
		flush := func() bool {
			for i, record := range kept {
				kept[i] = events.Record{}
				if !yield(record, nil) {
					return false
				}
			}
			kept = nil
			return true
		}
		seeking := !since.IsZero()
		for record, err := range all {
			if seeking = seeking && err == nil && !since.Before(record.Sequence, record.Time); seeking {
				kept = sinceCheckpoint(append(kept, record))
			} else if !flush() || !yield(record, err) {
				return
			}
		}
		flush()
	}
}

// sinceCheckpoint drops what the last record makes needless, if that closes a checkpoint.
func sinceCheckpoint(kept []events.Record) []events.Record {
	last := kept[len(kept)-1]
	if last.Subject != checkpointSubject {
		return kept
	}
	message, _ := last.Decode() // a fault is reported when the record is read
	if checkpoint, closes := events.Only[*events.Checkpoint](message); closes && checkpoint.AsOf < last.Sequence {
		return slices.DeleteFunc(kept, func(record events.Record) bool { return record.Sequence <= checkpoint.AsOf })
	}
	return kept
}

// meter reports how much of a file has been read, and stops when the context ends.
type meter struct {
	ctx         context.Context
	in          io.Reader
	progress    func(done, total int64)
	done, total int64
}

func (m *meter) Read(buffer []byte) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.in.Read(buffer)
	m.done += int64(n)
	if m.progress != nil {
		m.progress(m.done, m.total)
	}
	return n, err
}
