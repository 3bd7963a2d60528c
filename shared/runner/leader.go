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

// leader is a service that this process leads.
type leader struct {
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

func (s *session) newLeader(ctx context.Context, service Service) (*leader, error) {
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
	leader := &leader{
		session: s, service: service, writer: writer, written: make(chan struct{}),
		busy: fmt.Errorf("a cycle of %s has not ended", service.Name),
		term: Term{Kube: s.Kube, Settings: s.Settings, State: s.state, Actions: s.actions, Health: &s.readiness.board, Report: report},
	}
	close(leader.written)
	if service.NewShell != nil {
		if leader.shell, err = service.NewShell(ctx, leader.term); err != nil {
			err = fmt.Errorf("starting %s: %w", service.Name, err)
			// It will never lead, so this is its one way to tell the tools why.
			fault := health.NewFault(events.Restarting, string(service.Name), time.Now(), err)
			return nil, errors.Join(err, writer.Append(ctx, 0, &events.Health{Service: service.Name, Faults: []events.Fault{fault}}))
		}
	}
	return leader, nil
}

// write appends in the background, after the writes that were asked for before.
func (l *leader) write(ctx context.Context, saw uint64, all ...events.Event) {
	previous, done := l.written, make(chan struct{})
	l.written = done
	recorded := l.session.Monitor.Recording(l.service.Name, saw, all)
	l.session.work.Go(func() error {
		select {
		case <-previous:
		case <-ctx.Done():
			return nil
		}
		err := l.writer.Append(ctx, saw, all...)
		recorded(err)
		if err == nil {
			close(done)
		}
		return err
	})
}

func (l *leader) lead(ctx context.Context) {
	l.driver = nil
	l.write(ctx, 0, l.newLead())
}

func (l *leader) newLead() *events.Lead {
	return &events.Lead{Service: l.service.Name, Holder: l.session.Identity, Version: l.session.Version, Settings: l.session.Settings}
}

func (l *leader) step(ctx context.Context, message events.Message, changes *cluster.Changes) error {
	state := l.session.state
	if message.Service == l.service.Name {
		if message.Writer == l.writer.ID() {
			l.readBack(ctx, message)
		} else if l.leading {
			return fmt.Errorf("%s: %w", l.service.Name, eventlog.ErrFenced)
		}
	}
	if !l.leading || l.service.NewCore == nil {
		return nil
	}
	l.session.progress.Set(l.busy)
	// The shell goes first: what it starts is already recorded, and must not wait for a cycle of decisions.
	if state.Synced && l.inSync {
		l.shell.Sync(changes)
	} else if state.Synced {
		l.shell.Sync(state.Everything())
	}
	l.inSync = state.Synced
	if l.driver == nil {
		return nil
	}
	if _, checkpointed := events.Only[*events.Checkpoint](message); checkpointed {
		l.lead(ctx) // so that a replay which starts at the checkpoint finds a place to join
		return nil
	}
	var decisions []events.Event
	if err := core.Contain(func() { decisions = l.driver.Step(message, changes) }); err != nil {
		return l.replaceCore(ctx, changes, err)
	}
	if l.panicked = false; len(decisions) > 0 {
		l.write(ctx, message.Sequence, decisions...)
	}
	return nil
}

// replaceCore follows a panic with a new core. If that would panic too, the cause first goes into quarantine.
func (l *leader) replaceCore(ctx context.Context, changes *cluster.Changes, panicked error) error {
	quarantine, err := l.driver.Suspect(changes, panicked)
	if err != nil || (quarantine == nil && l.panicked) {
		return fmt.Errorf("deciding for %s: %w", l.service.Name, panicked)
	}
	logStack(panicked)
	if l.panicked = quarantine == nil; quarantine != nil {
		slog.Error("An object is kept from the cores", "namespace", quarantine.Object.Namespace, "name", quarantine.Object.Name, "until", quarantine.Until)
		l.write(ctx, 0, quarantine)
	}
	l.lead(ctx)
	return nil
}

// readBack handles the leader's own messages.
func (l *leader) readBack(ctx context.Context, message events.Message) {
	if _, ticks := events.Only[*events.Tick](message); ticks {
		l.ticking = false
	}
	lead, leads := events.Only[*events.Lead](message)
	if !leads {
		return
	}
	// A new core knows nothing of earlier refusals, so the shell starts over too, and meets them again.
	l.inSync = false
	if l.service.NewCore != nil {
		l.driver = core.NewDriver(lead, l.service.NewCore, l.session.state)
	}
	if l.leading {
		return
	}
	l.leading = true
	l.session.Monitor.Leading(l.service.Name)
	slog.Info("Leading", "service", l.service.Name, "writer", l.writer.ID())
	if l.service.NewSource != nil {
		produce := l.service.NewSource(l.term)
		l.session.work.Go(func() error { return produce(ctx) })
	}
	if l.service.Name == events.Watcher {
		logged := l.session.state.Standstill
		l.session.work.Go(func() error { return l.session.reportStandstills(ctx, l.term, logged) })
	}
	faults := l.session.state.Faults[l.service.Name]
	if l != l.session.leaders[0] && len(faults) > 0 {
		l.write(ctx, 0, &events.Health{Service: l.service.Name})
	}
	if l == l.session.leaders[0] {
		l.session.work.Go(func() error { return l.session.reportFaults(ctx, l.term, faults) })
		for _, service := range l.session.Services[1:] {
			l.session.work.Go(func() error { return l.session.stand(ctx, service) })
		}
	}
}

func (l *leader) deadline() time.Time {
	if l.driver == nil || l.ticking {
		return time.Time{}
	}
	return core.Earlier(l.driver.Deadline(), l.session.state.QuarantineEnds())
}

func (l *leader) tick(ctx context.Context) {
	l.ticking = true
	l.write(ctx, 0, &events.Tick{Service: l.service.Name})
}
