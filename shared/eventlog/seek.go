package eventlog

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/muster-scheduler/muster/events"
)

// Between yields the records from one sequence to another, both included.
func (l *Log) Between(ctx context.Context, first, last uint64) iter.Seq2[events.Record, error] {
	return func(yield func(events.Record, error) bool) {
		if last < first {
			return
		}
		for record, err := range l.Follow(ctx, first) {
			if !yield(record, err) || record.Sequence == last {
				return
			}
		}
	}
}

// TimeOf returns when a message was recorded.
func (l *Log) TimeOf(ctx context.Context, sequence uint64) (time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	stored, err := l.stream.GetMsg(ctx, sequence)
	if err != nil {
		return time.Time{}, fmt.Errorf("reading sequence %d: %w", sequence, err)
	}
	return stored.Time.UTC(), nil
}
