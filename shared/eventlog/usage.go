package eventlog

import (
	"context"
	"fmt"
)

// Usage returns the log's last sequence, and the bytes that one replica of it takes.
func (l *Log) Usage(ctx context.Context) (last, bytes uint64, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	stream, err := l.js.Stream(ctx, l.name)
	if err != nil {
		return 0, 0, fmt.Errorf("reading the size of the log: %w", err)
	}
	return stream.CachedInfo().State.LastSeq, stream.CachedInfo().State.Bytes, nil
}
