package election

import (
	"context"
	"sync/atomic"
	"time"
)

// renewals tells other goroutines when the lease was last known to be ours.
type renewals struct{ last atomic.Pointer[renewal] }

type renewal struct {
	at time.Time
	// followed is closed at the next one.
	followed chan struct{}
}

func newRenewals() *renewals {
	r := &renewals{}
	r.last.Store(&renewal{followed: make(chan struct{})})
	return r
}

func (r *renewals) note() {
	close(r.last.Swap(&renewal{time.Now(), make(chan struct{})}).followed)
}

func (r *renewals) awaitRecent(ctx context.Context) error {
	if last := r.last.Load(); time.Since(last.at) >= LeaseDuration {
		select {
		case <-last.followed:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
