// Package core says what a decision core is, and when it is asked to decide.
// A live leader and a replay both go through Driver, so they ask at the same points of the log.
package core

import (
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Core decides for one service. It has no I/O, clock, goroutine, randomness or
// dependence on map order, and it never changes the state.
//
// A core may be replaced by a new one between any two messages. Whatever has
// to outlast that belongs in a decision.
type Core interface {
	// Observe notes what a message changed. It is called for every message.
	Observe(*cluster.Changes)
	// Decide is not called again until the state has folded all that it returned.
	Decide() []events.Event
	// Deadline is the log time at which Decide has work even if nothing changes, or zero.
	Deadline() time.Time
}

// New makes a core that reads the given state.
type New func(*cluster.State, events.Settings) Core

// Driver feeds one service's core during one term.
type Driver struct {
	lead    *events.Lead
	newCore New
	state   *cluster.State

	core    Core // nil while the state is not synced
	pending int  // decisions made and not yet read back
}

// NewDriver returns a driver whose first Step must be for the message of the given Lead.
func NewDriver(lead *events.Lead, newCore New, state *cluster.State) *Driver {
	return &Driver{lead: lead, newCore: newCore, state: state}
}

// Step takes a message that the state has just folded, and returns the decisions to record.
// While some are on their way to the log it only observes, so cycles grow under load.
func (d *Driver) Step(message events.Message, changes *cluster.Changes) []events.Event {
	if message.Service == d.lead.Service && message.Saw != 0 {
		d.pending -= len(message.Events)
	}
	if !d.state.Synced {
		d.core = nil
		return nil
	}
	if d.core == nil {
		d.core, changes = d.newCore(d.state, d.lead.Settings), d.state.Everything()
	}
	d.core.Observe(changes)
	if d.pending > 0 {
		return nil
	}
	decisions := d.core.Decide()
	d.pending = len(decisions)
	return decisions
}

// Deadline is the log time by which a Tick is needed, or zero.
func (d *Driver) Deadline() time.Time {
	if d.core == nil || d.pending > 0 {
		return time.Time{}
	}
	return d.core.Deadline()
}
