package chronicle

import (
	"slices"
	"sort"
	"time"
)

// Instant is a time as the page counts it: in milliseconds since 1970.
type Instant int64

// InstantOf converts a time. The zero time, which a checkpoint has, gives 0.
func InstantOf(t time.Time) Instant { return Instant(max(0, t.UnixMilli())) }

// Time is the last moment of the millisecond, so that it follows every message within it.
func (i Instant) Time() time.Time { return time.UnixMilli(int64(i) + 1).Add(-1).UTC() }

type step[T any] struct {
	at    Instant
	value T
}

// series is a value over time. Its steps are in order.
type series[T any] []step[T]

// set changes the value from a time on.
func (s *series[T]) set(at Instant, value T) {
	if last := len(*s) - 1; last >= 0 && (*s)[last].at >= at {
		(*s)[last].value = value
		return
	}
	*s = append(*s, step[T]{at, value})
}

// until returns the steps that have happened by a time.
func (s series[T]) until(at Instant) series[T] {
	return s[:sort.Search(len(s), func(i int) bool { return s[i].at > at })]
}

// since returns the step that holds at a time, and the later ones.
func (s series[T]) since(at Instant) series[T] { return s[max(0, len(s.until(at))-1):] }

// last returns the zero step if there is none.
func (s series[T]) last() (last step[T]) {
	if len(s) > 0 {
		last = s[len(s)-1]
	}
	return last
}

func (s series[T]) valueAt(at Instant) T { return s.until(at).last().value }

// forget frees the steps that no longer hold at a time.
func (s *series[T]) forget(before Instant) {
	if kept := s.since(before); len(kept) < len(*s) {
		*s = slices.Clone(kept)
	}
}
