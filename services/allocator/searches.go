package allocator

import (
	"time"

	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
)

const (
	// Every attempt may take quickSteps, which settles small problems. longSteps are rationed.
	quickSteps = 150_000
	longSteps  = 4_000_000
	// searchGap follows any long search, so that other gangs wait for one only a tenth of the time.
	searchGap = 250 * time.Millisecond
	// A gang whose long search ran out gets the next one after a pause that doubles.
	firstSearchPause = time.Second
	maxSearchPause   = time.Minute
)

// searches rations long searches, by the log's time.
type searches struct {
	state  *cluster.State
	next   time.Time
	pauses map[*cluster.Gang]pause
}

type pause struct {
	length time.Duration
	until  time.Time
}

func (s *searches) turnOf(gang *cluster.Gang) time.Time {
	if until := s.pauses[gang].until; until.After(s.next) {
		return until
	}
	return s.next
}

func (s *searches) budget(gang *cluster.Gang) int {
	if s.state.Now.Before(s.turnOf(gang)) {
		return quickSteps
	}
	return longSteps
}

// spent records an attempt. If it was cut short for the sake of others, it returns when the gang may try in full.
func (s *searches) spent(gang *cluster.Gang, budget int, result placement.Result) (retry time.Time) {
	if budget == longSteps && result.Steps > quickSteps {
		s.next = s.state.Now.Add(searchGap)
	}
	switch {
	case result.Failure == nil || !result.Failure.RanOut:
	case budget == quickSteps:
		return s.turnOf(gang)
	default:
		length := min(max(2*s.pauses[gang].length, firstSearchPause), maxSearchPause)
		s.pauses[gang] = pause{length, s.state.Now.Add(length)}
	}
	return time.Time{}
}
