package actions

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/muster-scheduler/muster/events"
)

const (
	// timeout bounds one step, so an action that is made of many may take as long as it needs.
	timeout = time.Minute
	// firstWindow bounds the steps that start before one has succeeded, and so the writes that are wasted if all are refused.
	firstWindow = 32
)

var errTimedOut = fmt.Errorf("no answer within %v: %w", timeout, context.DeadlineExceeded)

// step is an attempt at an action, or a part of one. It has one slot, for a few requests in a row.
type step struct {
	queue     *Queue
	entry     *entry
	namespace string
	slot      *slot
	limit     *time.Timer
}

type stepKey struct{}

func (s *step) run(ctx context.Context, do func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(context.WithValue(ctx, stepKey{}, s))
	defer cancel(nil)
	s.limit = time.AfterFunc(timeout, func() { cancel(errTimedOut) })
	defer s.limit.Stop()
	return do(ctx)
}

// acquire waits for a slot, ahead of the actions that came later. It fails only when the queue stops.
func (s *step) acquire(ctx context.Context) error {
	admitted := make(chan *slot, 1)
	t := &ticket{rank: s.entry.Rank, arrival: s.entry.arrival, admit: func(granted *slot) { admitted <- granted }}
	s.queue.mu.Lock()
	s.queue.poolOf(s.entry).enqueue(s.namespace, t)
	stopped := s.queue.ctx.Done()
	s.queue.mu.Unlock()
	select {
	case s.slot = <-admitted:
		return nil
	case <-stopped:
		return cmp.Or(context.Cause(ctx), context.Canceled)
	}
}

func (s *step) release() {
	s.queue.mu.Lock()
	defer s.queue.mu.Unlock()
	s.slot.release()
}

// IsCancelled reports whether the action that ctx belongs to has been cancelled since it began.
func IsCancelled(ctx context.Context) bool {
	s := ctx.Value(stepKey{}).(*step)
	s.queue.mu.Lock()
	defer s.queue.mu.Unlock()
	return s.entry.cancelled
}

// Each takes a step for every item, side by side, each with a slot and a time limit of its own. It starts
// no more once one has failed, and returns the first error. ctx is that of an action or a step, which waits meanwhile.
func Each[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	return each(ctx, items, func(T) string { return ctx.Value(stepKey{}).(*step).namespace }, do)
}

// EachObject is Each for objects that may be in other namespaces than the action.
func EachObject(ctx context.Context, objects []events.Object, do func(context.Context, events.Object) error) error {
	return each(ctx, objects, func(object events.Object) string { return object.Namespace }, do)
}

func each[T any](ctx context.Context, items []T, namespace func(T) string, do func(context.Context, T) error) (failure error) {
	if len(items) == 0 {
		return nil
	}
	parent := ctx.Value(stepKey{}).(*step)
	parent.limit.Stop()
	defer parent.limit.Reset(timeout)
	parent.release()

	results := make(chan error, len(items))
	var started, ended int
	collect := func() {
		failure = cmp.Or(failure, <-results)
		ended++
	}
	for _, item := range items {
		// Each success widens the window by one.
		for failure == nil && (len(results) > 0 || started-ended >= firstWindow+ended) {
			collect()
		}
		child := &step{queue: parent.queue, entry: parent.entry, namespace: namespace(item)}
		if failure == nil {
			failure = child.acquire(ctx)
		}
		if failure != nil {
			break
		}
		started++
		go func() {
			results <- child.run(ctx, func(ctx context.Context) error { return do(ctx, item) })
			child.release()
		}()
	}
	for ended < started {
		collect()
	}
	return cmp.Or(failure, parent.acquire(ctx))
}
