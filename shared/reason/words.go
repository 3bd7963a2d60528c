package reason

import "github.com/muster-scheduler/muster/events"

// Amounts lists resources as reasons do.
func Amounts(resources events.Resources) string { return amounts(resources) }

// Count gives a number with its noun.
func Count(n int, noun string) string { return count(n, noun) }
