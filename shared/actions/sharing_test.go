package actions_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/muster-scheduler/muster/shared/actions"
)

const roundTrip = 20 * time.Millisecond

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

// server stands for the API server, on synctest's clock.
type server struct {
	*actions.Queue
	t              *testing.T
	mu             sync.Mutex
	keys           int
	inFlight, peak int
}

func withServer(t *testing.T, play func(*server)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := &server{t: t, Queue: actions.NewQueue(nil)}
		var running sync.WaitGroup
		ctx, stop := context.WithCancel(t.Context())
		running.Go(func() { s.Run(ctx) })
		defer running.Wait()
		defer stop()
		play(s)
	})
}

func (s *server) count(change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inFlight += change
	s.peak = max(s.peak, s.inFlight)
}

func (s *server) takePeak() (peak int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	peak, s.peak = s.peak, 0
	return peak
}

func (s *server) request(ctx context.Context, takes time.Duration) error {
	s.count(+1)
	defer s.count(-1)
	select {
	case <-time.After(takes):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// start wants n actions like the given one. The function that it returns waits for them, and says how long they took.
func (s *server) start(like actions.Action, n int, run func(context.Context, int) error) func() time.Duration {
	began, done := time.Now(), make(chan time.Time, n)
	for i := range n {
		s.keys++
		like.Key = actions.Key{Verb: fmt.Sprint(s.keys)}
		like.Run = func(ctx context.Context) error {
			err := run(ctx, i)
			if err == nil {
				done <- time.Now()
			}
			return err
		}
		s.Want(like)
	}
	return func() time.Duration {
		last := began
		for range n {
			last = <-done
		}
		return last.Sub(began)
	}
}

func (s *server) prompt(ctx context.Context, _ int) error { return s.request(ctx, roundTrip) }

func (s *server) hanging(ctx context.Context, _ int) error {
	return errors.Join(s.request(ctx, 10*time.Second), errors.New("failed calling webhook"))
}

func (s *server) expectWithin(what string, took, limit time.Duration) {
	s.t.Helper()
	if took > limit {
		s.t.Errorf("%s took %v, want at most %v", what, took, limit)
	}
}

func TestOneNamespaceHasEverySlot(t *testing.T) {
	withServer(t, func(s *server) {
		s.expectWithin("a drain", s.start(actions.Action{}, 6400, s.prompt)(), 100*roundTrip)
		if peak := s.takePeak(); peak != 64 {
			s.t.Errorf("%d writes were under way, want 64", peak)
		}
	})
}

func TestManyNamespacesDoNotFloodTheServer(t *testing.T) {
	withServer(t, func(s *server) {
		var waits []func() time.Duration
		for i := range 500 {
			waits = append(waits, s.start(actions.Action{Namespace: fmt.Sprint(i)}, 8, s.prompt))
		}
		for _, wait := range waits {
			wait()
		}
		if peak := s.takePeak(); peak > 128 {
			s.t.Errorf("%d writes were under way, want at most 128", peak)
		}
	})
}

func TestHangingNamespacesDelayNoOther(t *testing.T) {
	for _, bad := range []int{1, 3, 20} {
		t.Run(fmt.Sprint(bad), func(t *testing.T) {
			withServer(t, func(s *server) {
				for i := range bad {
					namespace := fmt.Sprint("bad-", i)
					s.start(actions.Action{Namespace: namespace}, 200, s.hanging)
					s.start(actions.Action{Namespace: namespace}, 20, func(ctx context.Context, _ int) error { return actions.Each(ctx, make([]int, 100), s.hanging) })
					s.start(actions.Action{Namespace: namespace, Delay: time.Millisecond}, 200, s.hanging)
				}
				s.SetBacklog(200 * bad)
				// Until the first writes have turned slow, nothing tells the namespaces apart.
				s.expectWithin("a gang at the outset", s.start(actions.Action{Namespace: "good"}, 8, s.prompt)(), time.Second)
				time.Sleep(15 * time.Second)
				s.takePeak()
				for range 50 {
					s.expectWithin("a gang", s.start(actions.Action{Namespace: "good"}, 8, s.prompt)(), roundTrip)
					s.expectWithin("a status", s.start(actions.Action{Namespace: "good", Delay: time.Millisecond}, 1, s.prompt)(), 2*roundTrip)
					time.Sleep(700 * time.Millisecond)
				}
				if peak := s.takePeak(); peak > 180 {
					s.t.Errorf("%d writes were under way, want at most 180", peak)
				}
				s.expectWithin("a drain", s.start(actions.Action{Namespace: "good"}, 6400, s.prompt)(), 100*roundTrip)
			})
		})
	}
}

func TestSlowWritesGiveUpTheirSlots(t *testing.T) {
	withServer(t, func(s *server) {
		took := s.start(actions.Action{}, 6400, func(ctx context.Context, i int) error {
			if i%100 == 0 {
				return s.request(ctx, 6*time.Second)
			}
			return s.prompt(ctx, i)
		})()
		s.expectWithin("a drain", took, 6*time.Second+135*roundTrip)
	})
}

func TestFollowersTakeNoSlots(t *testing.T) {
	withServer(t, func(s *server) {
		check := actions.Key{Verb: "check"}
		s.Want(actions.Action{Key: check, Run: func(ctx context.Context) error { return s.request(ctx, 5*time.Second) }})
		followers := s.start(actions.Action{After: check}, 630, s.prompt)
		s.expectWithin("other work", s.start(actions.Action{}, 63, s.prompt)(), roundTrip)
		if took, want := followers(), 5*time.Second+10*roundTrip; took != want {
			s.t.Errorf("the followers took %v, want %v", took, want)
		}
	})
}

func TestStepsOutlastTheLimitOfAnAttempt(t *testing.T) {
	withServer(t, func(s *server) {
		slow := func(ctx context.Context, _ int) error { return s.request(ctx, 3100*time.Millisecond) }
		took := s.start(actions.Action{}, 1, func(ctx context.Context, _ int) error {
			if err := actions.Each(ctx, make([]int, 8192), slow); err != nil {
				s.t.Fatal(err)
			}
			return slow(ctx, 0)
		})()
		s.expectWithin("the largest gang", took, 4*time.Minute)
	})
}

func TestStepsMayHaveSteps(t *testing.T) {
	withServer(t, func(s *server) {
		took := s.start(actions.Action{}, 200, func(ctx context.Context, _ int) error {
			return actions.Each(ctx, make([]int, 8), func(ctx context.Context, _ int) error { return actions.Each(ctx, make([]int, 4), s.prompt) })
		})()
		s.expectWithin("all the steps", took, 105*roundTrip)
		if peak := s.takePeak(); peak > 64 {
			s.t.Errorf("%d writes were under way, want at most 64", peak)
		}
	})
}

func TestStepsStopAtAFailure(t *testing.T) {
	withServer(t, func(s *server) {
		var err error
		took := s.start(actions.Action{}, 1, func(ctx context.Context, _ int) error {
			err = actions.Each(ctx, make([]int, 1000), func(ctx context.Context, _ int) error { return s.request(ctx, time.Hour) })
			return nil
		})()
		if peak := s.takePeak(); err == nil || peak != 32 || took != time.Minute {
			s.t.Errorf("%d steps that hang ended after %v with %v, want 32, a minute and an error", peak, took, err)
		}
	})
}

func TestActionLearnsThatItIsCancelled(t *testing.T) {
	withServer(t, func(s *server) {
		key, seen := actions.Key{Verb: "evict"}, make(chan bool, 2)
		s.Want(actions.Action{Key: key, Run: func(ctx context.Context) error {
			seen <- actions.IsCancelled(ctx)
			s.Cancel(key)
			seen <- actions.IsCancelled(ctx)
			return nil
		}})
		if got := []bool{<-seen, <-seen}; !slices.Equal(got, []bool{false, true}) {
			s.t.Errorf("before and after, it was cancelled: %v", got)
		}
	})
}
