package watcher

import "github.com/muster-scheduler/muster/events"

// One object must not be able to stop the log with a fact too large for a message.
const (
	maxFactBytes = 256 << 10
	tooLarge     = "more than 256 KiB of scheduling fields"
	// maxName is just above the longest legal name, so text that is cut to it names nothing.
	maxName = 260
)

func oversized[T any](projection T) bool { return len(events.JSON(projection)) > maxFactBytes }
