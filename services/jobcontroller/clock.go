package jobcontroller

import (
	"time"

	"github.com/muster-scheduler/muster/shared/core"
)

// clock is the log's time during one decision.
type clock struct {
	now time.Time
	// wake is when to decide again, if nothing else happens.
	wake time.Time
}

// reached reports whether a time has come, and otherwise asks for a decision then.
func (c *clock) reached(at time.Time) bool {
	if !at.After(c.now) {
		return true
	}
	c.wakeAt(at)
	return false
}

func (c *clock) wakeAt(at time.Time) { c.wake = core.Earlier(c.wake, at) }
