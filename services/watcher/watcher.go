// Package watcher turns Kubernetes objects into facts. It decides nothing and writes nothing but the log.
package watcher

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/runner"
)

// Service returns the watcher.
func Service() runner.Service {
	return runner.Service{Name: events.Watcher, NewSource: newSource}
}

func newSource(term runner.Term) func(context.Context) error {
	logged := slices.Collect(term.State.Facts())
	return func(ctx context.Context) error {
		out := newOutbox(logged, len(kinds))
		logged = nil
		group, ctx := errgroup.WithContext(ctx)
		for _, kind := range kinds {
			group.Go(func() error { return kind.adopting(term.Settings.SchedulerNames).watch(ctx, term, out) })
		}
		group.Go(func() error {
			for out.await(ctx) == nil {
				if err := term.Report(ctx, out.take()...); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
		return group.Wait()
	}
}
