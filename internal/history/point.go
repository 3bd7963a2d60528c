package history

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

// Point is a place in the log: a sequence, or else a time. The zero Point is none.
type Point struct {
	Sequence uint64
	Time     time.Time
}

// End is the Point after every message.
var End = Point{Sequence: math.MaxUint64}

// Range is a part of the log.
type Range struct {
	// Since is the start of the log if it is zero, and Until its present end.
	Since, Until Point
	// Follow waits for messages that are yet to be written. A file just ends.
	Follow bool
}

// Check refuses a range that ends before it starts, as far as that shows without the log.
func (r Range) Check() error {
	if (r.Since.Sequence == 0) == (r.Until.Sequence == 0) && !r.Since.IsZero() && r.Until.Before(r.Since.Sequence, r.Since.Time) {
		return fmt.Errorf("the range starts at %s, after its end at %s", r.Since, r.Until)
	}
	return nil
}

// ParsePoint reads a sequence, a time, or a duration before now. A time with no zone is in that of
// now, and one with no date is the last time that the clock showed it.
func ParsePoint(text string, now time.Time) (Point, error) {
	if sequence, err := strconv.ParseUint(text, 10, 64); err == nil && sequence > 0 {
		return Point{Sequence: sequence}, nil
	}
	if ago, err := time.ParseDuration(text); err == nil && ago != 0 {
		return Point{Time: now.Add(-ago.Abs())}, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		if at, err := time.ParseInLocation(layout, text, now.Location()); err == nil && at.Year() > 1 { // the zero time would mean no point at all
			return Point{Time: at}, nil
		}
	}
	for _, layout := range []string{time.TimeOnly, "15:04"} {
		if clock, err := time.Parse(layout, text); err == nil {
			at := time.Date(now.Year(), now.Month(), now.Day(), clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), now.Location())
			if at.After(now) {
				at = at.AddDate(0, 0, -1)
			}
			return Point{Time: at}, nil
		}
	}
	return Point{}, fmt.Errorf("%q is no sequence (1234), time (03:00, 2030-01-31 03:00, 2030-01-31T03:00:00Z) or time ago (90m)", text)
}

// IsZero reports whether the Point is none.
func (p Point) IsZero() bool { return p.Sequence == 0 && p.Time.IsZero() }

// Before reports whether the Point comes before a message. The zero Point does not.
func (p Point) Before(sequence uint64, at time.Time) bool {
	if p.Sequence != 0 {
		return p.Sequence < sequence
	}
	return !p.Time.IsZero() && p.Time.Before(at)
}

// After reports whether the Point comes after a message. The zero Point does not.
func (p Point) After(sequence uint64, at time.Time) bool {
	return p.Sequence > sequence || p.Time.After(at)
}

func (p Point) String() string {
	if p.Sequence != 0 {
		return fmt.Sprint("sequence ", p.Sequence)
	}
	return p.Time.Format(time.RFC3339)
}
