package actions_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/muster-scheduler/muster/shared/actions"
)

// bench runs a queue on synctest's clock, and notes what its actions did.
type bench struct {
	*actions.Queue
	mu   sync.Mutex
	done []string
}

func (b *bench) want(verb, note string, delay, takes time.Duration, failures int) {
	b.Want(actions.Action{Key: actions.Key{Verb: verb}, Delay: delay, Run: func(context.Context) error {
		time.Sleep(takes)
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.done = append(b.done, note); failures > 0 {
			failures--
			return errors.New("refused")
		}
		return nil
	}})
}

// burst works off a backlog of binds, in another process.
func (b *bench) burst(lasts time.Duration) {
	for left := lasts; left > 0; left -= 100 * time.Millisecond {
		b.SetBacklog(1000 + int(left.Milliseconds()))
		time.Sleep(100 * time.Millisecond)
	}
}

func TestQueue(t *testing.T) {
	for name, c := range map[string]struct {
		play func(*bench)
		want []string
	}{
		"only the latest of a key runs": {func(b *bench) {
			b.want("status", "old", time.Second, 0, 0)
			b.want("status", "new", time.Second, 0, 0)
		}, []string{"new"}},
		"a cancelled action does not run": {func(b *bench) {
			b.want("status", "cancelled", time.Second, 0, 0)
			b.Cancel(actions.Key{Verb: "status"})
		}, nil},
		"one that must wait can be cancelled, though it replaces one that is due": {func(b *bench) {
			b.want("evict", "old", time.Second, 0, 0)
			b.Want(actions.Action{Key: actions.Key{Verb: "evict"}, NotBefore: time.Now().Add(time.Minute), Run: func(context.Context) error {
				b.want("note", "too soon", 0, 0, 0)
				return nil
			}})
			time.Sleep(30 * time.Second)
			b.Cancel(actions.Key{Verb: "evict"})
		}, nil},
		"a failure is tried again": {func(b *bench) { b.want("bind", "try", 0, 0, 2) }, []string{"try", "try", "try"}},
		"background work gives way": {func(b *bench) {
			b.want("status", "status", time.Millisecond, 0, 0)
			b.want("bind", "bind", 0, 100*time.Millisecond, 0)
		}, []string{"bind", "status"}},
		"also to a burst in another process": {func(b *bench) {
			b.SetBacklog(1_000_000)
			b.want("status", "old", time.Millisecond, 0, 0)
			b.burst(time.Second)
			b.want("status", "new", time.Millisecond, 0, 0)
			b.SetBacklog(1)
		}, []string{"new"}},
		"but not for ever": {func(b *bench) {
			b.SetBacklog(1_000_000)
			b.want("status", "status", time.Millisecond, 0, 0)
			b.burst(30 * time.Second)
			b.want("bind", "bind", 0, 0, 0)
		}, []string{"status", "bind"}},
		"nor to one slow write": {func(b *bench) {
			b.want("bind", "bind", 0, 3*time.Second, 0)
			b.want("status", "status", time.Millisecond, 0, 0)
		}, []string{"status", "bind"}},
		"nor to a backlog that hangs": {func(b *bench) {
			b.SetBacklog(1000)
			b.want("status", "old", time.Millisecond, 0, 0)
			time.Sleep(time.Second)
			b.want("status", "new", time.Millisecond, 0, 0)
		}, []string{"old", "new"}},
		"actions of one key do not overlap": {func(b *bench) {
			b.want("status", "slow", time.Millisecond, 10*time.Second, 0)
			time.Sleep(time.Second)
			b.want("status", "quick", 0, 0, 0)
		}, []string{"slow", "quick"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := &bench{Queue: actions.NewQueue(nil)}
				ctx, stop := context.WithTimeout(t.Context(), time.Hour)
				defer stop()
				go c.play(b)
				if b.Run(ctx); !slices.Equal(b.done, c.want) {
					t.Errorf("ran %v, want %v", b.done, c.want)
				}
			})
		})
	}
}
