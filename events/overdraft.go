package events

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Overdraft is the account of a queue whose reservations idle more than its share, or most of a pool.
// It is the queue's, so that a gang which is submitted anew does not start afresh. One with only a Queue ends the one before.
type Overdraft struct {
	Queue string `json:"queue"`
	// Since is when the idling would have begun if it had had no breaks, and Until when the present break began.
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// For is the PodGroup whose reservation idles the most.
	For Object `json:"for,omitzero"`
	// Lapses counts the times that it has lasted too long since such a gang last started.
	// After each, the queue keeps no more than its share from other queues until PausedUntil.
	Lapses      int       `json:"lapses,omitempty"`
	PausedUntil time.Time `json:"pausedUntil,omitzero"`
	// Outlasting are the pods that were waited for in vain. The queue's gangs do not count on their end.
	Outlasting []types.UID `json:"outlasting,omitempty"`
}

// Empty reports whether there is nothing to remember.
func (o *Overdraft) Empty() bool {
	return o.Since.IsZero() && o.PausedUntil.IsZero() && len(o.Outlasting) == 0
}

// Open reports whether the idling goes on.
func (o *Overdraft) Open() bool { return !o.Since.IsZero() && o.Until.IsZero() }

func (*Overdraft) Subject() string { return "muster.allocator.overdraft" }
