package core

import "time"

// Backoff is a pause that doubles with each failure in a row. It keeps no state, since a core's counts belong in the log.
type Backoff struct{ First, Most time.Duration }

// After returns the pause that follows so many failures, of which there must be at least one.
func (b Backoff) After(failures int) time.Duration {
	pause := b.First
	for ; failures > 1 && pause < b.Most; failures-- {
		pause *= 2
	}
	return min(pause, b.Most)
}
