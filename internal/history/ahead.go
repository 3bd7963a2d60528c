package history

import (
	"runtime"
	"sync"

	"github.com/muster-scheduler/muster/events"
)

// chunkBytes of records are worth a goroutine.
const chunkBytes = 64 << 10

// chunk is some records that are being decoded.
type chunk struct {
	records []events.Record
	decoded sync.WaitGroup
}

// decodeAhead reads and decodes on all cores, a bounded way ahead of its consumer. Records keep their
// order, and none waits for a later one. If the consumer stops early, its context must end the source.
func decodeAhead(source Records) Records {
	return func(yield func(events.Record, error) bool) {
		read, chunks, stop := make(chan events.Record, 128), make(chan *chunk, 2*runtime.GOMAXPROCS(0)), make(chan struct{})
		defer close(stop)
		var failure error // is set before read is closed
		go func() {
			defer close(read)
			for record, err := range source {
				failure = err
				if err != nil || !send(read, record, stop) {
					return
				}
			}
		}()
		go dealOut(read, chunks, stop)
		for c := range chunks {
			c.decoded.Wait()
			for _, record := range c.records {
				if !yield(record, nil) {
					return
				}
			}
		}
		if failure != nil {
			yield(events.Record{}, failure)
		}
	}
}

// dealOut makes chunks of the records that are there. Only the snapshot that opens a log is ever read.
func dealOut(read <-chan events.Record, chunks chan<- *chunk, stop <-chan struct{}) {
	defer close(chunks)
	restored := false
	for record := range read {
		c := &chunk{records: append(make([]events.Record, 0, 1+len(read)), record)}
		for size := len(record.Payload); size < chunkBytes && len(read) > 0; size += len(record.Payload) {
			record = <-read
			c.records = append(c.records, record)
		}
		var wanted []*events.Record
		for i := range c.records {
			record := &c.records[i]
			if restored = restored || record.Sequence == 1 || record.Subject == checkpointSubject; !restored || !record.IsSnapshot() {
				wanted = append(wanted, record)
			}
		}
		c.decoded.Go(func() {
			for _, record := range wanted {
				record.DecodeAhead()
			}
		})
		if !send(chunks, c, stop) {
			return
		}
	}
}

func send[T any](to chan<- T, value T, stop <-chan struct{}) bool {
	select {
	case to <- value:
		return true
	case <-stop:
		return false
	}
}
