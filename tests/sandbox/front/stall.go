package front

import (
	"context"
	"sync"
	"time"
)

// stall is a time in which nothing passes. The zero value is over.
type stall struct {
	mu   sync.Mutex
	over <-chan struct{}
	end  context.CancelFunc
}

func (s *stall) set(length time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.end != nil {
		s.end()
	}
	ctx, end := context.WithTimeout(context.Background(), length)
	s.over, s.end = ctx.Done(), end
}

func (s *stall) current() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.over
}

// wait also sits out a stall that replaces the one that it began with.
func (s *stall) wait(ctx context.Context) error {
	for past := (<-chan struct{})(nil); ; {
		over := s.current()
		if over == past {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-over:
			past = over
		}
	}
}
