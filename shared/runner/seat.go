package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/eventlog"
	"github.com/muster-scheduler/muster/shared/health"
)

// seat is a service that this process leads.
type seat struct {
	session *session
	service Service
	writer  *eventlog.Writer
	term    Term
	shell   Shell

	// leading is set once the first Lead has been read back, which also proves that the state has caught up.
	leading bool
	// inSync is set while the shell has seen every change.
	inSync  bool
	ticking bool
	// panicked is set from a panic that had no suspect until the next core gets through a step.
	panicked bool
	// driver is nil from writing a Lead until it is read back.
	driver *core.Driver
	// written is closed when the last write that was asked for is done.
	written chan struct{}
	// busy is what is wrong if a step does not end.
	busy error
}

func (s *session) newSeat(ctx context.Context, service Service) (*seat, error) {
	writer, err := s.log.NewWriter(ctx, service.Name)
	if err != nil {
		return nil, err
	}
	report := func(ctx context.Context, all ...events.Event) error {
		err := writer.Append(ctx, 0, all...)
		s.Monitor.Appended(err)
		if err != nil {
			s.work.Go(func() error { return err })
		}
		return err
	}
	seat := &seat{
		session: s, service: service, writer: writer, written: make(chan struct{}),
		busy: fmt.Errorf("a round of %s has not ended", service.Name),
		term: Term{Kube: s.Kube, Settings: s.Settings, State: s.state, Actions: s.actions, Health: &s.readiness.board, Report: report},
	}
	close(seat.written)
	if service.NewShell != nil {
		if seat.shell, err = service.NewShell(ctx, seat.term); err != nil {
			err = fmt.Errorf("starting %s: %w", service.Name, err)
			// It will never lead, so this is its one way to tell the tools why.
			fault := health.NewFault(events.Restarting, string(service.Name), time.Now(), err)
			return nil, errors.Join(err, writer.Append(ctx, 0, &events.Health{Service: service.Name, Faults: []events.Fault{fault}}))
		}
	}
	return seat, nil
}

// write appends in the background, after the writes that were asked for before.
func (s *seat) write(ctx context.Context, saw uint64, all ...events.Event) {
	previous, done := s.written, make(chan struct{})
	s.written = done
	recorded := s.session.Monitor.Recording(s.service.Name, saw, all)
	s.session.work.Go(func() error {
		select {
		case <-previous:
		case <-ctx.Done():
			return nil
		}
		err := s.writer.Append(ctx, saw, all...)
		recorded(err)
		if err == nil {
			close(done)
		}
		return err
	})
}

func (s *seat) lead(ctx context.Context) {
	s.driver = nil
	s.write(ctx, 0, s.newLead())
}

func (s *seat) newLead() *events.Lead {
	return &events.Lead{Service: s.service.Name, Holder: s.session.Identity, Version: s.session.Version, Settings: s.session.Settings}
}

func (s *seat) step(ctx context.Context, message events.Message, changes *cluster.Changes) error {
	state := s.session.state
	if message.Service == s.service.Name {
		if message.Writer == s.writer.ID() {
			s.readBack(ctx, message)
		} else if s.leading {
			return fmt.Errorf("%s: %w", s.service.Name, eventlog.ErrFenced)
		}
	}
	if !s.leading || s.service.NewCore == nil {
		return nil
	}
	s.session.progress.Set(s.busy)
	// The shell goes first: what it starts is already recorded, and must not wait for a round of decisions.
	if state.Synced && s.inSync {
		s.shell.Sync(changes)
	} else if state.Synced {
		s.shell.Sync(state.Everything())
	}
	s.inSync = state.Synced
	if s.driver == nil {
		return nil
	}
	if _, checkpointed := events.Only[*events.Checkpoint](message); checkpointed {
		s.lead(ctx) // so that a replay which starts at the checkpoint finds a place to join
		return nil
	}
	var decisions []events.Event
	if err := core.Contain(func() { decisions = s.driver.Step(message, changes) }); err != nil {
		return s.replaceCore(ctx, changes, err)
	}
	if s.panicked = false; len(decisions) > 0 {
		s.write(ctx, message.Sequence, decisions...)
	}
	return nil
}

// replaceCore follows a panic with a new core. If that would panic too, the cause first goes into quarantine.
func (s *seat) replaceCore(ctx context.Context, changes *cluster.Changes, panicked error) error {
	quarantine, err := s.driver.Suspect(changes, panicked)
	if err != nil || (quarantine == nil && s.panicked) {
		return fmt.Errorf("deciding for %s: %w", s.service.Name, panicked)
	}
	logStack(panicked)
	if s.panicked = quarantine == nil; quarantine != nil {
		slog.Error("An object is kept from the cores", "namespace", quarantine.Object.Namespace, "name", quarantine.Object.Name, "until", quarantine.Until)
		s.write(ctx, 0, quarantine)
	}
	s.lead(ctx)
	return nil
}

// readBack handles the seat's own messages.
func (s *seat) readBack(ctx context.Context, message events.Message) {
	if _, ticks := events.Only[*events.Tick](message); ticks {
		s.ticking = false
	}
	lead, leads := events.Only[*events.Lead](message)
	if !leads {
		return
	}
	// A new core knows nothing of earlier refusals, so the shell starts over too, and meets them again.
	s.inSync = false
	if s.service.NewCore != nil {
		s.driver = core.NewDriver(lead, s.service.NewCore, s.session.state)
	}
	if s.leading {
		return
	}
	s.leading = true
	s.session.Monitor.Leading(s.service.Name)
	slog.Info("Leading", "service", s.service.Name, "writer", s.writer.ID())
	if s.service.NewSource != nil {
		produce := s.service.NewSource(s.term)
		s.session.work.Go(func() error { return produce(ctx) })
	}
	if s.service.Name == events.Watcher {
		logged := s.session.state.Standstill
		s.session.work.Go(func() error { return s.session.reportStandstills(ctx, s.term, logged) })
	}
	faults := s.session.state.Faults[s.service.Name]
	if s != s.session.seats[0] && len(faults) > 0 {
		s.write(ctx, 0, &events.Health{Service: s.service.Name})
	}
	if s == s.session.seats[0] {
		s.session.work.Go(func() error { return s.session.reportFaults(ctx, s.term, faults) })
		for _, service := range s.session.Services[1:] {
			s.session.work.Go(func() error { return s.session.stand(ctx, service) })
		}
	}
}

func (s *seat) deadline() time.Time {
	if s.driver == nil || s.ticking {
		return time.Time{}
	}
	return core.Earlier(s.driver.Deadline(), s.session.state.QuarantineEnds())
}

func (s *seat) tick(ctx context.Context) {
	s.ticking = true
	s.write(ctx, 0, &events.Tick{Service: s.service.Name})
}
