package runner

import (
	"context"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// pacedLock is client-go's lock, with the times at which it writes in our hands. The elector has
// one period for all that it does; this lets a standby look often while a leader writes seldom.
type pacedLock struct {
	resourcelock.Interface
	// wanted is closed once the lease may be taken. Until then the elector only
	// watches it, so that a dead holder's lease has run out by the time that it is needed.
	wanted <-chan struct{}
	// held is set while the lease was ours when last read or written.
	held bool
}

func (l *pacedLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	if err == nil && record.HolderIdentity != l.Identity() {
		l.held = false
	}
	return record, raw, err
}

func (l *pacedLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.take(ctx, record, l.Interface.Create)
}

func (l *pacedLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	releases := record.HolderIdentity == ""
	switch {
	case releases && !l.held:
		return nil // a leader that wakes up deposed would release its successor's lease
	case releases:
		return l.Interface.Update(ctx, record)
	case !l.held:
		return l.take(ctx, record, l.Interface.Update)
	}
	if err := l.Interface.Update(ctx, record); err != nil {
		return err
	}
	select {
	case <-time.After(renewPeriod - retryPeriod):
	case <-ctx.Done():
	}
	return nil
}

func (l *pacedLock) take(ctx context.Context, record resourcelock.LeaderElectionRecord, write func(context.Context, resourcelock.LeaderElectionRecord) error) error {
	select {
	case <-l.wanted:
	case <-ctx.Done():
		return ctx.Err()
	}
	err := write(ctx, record)
	l.held = err == nil
	return err
}
