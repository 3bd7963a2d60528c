package ui

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/muster-scheduler/muster/internal/history"
	"github.com/muster-scheduler/muster/internal/ui/chronicle"
)

// remembered is how many changes to gangs, nodes and queues the slider can go back.
const remembered = 2_000_000

// probePeriod is how often a live log is checked on, or looked for if it is lost.
const probePeriod = time.Second

// Follow shows a log until the context ends. It fails if the log cannot be read to its end.
// From then on it outlasts the loss of the server, and of the log itself.
func (s *Server) Follow(ctx context.Context, log *history.Log) error {
	err := s.read(ctx, log)
	if s.chronicle == nil {
		return err
	}
	for ctx.Err() == nil {
		s.lose(err)
		select {
		case <-ctx.Done():
		case <-time.After(probePeriod):
			err = s.readAgain(ctx, log)
		}
	}
	return nil
}

func (s *Server) readAgain(ctx context.Context, lost *history.Log) error {
	log, err := lost.Reopen(ctx)
	if err != nil {
		return err
	}
	defer log.Close()
	return s.read(ctx, log)
}

// read returns when the context ends or the log is lost.
func (s *Server) read(ctx context.Context, log *history.Log) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.fold(ctx, log) })
	group.Go(func() error { return probe(ctx, log) })
	return group.Wait()
}

// fold fills a new chronicle, which takes the place of the one on show once it has caught up.
func (s *Server) fold(ctx context.Context, log *history.Log) error {
	head, err := log.Head(ctx)
	if err != nil {
		return err
	}
	c := chronicle.New(remembered)
	for message, err := range log.Messages(ctx, history.Range{Follow: true}) {
		if err != nil {
			return err
		}
		s.mu.Lock()
		c.Fold(message)
		s.mu.Unlock()
		if log.Live() && message.Sequence == max(head, 1) {
			s.show(log, c)
		}
	}
	s.show(log, c)
	return nil
}

// probe returns an error once the server is silent. A reader would wait for it to come back at the same address.
func probe(ctx context.Context, log *history.Log) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(probePeriod):
		}
		if _, err := log.Head(ctx); errors.Is(err, context.DeadlineExceeded) {
			return errors.New("NATS does not answer")
		} else if err != nil {
			return err
		}
	}
}

func (s *Server) show(log *history.Log, c *chronicle.Chronicle) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.chronicle == nil {
		close(s.loaded)
	}
	s.log, s.chronicle, s.lost = log, c, nil
}

func (s *Server) lose(cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lost == nil {
		slog.Warn("Lost the log, and looking for it again", "error", cause)
	}
	s.lost = cause
}
