package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/election"
	"github.com/muster-scheduler/muster/shared/eventlog"
	"github.com/muster-scheduler/muster/shared/health"
	"github.com/muster-scheduler/muster/shared/kube"
)

// session is one pass over one generation of the log. One goroutine, loop, owns the state and the leaders.
type session struct {
	*Runner
	log     *eventlog.Log
	state   *cluster.State
	actions *actions.Queue
	// work ends, all of it, at the first error.
	work      *errgroup.Group
	campaigns campaigns

	head     uint64 // the log's last sequence when the session began
	elected  chan *leader
	leaders  []*leader
	led      cluster.Set[events.Service] // the services that have a Lead in the log
	lastFold time.Time
	// progress fails while loop is busy with a message.
	progress *health.Check
}

func (r *Runner) session(ctx context.Context) error {
	candidate := election.Candidate{Leases: r.Kube.CoordinationV1().Leases(r.Namespace), Identity: r.Identity, Health: &r.readiness.board}
	campaigns := campaigns{}
	for _, service := range r.Services {
		campaigns[service.Name] = candidate.Follow(ctx, service.Name)
	}
	defer campaigns.resign()
	log, err := r.openLog(ctx, campaigns[events.Watcher])
	if err != nil {
		return err
	}
	err = r.serve(ctx, log, campaigns)
	if errors.Is(err, eventlog.ErrFull) && campaigns[events.Watcher] != nil {
		return errors.Join(err, makeRoom(ctx, log))
	}
	r.damage = r.damageOf(ctx, log, err)
	return err
}

// campaigns are a session's bids for the leases of its services.
type campaigns map[events.Service]*election.Campaign

func (c campaigns) resign() { election.Resign(slices.Collect(maps.Values(c))...) }

func (r *Runner) serve(ctx context.Context, log *eventlog.Log, campaigns campaigns) error {
	if err := log.CheckWhole(ctx, r.bookmark); err != nil {
		return err
	}
	checkpoint, err := log.LastCheckpoint(ctx)
	if err != nil {
		return err
	}
	_, head, err := log.Span(ctx)
	if err != nil {
		return err
	}
	slog.Info("Reading the log", "stream", log.Name(), "from", checkpoint.AsOf+1, "to", head)
	s := &session{
		Runner: r, log: log, state: cluster.New(), actions: actions.NewQueue(r.Monitor),
		campaigns: campaigns, head: head, elected: make(chan *leader),
	}
	if head == 0 {
		r.readiness.await(errEmptyLog)
	}
	return s.run(ctx, checkpoint.AsOf+1)
}

func (s *session) run(ctx context.Context, from uint64) error {
	s.work, ctx = errgroup.WithContext(ctx)
	s.progress = s.readiness.board.Add(events.Stuck, string(s.Services[0].Name))
	defer s.Monitor.Attach(ctx, s.log, s.state)()
	messages := make(chan events.Message, 16)
	s.work.Go(func() error { return s.read(ctx, from, messages) })
	// The leases go as soon as the writes to Kubernetes have ended. The rest is fenced, and may hang on a dead NATS.
	s.work.Go(func() error {
		s.actions.Run(kube.Supervised(ctx, newSupervisor(ctx, s.campaigns[s.Services[0].Name], &s.readiness.board)))
		s.campaigns.resign()
		return nil
	})
	s.work.Go(func() (err error) {
		panicked := core.Contain(func() { err = s.loop(ctx, messages) })
		return cmp.Or(panicked, err)
	})
	return s.work.Wait()
}

