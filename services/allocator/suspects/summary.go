package suspects

import (
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/core"
)

const (
	// memory is how long a fault is held against a node. A fifth of all faults come within a day of the node's last.
	memory = 24 * time.Hour
	// shortMemory is that of races and of doubted accusations. It outlasts a gang's longest back-off.
	shortMemory = 10 * time.Minute
	// racePause lets the log learn of the pod that won.
	racePause = 3 * time.Second
	// maxPast bounds the incidents of a node.
	maxPast = 24
)

var (
	// Incidents within the first pause are one fault.
	pause = core.Backoff{First: time.Minute, Most: 2 * time.Hour}
	// A pod that is given a bad device fails only after it has cost its gang a start.
	devicePause = core.Backoff{First: 10 * time.Minute, Most: 8 * time.Hour}
)

// isFirm reports whether an incident counts as a fault of the node.
func isFirm(i events.Incident) bool { return !i.Race && !i.Doubted }

func forgottenAt(i events.Incident) time.Time {
	if isFirm(i) {
		return i.At.Add(memory)
	}
	return i.At.Add(shortMemory)
}

// note adds an incident, unless it only repeats one of a moment ago.
func note(s *events.Suspicion, next events.Incident) {
	moment := pause.First
	if next.Race {
		moment = racePause
	}
	if slices.ContainsFunc(s.Past, func(i events.Incident) bool {
		return i.Fault == next.Fault && i.Race == next.Race && i.Lingers == next.Lingers && (i.Race || i.Accuser == next.Accuser) && next.At.Sub(i.At) < moment
	}) {
		return
	}
	if len(s.Past) >= maxPast {
		least := max(0, slices.IndexFunc(s.Past, func(i events.Incident) bool { return !isFirm(i) }))
		s.Past = slices.Delete(s.Past, least, least+1)
	}
	next.Pods = nil
	s.Past = append(s.Past, next)
}

// summarise says what follows from the symptoms and the incidents. It returns when time alone changes that, or zero.
func summarise(s *events.Suspicion, now time.Time) (next time.Time) {
	s.Last, s.Faults, s.AvoidedUntil, s.TriedLastUntil = events.Symptom{}, 0, time.Time{}, time.Time{}
	var counted time.Time
	for _, i := range s.Past {
		next = core.Earlier(next, forgottenAt(i))
		if isFirm(i) && i.Since.Sub(counted) >= pause.First {
			s.Faults, counted = s.Faults+1, i.At
		}
		if until := i.At.Add(pauseAfter(i, s.Faults)); until.After(now) && until.After(s.AvoidedUntil) {
			s.Last, s.AvoidedUntil = i.Symptom, until
		} else if s.AvoidedUntil.IsZero() && !i.Race {
			s.Last = i.Symptom
		}
		if !i.Race && forgottenAt(i).After(s.TriedLastUntil) {
			s.TriedLastUntil = forgottenAt(i)
		}
	}
	if at := slices.IndexFunc(s.Symptoms, func(symptom events.Symptom) bool { return !symptom.Excused }); at >= 0 {
		s.Last, s.Faults = s.Symptoms[at], s.Faults+1
	} else if !s.TriedLastUntil.IsZero() {
		s.Faults = max(1, s.Faults)
	}
	return core.Earlier(next, s.AvoidedUntil)
}

// pauseAfter is how long an incident keeps pods off a node that has had so many faults.
func pauseAfter(i events.Incident, faults int) time.Duration {
	switch {
	case i.Race:
		return racePause
	case !i.Lingers || i.Doubted:
		return 0
	case i.Fault == events.UnhealthyDevice:
		return devicePause.After(faults)
	}
	return pause.After(faults)
}
