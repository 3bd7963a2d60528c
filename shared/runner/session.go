package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/eventlog"
)

// session is one pass over one generation of the log. One goroutine, loop, owns the state and the seats.
type session struct {
	*Runner
	log     *eventlog.Log
	state   *cluster.State
	actions *actions.Queue
	// work ends, all of it, at the first error.
	work   *errgroup.Group
	leases *leases

	head     uint64 // the log's last sequence when the session began
	elected  chan *seat
	seats    []*seat
	led      cluster.Set[events.Service] // the services that have a Lead in the log
	lastFold time.Time
}

func (r *Runner) session(ctx context.Context) error {
	leases := r.watchLeases(ctx)
	defer leases.release()
	log, err := r.openLog(ctx, leases)
	if err != nil {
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
		leases: leases, head: head, elected: make(chan *seat),
	}
	err = s.run(ctx, checkpoint.AsOf+1)
	if errors.Is(err, eventlog.ErrFull) && r.Services[0].Name == events.Watcher {
		return errors.Join(err, makeRoom(ctx, log))
	}
	return err
}

func (s *session) run(ctx context.Context, from uint64) error {
	s.work, ctx = errgroup.WithContext(ctx)
	defer s.Monitor.Attach(ctx, s.log, s.state)()
	messages := make(chan events.Message, 16)
	s.work.Go(func() error { return s.read(ctx, from, messages) })
	// The leases go as soon as the writes to Kubernetes have ended. The rest is fenced, and may hang on a dead NATS.
	s.work.Go(func() error { s.actions.Run(ctx); s.leases.release(); return nil })
	s.work.Go(func() error { return s.stand(ctx, s.Services[0]) })
	s.work.Go(func() error { return s.loop(ctx, messages) })
	return s.work.Wait()
}

// openLog leaves the making of a log to whoever holds the watcher's lease, so that only one is made.
func (r *Runner) openLog(ctx context.Context, leases *leases) (*eventlog.Log, error) {
	if r.SoleUser {
		return eventlog.OpenOrCreate(ctx, r.NATS, r.Replicas)
	}
	log, err := eventlog.Open(ctx, r.NATS)
	if !errors.Is(err, eventlog.ErrNoLog) || r.Services[0].Name != events.Watcher {
		return log, err
	}
	bid, cancel := context.WithTimeout(ctx, 2*LeaseDuration)
	defer cancel()
	if _, err := leases.win(bid, events.Watcher); err != nil {
		return nil, fmt.Errorf("there is no log, and another process holds the watcher's lease: %w", err)
	}
	return eventlog.OpenOrCreate(ctx, r.NATS, r.Replicas)
}

func (s *session) read(ctx context.Context, from uint64, messages chan<- events.Message) error {
	for message, err := range eventlog.Messages(s.log.Follow(ctx, from)) {
		if err != nil {
			return err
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
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case seat := <-s.elected:
			s.seats = append(s.seats, seat)
			seat.lead(ctx)
		case message := <-messages:
			if err := s.fold(ctx, message); err != nil {
				return err
			}
			checkpoints.step(ctx, message)
		case <-alarm.C:
		}
		alarm.Stop()
		if wait, needed := s.tick(ctx); needed {
			alarm.Reset(wait)
		}
	}
}

func (s *session) fold(ctx context.Context, message events.Message) error {
	changes := s.Monitor.Fold(s.state, message)
	s.lastFold = time.Now()
	s.actions.SetBacklog(s.state.Binding)
	for _, seat := range s.seats {
		if err := seat.step(ctx, message, changes); err != nil {
			return err
		}
	}
	if _, leads := events.Only[*events.Lead](message); leads {
		s.led.Add(message.Service)
	}
	ready := s.state.Synced && message.Sequence >= s.head
	for _, service := range s.Services {
		ready = ready && (service.NewCore == nil || s.led.Has(service.Name) || s.state.Standstill != "")
	}
	if s.ready.Swap(ready) != ready && ready {
		slog.Info("Ready", "sequence", message.Sequence)
	}
	return nil
}

// tick appends a Tick for each core whose deadline has passed, and says how long it is to the next.
// It measures from the last message, so this machine's clock need not agree with the log's.
func (s *session) tick(ctx context.Context) (wait time.Duration, needed bool) {
	for _, seat := range s.seats {
		deadline := seat.deadline()
		if deadline.IsZero() {
			continue
		}
		if left := deadline.Sub(s.state.Now) - time.Since(s.lastFold); left <= 0 {
			seat.tick(ctx)
		} else if !needed || left < wait {
			wait, needed = left, true
		}
	}
	return wait, needed
}

// stand waits for a service's lease, hands the loop a seat, and fails when the lease is lost.
func (s *session) stand(ctx context.Context, service Service) error {
	if err := s.awaitPermit(ctx, service.Name); err != nil {
		return err
	}
	term, err := s.leases.win(ctx, service.Name)
	if err != nil {
		return err
	}
	seat, err := s.newSeat(ctx, service)
	if err != nil {
		return err
	}
	select {
	case s.elected <- seat:
	case <-ctx.Done():
	}
	select {
	case <-term.Done():
		return fmt.Errorf("lost the lease of %s", service.Name)
	case <-ctx.Done():
		return nil
	}
}
