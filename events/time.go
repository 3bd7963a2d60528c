package events

import (
	"regexp"
	"time"
)

// The times that JSON can hold. Kubernetes admits others: 9999-12-31T23:59:59-01:00 is in the year 10000 in UTC.
var (
	firstTime = time.Date(0, time.January, 1, 0, 0, 0, 0, time.UTC)
	lastTime  = time.Date(9999, time.December, 31, 23, 59, 59, 0, time.UTC)
)

// NearestTime returns the time itself, or else the nearest one that an event can carry.
func NearestTime(at time.Time) time.Time {
	switch {
	case at.Unix() < firstTime.Unix():
		return firstTime
	case at.Unix() > lastTime.Unix():
		return lastTime
	}
	return at
}

var farTime = regexp.MustCompile(`:"(-\d{4,}|\d{5,})-\d\d-\d\dT\d\d:\d\d:\d\dZ"`)

// withNearestTimes applies NearestTime to a payload. Logs of format version 1 may have any time that Kubernetes admits.
func withNearestTimes(payload []byte) []byte {
	return farTime.ReplaceAllFunc(payload, func(far []byte) []byte {
		nearest := lastTime
		if far[len(`:"`)] == '-' {
			nearest = firstTime
		}
		return append([]byte(":"), JSON(nearest)...)
	})
}
