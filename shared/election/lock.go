package election

import (
	"context"
	"errors"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/muster-scheduler/muster/shared/health"
)

const (
	// A standby that got no answer for blindSpot cannot tell whether the holder could have renewed.
	blindSpot = LeaseDuration / 2
	// maxExcuses bounds how often one renewal is stretched for that, so that a dead holder is replaced on a slow API server too.
	maxExcuses = 3
)

var errDeposed = errors.New("the lease has passed to another")

// lock is client-go's, with the times at which it writes in our hands. The elector has
// one period for all that it does; this lets a standby look often while a leader writes seldom.
type lock struct {
	resourcelock.Interface
	// wanted is closed once the lease may be taken. Until then the elector only
	// watches it, so that a dead holder's lease has run out by the time that it is needed.
	wanted <-chan struct{}
	// deposed ends the term. The elector would go on, and take the lease back once it could.
	deposed  func()
	renewals *renewals
	// check passes while a standby can read the lease, or a leader renew it.
	check *health.Check

	// held is set once the lease has been taken, and lost once it has then been seen to be another's.
	held, lost bool
	// refused is set if the last write failed, and not because a rival came first.
	refused bool
	// seen is the record at the last read, which was answered at seenAt.
	seen, holder string
	seenAt       time.Time
	excuses      int
}

func (l *lock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	l.check.Await(errNoAnswer)
	record, raw, err := l.Interface.Get(ctx)
	if err != nil {
		if !apierrors.IsNotFound(err) {
			l.check.Set(err)
		} else if !l.refused {
			l.check.Set(nil)
		}
		return nil, nil, err
	}
	if l.held && record.HolderIdentity != l.Identity() {
		l.lost = true
		l.deposed()
	}
	if string(raw) != l.seen {
		l.excuses, l.refused = 0, false
	} else if time.Since(l.seenAt) > blindSpot {
		l.excuses = min(l.excuses+1, maxExcuses)
	}
	l.seen, l.holder, l.seenAt = string(raw), record.HolderIdentity, time.Now()
	if !l.refused {
		l.check.Set(nil)
	}
	// The elector gives the holder a whole LeaseDuration from each change to these bytes.
	return record, strconv.AppendInt(raw, int64(l.excuses), 10), nil
}

func (l *lock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.claim(ctx, record, l.Interface.Create)
}

func (l *lock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	if releases := record.HolderIdentity == ""; releases && l.lost {
		return nil // that would release the successor's lease
	} else if releases {
		return l.Interface.Update(ctx, record)
	}
	renews, write := l.held, l.Interface.Update
	if !renews && l.holder != "" && l.holder != l.Identity() {
		write = l.takeOver
	}
	if err := l.claim(ctx, record, write); err != nil || !renews {
		return err
	}
	select {
	case <-time.After(renewPeriod - retryPeriod):
	case <-ctx.Done():
	}
	return nil
}

// takeOver tries a write first. If only writes have stalled, the holder's renewals are waiting, and so land before ours.
func (l *lock) takeOver(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	if err := l.Interface.Update(context.WithValue(ctx, dryRun{}, true), record); err != nil {
		return err
	}
	return l.Interface.Update(ctx, record)
}

// claim takes or renews the lease.
func (l *lock) claim(ctx context.Context, record resourcelock.LeaderElectionRecord, write func(context.Context, resourcelock.LeaderElectionRecord) error) error {
	if l.lost {
		return errDeposed
	}
	select {
	case <-l.wanted:
	case <-ctx.Done():
		return ctx.Err()
	}
	record.LeaseDurationSeconds = int(LeaseDuration / time.Second)
	l.check.Await(errNoAnswer)
	err := write(ctx, record)
	l.check.Set(err)
	if l.refused = err != nil && !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err); err != nil {
		return err
	}
	l.held = true
	l.renewals.note()
	return nil
}
