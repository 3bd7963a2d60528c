package runner

import (
	"context"
	"sync"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/election"
	"github.com/muster-scheduler/muster/shared/health"
)

// denialMemory ends the fault of a kind of write that is no longer tried. It outlasts the back-off of a refused gang.
const denialMemory = 6 * time.Minute

// supervisor holds a session's writes back while its lease is in doubt, and makes a fault of a right that it lacks.
// Other refusals may be a tenant's doing, and are told to that tenant.
type supervisor struct {
	*election.Campaign
	board *health.Board

	mu     sync.Mutex
	denied map[string]denial
}

type denial struct {
	check  *health.Check
	expiry *time.Timer
}

func newSupervisor(ctx context.Context, campaign *election.Campaign, board *health.Board) *supervisor {
	s := &supervisor{Campaign: campaign, board: board, denied: map[string]denial{}}
	context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for write := range s.denied {
			s.forget(write)
		}
	})
	return s
}

func (s *supervisor) Answered(write string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	d, known := s.denied[write]
	if err == nil {
		if known {
			s.forget(write)
		}
		return
	}
	if !known {
		d = denial{s.board.Add(events.WriteDenied, write), time.AfterFunc(denialMemory, func() { s.Answered(write, nil) })}
		s.denied[write] = d
	}
	d.check.Set(err)
	d.expiry.Reset(denialMemory)
}

func (s *supervisor) forget(write string) {
	s.denied[write].check.Remove()
	s.denied[write].expiry.Stop()
	delete(s.denied, write)
}
