package notices_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcore "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/notices"
)

// store stands for the API server's Events.
type store struct {
	typedcore.EventInterface
	t     *testing.T
	queue *actions.Queue

	mu       sync.Mutex
	byName   map[string]*corev1.Event
	written  []*corev1.Event
	requests int
	failure  error
}

func (s *store) Events(string) typedcore.EventInterface { return s }

func (s *store) Get(_ context.Context, name string, _ metav1.GetOptions) (*corev1.Event, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.requests++; s.byName[name] == nil {
		return nil, apierrors.NewNotFound(corev1.Resource("events"), name)
	}
	return s.byName[name].DeepCopy(), nil
}

func (s *store) Create(ctx context.Context, event *corev1.Event, _ metav1.CreateOptions) (*corev1.Event, error) {
	return s.Update(ctx, event, metav1.UpdateOptions{})
}

func (s *store) Update(_ context.Context, event *corev1.Event, _ metav1.UpdateOptions) (*corev1.Event, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.requests++; s.failure == nil {
		s.byName[event.Name], s.written = event, append(s.written, event)
	}
	return event, s.failure
}

func (s *store) fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure = err
}

// after returns the writes so far, once some time has passed.
func (s *store) after(wait time.Duration) []*corev1.Event {
	time.Sleep(wait)
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.written
}

func withPoster(t *testing.T, play func(*notices.Poster, *store)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := &store{t: t, queue: actions.NewQueue(nil), byName: map[string]*corev1.Event{}}
		go s.queue.Run(t.Context())
		play(notices.NewPoster(t.Context(), s, s.queue), s)
	})
}

func on(name, message string, rank notices.Rank) notices.Notice {
	notice := notices.Warning(notices.Pod, events.Object{UID: types.UID(name), Namespace: "team", Name: name}, "Why", message)
	notice.Rank = rank
	return notice
}

func TestNothingIsSaidTwice(t *testing.T) {
	withPoster(t, func(poster *notices.Poster, s *store) {
		holds, happened := on("a", "waits", notices.Distinct), on("b", "ended", notices.Distinct).Now()
		for _, p := range []*notices.Poster{poster, poster, notices.NewPoster(s.t.Context(), s, s.queue)} {
			p.Post(holds)
			p.Post(happened)
			if written := s.after(time.Minute); len(written) != 2 {
				s.t.Fatalf("%d writes, want 2", len(written))
			}
		}
		poster.Post(happened.Now())
		if written := s.after(time.Minute); len(written) != 3 || written[2].Count != 2 {
			s.t.Errorf("after it happened again, the writes are %v", written)
		}
	})
}

func TestReasonThatPassesIsNotPosted(t *testing.T) {
	withPoster(t, func(poster *notices.Poster, s *store) {
		poster.Post(on("a", "waits", notices.Echo))
		time.Sleep(time.Second)
		poster.Withdraw("a", "Why")
		if written := s.after(time.Minute); len(written) > 0 {
			s.t.Errorf("wrote %v", written)
		}
	})
}

func TestFlappingReasonCostsAWriteAMinute(t *testing.T) {
	withPoster(t, func(poster *notices.Poster, s *store) {
		for i := range 200 {
			poster.Post(on("a", fmt.Sprint(i), notices.Echo))
			if time.Sleep(3 * time.Second); i%2 == 0 {
				poster.Withdraw("a", "Why")
			}
		}
		written := s.after(2 * time.Minute)
		if last := written[len(written)-1]; len(written) > 16 || last.Message != "199" || len(s.byName) != 1 {
			s.t.Errorf("%d writes to %d Events ended with %q, want at most 16 to one, and the last message", len(written), len(s.byName), last.Message)
		}
	})
}

func TestUnderPressureOnlyRoutineNoticesAreDropped(t *testing.T) {
	withPoster(t, func(poster *notices.Poster, s *store) {
		const gang = 8192
		for i := range gang {
			poster.Post(on(fmt.Sprint("bound-", i), "bound", notices.Routine).Now())
			poster.Post(on(fmt.Sprint("waiting-", i), "waits", notices.MassEcho))
		}
		if early := len(s.after(12 * time.Second)); early > 600 {
			s.t.Errorf("%d writes in ten seconds, want at most 600", early)
		}
		poster.Post(on("small", "small", notices.Echo))
		said := func(written []*corev1.Event) map[string]int {
			counts := map[string]int{}
			for _, event := range written {
				counts[event.Message]++
			}
			return counts
		}
		if said(s.after(3 * time.Second))["small"] != 1 {
			s.t.Error("a small gang's reason waits behind the large one's")
		}
		if counts := said(s.after(time.Hour)); counts["waits"] != gang || counts["bound"] != 1024 {
			s.t.Errorf("wrote %v, want every reason and 1024 others", counts)
		}
	})
}

func TestOnlyReasonsGoAheadOfALongDrain(t *testing.T) {
	withPoster(t, func(poster *notices.Poster, s *store) {
		poster.Post(on("a", "bound", notices.Routine).Now())
		poster.Post(on("b", "waits", notices.Echo))
		for binds := 60_000; binds > 0; binds -= 100 {
			s.queue.SetBacklog(binds)
			time.Sleep(100 * time.Millisecond)
		}
		if written := s.after(0); len(written) != 1 || written[0].Message != "waits" {
			s.t.Errorf("during the drain, wrote %v", written)
		}
		if written := s.after(time.Second); len(written) != 2 {
			s.t.Errorf("after the drain, there are %d writes, want 2", len(written))
		}
	})
}

func TestStallIsWaitedOutAndRefusalIsNot(t *testing.T) {
	withPoster(t, func(poster *notices.Poster, s *store) {
		s.fail(apierrors.NewInternalError(errors.New("etcdserver: request timed out")))
		poster.Post(on("a", "waits", notices.Echo))
		time.Sleep(30 * time.Second)
		s.fail(nil)
		if written := s.after(time.Minute); len(written) != 1 {
			s.t.Fatalf("after a stall there are %d writes, want 1", len(written))
		}
		s.fail(apierrors.NewForbidden(corev1.Resource("events"), "b", errors.New("exceeded quota")))
		before := s.requests
		poster.Post(on("b", "waits", notices.Echo))
		if s.after(time.Minute); s.requests-before != 2 {
			s.t.Errorf("a refused Event cost %d requests, want 2", s.requests-before)
		}
	})
}

func TestReasonOfALongWaitNeverExpires(t *testing.T) {
	withPoster(t, func(poster *notices.Poster, s *store) {
		waits := on("a", "waits", notices.Echo)
		waits.Renewed = true
		poster.Post(waits)
		for minute := range 24 * 60 {
			written := s.after(time.Minute)
			if age := time.Since(written[len(written)-1].LastTimestamp.Time); age >= time.Hour {
				s.t.Fatalf("after %d minutes the Event is %s old", minute, age)
			}
		}
		poster.Withdraw("a", "Why")
		if day, next := len(s.after(0)), len(s.after(24*time.Hour)); day > 48 || next != day {
			s.t.Errorf("%d writes in a day, and %d more once withdrawn", day, next-day)
		}
	})
}
