package events

import (
	"fmt"
	"time"
)

// Health is all that a service's leader finds wrong with its process. One with no Faults ends the one before. It is no decision.
type Health struct {
	Service Service `json:"service"`
	Faults  []Fault `json:"faults,omitempty"`
}

// Fault is something that keeps Muster from its work, and has lasted.
type Fault struct {
	Cause FaultCause `json:"cause"`
	// Subject is the kind of object for WatchFails, the kind of write for WriteDenied, and otherwise a service.
	Subject string    `json:"subject"`
	Since   time.Time `json:"since"`
	Message string    `json:"message,omitempty"`
}

// FaultCause is the kind of a Fault.
type FaultCause string

// The causes of faults.
const (
	WatchFails  FaultCause = "WatchFails"
	LeaseFails  FaultCause = "LeaseFails"
	WriteDenied FaultCause = "WriteDenied"
	Stuck       FaultCause = "Stuck"
	Restarting  FaultCause = "Restarting"
	NoLeader    FaultCause = "NoLeader"
)

var faultSentences = map[FaultCause]string{
	WatchFails:  "The watch of %s objects has failed",
	LeaseFails:  "The Lease of %s has been out of reach",
	WriteDenied: "The write %s has been denied",
	Stuck:       "The service %s has made no progress",
	Restarting:  "The service %s has failed and started again",
	NoLeader:    "The service %s has had no leader",
}

func (f Fault) String() string {
	what := fmt.Sprint(f.Cause, " ", f.Subject) // a later version's
	if sentence, known := faultSentences[f.Cause]; known {
		what = fmt.Sprintf(sentence, f.Subject)
	}
	return fmt.Sprintf("%s since %s: %s", what, f.Since.Format(time.RFC3339), f.Message)
}

// Damage says that a process cannot read the log. Whoever holds the watcher's lease then sets the log aside.
// Any process may write it, leader or not.
type Damage struct {
	Service Service `json:"service"`
	Message string  `json:"message"`
}

// Quarantine keeps a PodGroup or a job from all cores for a time, because one of them panics on it. It is no decision.
type Quarantine struct {
	Service Service   `json:"service"`
	Object  Object    `json:"object"`
	Until   time.Time `json:"until"`
	Message string    `json:"message"`
}

// Why says what has happened to the object, in a clause.
func (e *Quarantine) Why() string {
	return fmt.Sprintf("a fault in Muster's %s keeps it from being handled, and it is tried again at %s (%s)", e.Service, e.Until.Format(time.RFC3339), e.Message)
}

func (e *Quarantine) Subject() string { return e.Service.Subject("quarantine") }
func (e *Health) Subject() string     { return e.Service.Subject("health") }
func (e *Damage) Subject() string     { return e.Service.Subject("damage") }
