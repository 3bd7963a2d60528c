// Package anonymize replaces the names in a log, so that it can be shown in public and still replays to the same decisions.
package anonymize

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"reflect"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/history"
	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/eventlog"
	"github.com/muster-scheduler/muster/shared/replay"
)

// Anonymize calls write with the renamed records, once they have been seen to verify as far as the given ones do. The words to keep stay.
func Anonymize(records history.Records, cores map[events.Service]core.New, keep []string, write func(history.Records) error) error {
	// The records are read several times, and may come through a pipe.
	file, err := os.CreateTemp("", "muster-export-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if err := eventlog.WriteExport(file, records); err != nil {
		return err
	}
	r := &renamer{file: file, cores: cores, names: alphabet{kept: map[string]bool{}}}
	r.names.learn(events.AutomaticGroupName(""), true) // an automatic PodGroup is known by this and its owner's UID
	r.names.learn(events.NativeGroupName(""), true)
	for _, text := range keep {
		r.names.learn(text, true)
	}
	for _, err := range r.rewritten(func(text string, keep bool) string { r.names.learn(text, keep); return text }) {
		if err != nil {
			return err
		}
	}
	if err := r.drawNames(); err != nil {
		return err
	}
	return write(r.renamed())
}

type renamer struct {
	file  *os.File
	cores map[events.Service]core.New
	names alphabet
}

func (r *renamer) original() history.Records {
	return eventlog.ReadExport(io.NewSectionReader(r.file, 0, math.MaxInt64))
}

func (r *renamer) renamed() history.Records {
	return r.rewritten(func(text string, _ bool) string { return r.names.rename(text) })
}

func (r *renamer) rewritten(see visitor) history.Records {
	return func(yield func(events.Record, error) bool) {
		for record, err := range r.original() {
			if err == nil {
				record.Payload, err = rewrite(record, see)
			}
			if !yield(record, err) || err != nil {
				return
			}
		}
	}
}

// rewrite keeps nothing of a payload but what this version knows the meaning of.
func rewrite(record events.Record, see visitor) ([]byte, error) {
	message, err := record.Decode()
	if err != nil {
		return nil, err
	}
	if message.Version == 0 {
		return nil, fmt.Errorf("sequence %d is of the unknown type %s, whose names cannot be found", record.Sequence, record.Subject)
	}
	see.visit(reflect.ValueOf(message.Events), false)
	return events.JSON(struct {
		events.Header
		Events []events.Event `json:"events"`
	}{message.Header, message.Events}), nil
}

// drawNames learns from each failed replay which words are the cores' own, such as those of a reason, and keeps these.
func (r *renamer) drawNames() error {
	for {
		r.names.draw()
		_, err := replay.Verify(r.renamed(), r.cores)
		difference, differs := errors.AsType[*replay.DifferenceError](err)
		if !differs {
			return err
		}
		if r.keepOwnWords(difference) {
			continue
		}
		// A difference that the log has anyway is what a bug report is for.
		_, err = replay.Verify(r.original(), r.cores)
		if own, differs := errors.AsType[*replay.DifferenceError](err); differs && own.Sequence == difference.Sequence {
			return nil
		}
		return fmt.Errorf("with other names the decision at sequence %d would differ, as when a pattern selects by name; keep such names with --keep", difference.Sequence)
	}
}

func (r *renamer) keepOwnWords(difference *replay.DifferenceError) (found bool) {
	recorded, replayed := word.FindAllString(difference.Recorded, -1), word.FindAllString(difference.Replayed, -1)
	if len(recorded) != len(replayed) {
		return false
	}
	for i, w := range replayed {
		if w != recorded[i] && r.names.renamed[w] == recorded[i] {
			r.names.kept[w], found = true, true
		}
	}
	return found
}
