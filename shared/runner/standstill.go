package runner

import (
	"context"
	"errors"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/interlock"
)

var errStandstill = errors.New("writes have to stop")

// awaitPermit returns once a service may write, and ends the session when it no longer may.
// That cancels the writes in flight and gives up the leases. The watcher only reads, and needs no permit.
func (s *session) awaitPermit(ctx context.Context, service events.Service) error {
	if service == events.Watcher {
		return nil
	}
	if _, err := s.Interlock.Await(ctx, interlock.Status.Clear); err != nil {
		return err
	}
	s.work.Go(func() error {
		if _, err := s.Interlock.Await(ctx, func(status interlock.Status) bool { return !status.Clear() }); err != nil {
			return err
		}
		return errStandstill
	})
	return nil
}

// reportStandstills keeps the log told of why nothing is written. logged is what it says at first.
func (s *session) reportStandstills(ctx context.Context, term Term, logged string) error {
	for {
		status, err := s.Interlock.Await(ctx, func(status interlock.Status) bool { return status.Known && status.Why() != logged })
		if err != nil {
			return err
		}
		logged = status.Why()
		if err := term.Report(ctx, &events.Standstill{Why: logged}); err != nil {
			return err
		}
	}
}
