package history

import (
	"context"
	"errors"
	"os"

	"github.com/muster-scheduler/muster/shared/eventlog"
)

// Keep readies a log for a tool that runs long and reads it many times. It copies one that comes
// through a pipe, and one in an idle data directory, whose lock would keep Muster from starting.
func (l *Log) Keep(ctx context.Context) error {
	if info, err := os.Stat(l.file); (l.Live() && !l.locksDir) || (err == nil && info.Mode().IsRegular()) {
		return nil
	}
	kept, err := os.CreateTemp("", "muster-log-*.jsonl")
	if err != nil {
		return err
	}
	err = errors.Join(eventlog.WriteExport(kept, l.Records(ctx, Range{})), kept.Close())
	l.Close()
	*l = Log{Progress: l.Progress, file: kept.Name(), closers: []func(){func() { _ = os.Remove(kept.Name()) }}}
	return err
}

// Reopen finds a live log again, at whatever address it has now. It takes no data directory's lock.
func (l *Log) Reopen(ctx context.Context) (*Log, error) {
	source := l.source
	source.onlyRunning = true
	return Open(ctx, source)
}
