package front

import (
	"bytes"
	"context"
	"io"
	"time"
)

// chunksInFlight is how far a watch is read ahead of its client. Beyond that, the API server sees a slow reader.
const chunksInFlight = 4096

type chunk struct {
	data []byte
	due  time.Time
}

// delayStream delays each chunk from the moment when it was sent, as distance does: delays do not add up.
func (f *Front) delayStream(ctx context.Context, source io.ReadCloser) io.ReadCloser {
	chunks := make(chan chunk, chunksInFlight)
	var sourceErr error // read after chunks is closed
	go func() {
		defer close(chunks)
		defer source.Close()
		buffer := make([]byte, 32<<10)
		for sourceErr == nil {
			var n int
			n, sourceErr = source.Read(buffer)
			select {
			case <-ctx.Done():
				sourceErr = ctx.Err()
			case chunks <- chunk{bytes.Clone(buffer[:n]), f.arrival()}:
			}
		}
	}()
	delayed, sink := io.Pipe()
	go func() {
		for c := range chunks {
			err := f.holdUntil(ctx, c.due)
			if err == nil {
				_, err = sink.Write(c.data)
			}
			if err != nil {
				sink.CloseWithError(err)
				return
			}
		}
		sink.CloseWithError(sourceErr)
	}()
	return delayed
}
