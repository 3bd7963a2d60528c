// Package health keeps what is wrong with a process, for its readiness check, its metrics and the log.
package health

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/reason"
)

// Grace is how long a check may fail before that is a fault. It outlasts a takeover and an election among NATS' servers.
const Grace = 15 * time.Second

// Board holds the checks of one process. Its zero value has none.
type Board struct {
	mu     sync.Mutex
	checks []*Check
}

// Check is one thing that has to work.
type Check struct {
	board   *Board
	cause   events.FaultCause
	subject string

	// err is nil while it passes. since is its first failure after the last pass.
	err   error
	since time.Time
}

// Add returns a check that passes so far.
func (b *Board) Add(cause events.FaultCause, subject string) *Check {
	b.mu.Lock()
	defer b.mu.Unlock()
	check := &Check{board: b, cause: cause, subject: subject}
	b.checks = append(b.checks, check)
	return check
}

// Faults lists the checks that have failed for longer than Grace, in the order in which they were added.
func (b *Board) Faults() (faults []events.Fault) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, c := range b.checks {
		if c.err != nil && time.Since(c.since) > Grace {
			faults = append(faults, NewFault(c.cause, c.subject, c.since, c.err))
		}
	}
	return faults
}

// Err has a line for each fault, or is nil.
func (b *Board) Err() error {
	var lines []error
	for _, fault := range b.Faults() {
		lines = append(lines, errors.New(fault.String()))
	}
	return errors.Join(lines...)
}

// NewFault words an error as a fault.
func NewFault(cause events.FaultCause, subject string, since time.Time, err error) events.Fault {
	return events.Fault{Cause: cause, Subject: subject, Since: since.UTC().Truncate(time.Second), Message: reason.Clip(err.Error(), reason.MaxBytes/2)}
}

// Set notes the latest outcome; nil is a pass.
func (c *Check) Set(err error) {
	c.board.mu.Lock()
	defer c.board.mu.Unlock()
	c.set(err)
}

// Await fails the check until an outcome is Set, since work that hangs has none. An earlier failure says more, and stays.
func (c *Check) Await(unanswered error) {
	c.board.mu.Lock()
	defer c.board.mu.Unlock()
	if c.err == nil {
		c.set(unanswered)
	}
}

func (c *Check) set(err error) {
	if c.err == nil && err != nil {
		c.since = time.Now()
	}
	c.err = err
}

// Remove takes the check off its board.
func (c *Check) Remove() {
	c.board.mu.Lock()
	defer c.board.mu.Unlock()
	c.board.checks = slices.DeleteFunc(c.board.checks, func(other *Check) bool { return other == c })
}
