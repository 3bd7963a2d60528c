package eventlog

import (
	"fmt"
	"iter"

	"github.com/muster-scheduler/muster/events"
)

// Messages decodes records into what a new state must fold. Records that start
// after sequence 1 start just after a checkpoint, whose snapshot lies further
// on: it is yielded first, and the records before it are kept until then.
// All other snapshots are skipped unread.
func Messages(records iter.Seq2[events.Record, error]) iter.Seq2[events.Message, error] {
	return func(yield func(events.Message, error) bool) {
		var r restorer
		for record, err := range records {
			var ready []events.Message
			if err == nil {
				ready, err = r.next(record)
			}
			if err != nil {
				yield(events.Message{}, err)
				return
			}
			for _, message := range ready {
				if !yield(message, nil) {
					return
				}
			}
		}
		if r.asOf != 0 {
			yield(events.Message{}, fmt.Errorf("the log starts at sequence %d, and has no checkpoint of what came before", r.asOf+1))
		}
	}
}

type restorer struct {
	started  bool
	asOf     uint64 // of the checkpoint that is still awaited, or 0
	snapshot []events.Event
	kept     []events.Message
}

func (r *restorer) next(record events.Record) ([]events.Message, error) {
	if !r.started {
		r.started, r.asOf = true, record.Sequence-1
	}
	if record.IsSnapshot() && r.asOf == 0 {
		return []events.Message{record.Skip()}, nil
	}
	message, err := decode(record)
	if err != nil || r.asOf == 0 {
		return []events.Message{message}, err
	}
	if record.IsSnapshot() {
		if message.Saw == r.asOf {
			r.snapshot = append(r.snapshot, message.Events...)
		}
		message = record.Skip()
	}
	r.kept = append(r.kept, message)
	if checkpoint, closes := events.Only[*events.Checkpoint](message); !closes || checkpoint.AsOf != r.asOf {
		return nil, nil
	}
	ready := append([]events.Message{{Sequence: r.asOf, Events: r.snapshot}}, r.kept...)
	*r = restorer{started: true}
	return ready, nil
}