func (s *session) read(ctx context.Context, from uint64, messages chan<- events.Message) error {
	for message, err := range eventlog.Messages(s.log.Follow(ctx, from)) {
		if err != nil {
			return err
		}
		if report, damaged := events.Only[*events.Damage](message); damaged {
			return reportedError{report}
		}
		select {
		case messages <- message:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (s *session) loop(ctx context.Context, messages <-chan events.Message) error {
	alarm := time.NewTimer(0)
	defer alarm.Stop()
	checkpoints := checkpointer{session: s}
	defer s.progress.Remove()
	// A process that cannot read the log to its end must find that out, and not lead.
	stand := sync.OnceFunc(func() { s.work.Go(func() error { return s.stand(ctx, s.Services[0]) }) })
	for {
		if s.state.Sequence >= s.head {
			stand()
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case leader := <-s.elected:
			s.leaders = append(s.leaders, leader)
			leader.lead(ctx)
			if leader == s.leaders[0] {
				s.readiness.await(errNotLeading)
			}
		case message := <-messages:
			if err := s.fold(ctx, message); err != nil {
				return err
			}
			checkpoints.step(ctx, message)
			s.progress.Set(nil)
		case <-alarm.C:
		}
		alarm.Stop()
		if wait, needed := s.tick(ctx); needed {
			alarm.Reset(wait)
		}
	}
}

func (s *session) fold(ctx context.Context, message events.Message) error {
	s.progress.Set(errBusy)
	changes, err := s.apply(message)
	if err != nil {
		return err
	}
	s.lastFold = time.Now()
	if !message.Time.IsZero() { // a checkpoint's snapshot has none
		s.bookmark = eventlog.Bookmark{Stream: s.log.Name(), Sequence: message.Sequence, Time: message.Time}
	}
	s.actions.SetBacklog(s.state.Binding)
	for _, leader := range s.leaders {
		if err := leader.step(ctx, message, changes); err != nil {
			return err
		}
	}
	if _, leads := events.Only[*events.Lead](message); leads {
		s.led.Add(message.Service)
	}
	if s.readiness.await(s.awaited()) {
		slog.Info("Ready", "sequence", message.Sequence)
	}
	return nil
}

// apply takes a message that the state cannot fold for damage, since every process would fail on it for ever.
func (s *session) apply(message events.Message) (changes *cluster.Changes, err error) {
	if err := core.Contain(func() { changes = s.Monitor.Fold(s.state, message) }); err != nil {
		return nil, &eventlog.DamageError{Sequence: message.Sequence, Err: fmt.Errorf("folding sequence %d: %w", message.Sequence, err)}
	}
	return changes, nil
}

// awaited says what the process needs before it is ready, or is nil.
func (s *session) awaited() error {
	switch {
	case s.state.Sequence < s.head:
		return errBehind
	case len(s.leaders) > 0 && !s.leaders[0].leading:
		return errNotLeading
	case !s.state.Synced:
		return errNotSynced
	}
	for _, service := range s.Services {
		if service.NewCore != nil && !s.led.Has(service.Name) && s.state.Standstill == "" {
			return errNoLeader
		}
	}
	return nil
}

// tick appends a Tick for each core whose deadline has passed, and says how long it is to the next.
// It measures from the last message, so this machine's clock need not agree with the log's.
func (s *session) tick(ctx context.Context) (wait time.Duration, needed bool) {
	for _, leader := range s.leaders {
		deadline := leader.deadline()
		if deadline.IsZero() {
			continue
		}
		if left := deadline.Sub(s.state.Now) - time.Since(s.lastFold); left <= 0 {
			leader.tick(ctx)
		} else if !needed || left < wait {
			wait, needed = left, true
		}
	}
	return wait, needed
}

// stand waits for a service's lease, hands the loop a leader, and fails when the lease is lost.
func (s *session) stand(ctx context.Context, service Service) error {
	if err := s.awaitPermit(ctx, service.Name); err != nil {
		return err
	}
	term, err := s.campaigns[service.Name].Win(ctx)
	if err != nil {
		return err
	}
	leader, err := s.newLeader(ctx, service)
	if err != nil {
		return err
	}
	select {
	case s.elected <- leader:
	case <-ctx.Done():
	}
	select {
	case <-term.Done():
		return fmt.Errorf("lost the lease of %s", service.Name)
	case <-ctx.Done():
		return nil
	}
}
