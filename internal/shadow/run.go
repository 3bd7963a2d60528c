package shadow

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/watcher"
	"github.com/muster-scheduler/muster/shared/health"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/runner"
)

// Watch follows a cluster until the context ends, and calls ready once it has seen all of it.
// It prints the summary at the end, and once a minute if that has changed.
func (s *Shadow) Watch(ctx context.Context, clients *kube.Clients, board *health.Board, out io.Writer, ready func()) {
	ready = sync.OnceFunc(ready)
	minutes, printed := time.Tick(time.Minute), s.Summary.String()
	facts := make(chan []events.Event)
	report := func(ctx context.Context, all ...events.Event) error {
		select {
		case facts <- all:
		case <-ctx.Done():
		}
		return ctx.Err()
	}
	produce := watcher.Service().NewSource(runner.Term{Kube: clients, Settings: s.settings, State: s.state, Health: board, Report: report})
	go func() { _ = produce(ctx) }() // it fails only when the context ends
	for {
		var alarm <-chan time.Time
		if deadline := s.Deadline(); !deadline.IsZero() {
			alarm = time.After(time.Until(deadline))
		}
		select {
		case <-ctx.Done():
			fmt.Fprintln(out, s.Summary)
			return
		case <-minutes:
			if summary := s.Summary.String(); summary != printed {
				printed = summary
				fmt.Fprintln(out, summary)
			}
		case all := <-facts:
			s.Observe(time.Now(), all)
			ready()
		case <-alarm:
			s.Observe(time.Now(), nil)
		}
	}
}
