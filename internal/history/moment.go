package history

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Moment is the cluster at one point of the log, and who was deciding then.
type Moment struct {
	*cluster.State
	// Terms has the services that have written since the checkpoint at which reading began.
	Terms map[events.Service]Term
	// Stopped is set at the end of a log that no Muster is running on. The cluster may have changed since.
	Stopped bool

	// times are those of the latest messages, by sequence.
	times [1 << 12]time.Time
}

// Term is what the log shows of a service's leader.
type Term struct {
	// Lead is nil if the term began before the checkpoint, and has not been renewed.
	Lead *events.Lead
	// Wrote is the time of its last message.
	Wrote time.Time
	// Took is how long its last decision came after the last message behind it.
	Took time.Duration
}

// NewMoment returns the start of a log.
func NewMoment() *Moment { return &Moment{State: cluster.New(), Terms: map[events.Service]Term{}} }

// Fold moves the moment past a message.
func (m *Moment) Fold(message events.Message) *cluster.Changes {
	const kept = uint64(len(m.times))
	if message.Service != "" {
		term := m.Terms[message.Service]
		term.Wrote = message.Time
		if lead, leads := events.Only[*events.Lead](message); leads {
			term.Lead = lead
		} else if checkpoint, closes := events.Only[*events.Checkpoint](message); closes {
			term.Lead = checkpoint.Lead
		}
		if saw := m.times[message.Saw%kept]; message.Saw != 0 && message.Sequence-message.Saw < kept && !saw.IsZero() {
			term.Took = message.Time.Sub(saw)
		}
		m.Terms[message.Service] = term
	}
	m.times[message.Sequence%kept] = message.Time
	return m.State.Fold(message)
}

// Settings are those of a service's leader, or the defaults if it has had none.
func (m *Moment) Settings(service events.Service) events.Settings {
	if lead := m.Terms[service].Lead; lead != nil {
		return lead.Settings
	}
	return events.DefaultSettings()
}

// AllFaults lists what the leaders have reported, by service, and then the vacancies that those do not explain.
func (m *Moment) AllFaults(vacancies ...events.Fault) (faults []events.Fault) {
	for _, service := range slices.Sorted(maps.Keys(m.Faults)) {
		faults = append(faults, m.Faults[service]...)
	}
	for _, vacancy := range vacancies {
		if !slices.ContainsFunc(faults, func(f events.Fault) bool { return f.Cause == events.LeaseFails && f.Subject == vacancy.Subject }) {
			faults = append(faults, vacancy)
		}
	}
	return faults
}

// Clone returns a moment that can be changed without this one.
func (m *Moment) Clone() *Moment {
	clone := &Moment{State: cluster.New(), Terms: maps.Clone(m.Terms), Stopped: m.Stopped, times: m.times}
	clone.State.Fold(events.Message{Sequence: m.Sequence, Time: m.Now, Events: m.Snapshot()})
	return clone
}

// At returns the moment just after a point. The zero Point is now, or the end of a file.
func (l *Log) At(ctx context.Context, point Point) (*Moment, error) {
	if point.IsZero() {
		point = End
	}
	m, atEnd := NewMoment(), true
	for message, err := range l.Messages(ctx, Range{Since: point}) {
		if err != nil {
			return nil, err
		}
		if !point.Before(message.Sequence, message.Time) {
			m.Fold(message)
			continue
		}
		atEnd = false
		if m.Now.IsZero() {
			return nil, checkStart(events.Record{Sequence: message.Sequence, Time: message.Time}, point)
		}
		if m.readOnForSettings(message) {
			break
		}
	}
	switch {
	case m.Sequence == 0:
		return nil, errors.New("the log is empty")
	case point != End && point.Sequence > m.Sequence:
		return nil, fmt.Errorf("%s is past the end of the log, which is sequence %d", point, m.Sequence)
	}
	if m.Stopped = l.locksDir && atEnd; m.Stopped {
		return m, nil
	}
	// An idle cluster writes nothing, and time passes all the same.
	now := point.Time
	if l.Live() && (point == End || now.After(time.Now())) {
		now = time.Now()
	}
	if now.After(m.Now) {
		m.State.Fold(events.Message{Sequence: m.Sequence, Time: now.UTC()})
	}
	return m, nil
}

// readOnForSettings takes a message from after the moment, and reports whether enough have been seen.
// Leaders repeat their settings just after a checkpoint, and a moment may lie between the two.
func (m *Moment) readOnForSettings(message events.Message) (enough bool) {
	if lead, leads := events.Only[*events.Lead](message); leads && m.Terms[lead.Service].Lead == nil {
		m.Terms[lead.Service] = Term{Lead: lead}
	}
	return m.Terms[events.Allocator].Lead != nil && m.Terms[events.Admission].Lead != nil
}
