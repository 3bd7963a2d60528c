package telemetry

import (
	"context"
	"time"

	"github.com/muster-scheduler/muster/shared/eventlog"
)

const pollPeriod = 2 * time.Second

// lag is how far the process is behind the log. The age of the last message
// would not tell: an idle cluster logs nothing.
type lag struct {
	head, bytes uint64
	// freshAt is the latest time up to which the whole log is known to have been read.
	freshAt time.Time
	// awaited was the head at awaitedAt, which is zero once it has been read.
	awaited   uint64
	awaitedAt time.Time
}

func (l *lag) reach(sequence uint64) {
	if !l.awaitedAt.IsZero() && sequence >= l.awaited {
		l.freshAt, l.awaitedAt = l.awaitedAt, time.Time{}
	}
}

func (m *Monitor) pollLog(ctx context.Context, log *eventlog.Log) {
	for ctx.Err() == nil {
		asked := time.Now()
		// A failure shows as staleness.
		if head, bytes, err := log.Usage(ctx); err == nil {
			m.noteHead(asked, head, bytes)
		}
		m.giveUpOnEarly(asked.Add(-earlyPatience))
		select {
		case <-ctx.Done():
		case <-time.After(pollPeriod):
		}
	}
}

func (m *Monitor) noteHead(at time.Time, head, bytes uint64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.lag.head, m.lag.bytes = head, bytes
	if m.lag.awaitedAt.IsZero() {
		m.lag.awaited, m.lag.awaitedAt = head, at
	}
	m.lag.reach(m.state.Sequence)
}
