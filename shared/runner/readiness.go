package runner

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/health"
)

var (
	errStarting   = errors.New("the process is starting")
	errBehind     = errors.New("the process has yet to catch up with the log")
	errEmptyLog   = errors.New(`the log is empty until a watcher leads; a second "muster run" stands by like this`)
	errNotSynced  = errors.New("the watcher has yet to bring the log up to date with the cluster")
	errNotLeading = errors.New("the process has its lease, and the log has yet to take its first write")
	errNoLeader   = errors.New("a service of this process has had no leader yet")
	errBusy       = errors.New("the folding of a message has not ended")
)

// readiness is what keeps a process from its work, across its sessions.
type readiness struct {
	board health.Board
	// awaited is what the session still needs, or points to nil. It is unset before the first.
	awaited atomic.Pointer[error]
}

// await notes what the session still needs, and reports whether it has just become ready.
func (r *readiness) await(awaited error) (becameReady bool) {
	before := r.awaited.Swap(&awaited)
	return awaited == nil && (before == nil || *before != nil)
}

// Ready returns nil if the process has no fault, and has caught up with a synced log in which
// each of its services has a leader, or is standing still on purpose. Otherwise it says why not.
func (r *Runner) Ready() error {
	return errors.Join(r.readiness.board.Err(), ptr.Deref(r.readiness.awaited.Load(), errStarting))
}

// Faults lists what has been wrong with the process for some time.
func (r *Runner) Faults() []events.Fault { return r.readiness.board.Faults() }

// reportFaults keeps the log told of the process's faults, even while its loop is stuck. logged is what it says at first.
func (s *session) reportFaults(ctx context.Context, term Term, logged []events.Fault) error {
	for {
		if faults := s.Faults(); !slices.Equal(faults, logged) {
			logged = faults
			if err := term.Report(ctx, &events.Health{Service: s.Services[0].Name, Faults: faults}); err != nil {
				return err
			}
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return nil
		}
	}
}
