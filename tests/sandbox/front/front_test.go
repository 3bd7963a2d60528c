package front

import (
	"context"
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestSlowRequestsFollowTheSeed(t *testing.T) {
	conditions := Conditions{Latency: 20 * time.Millisecond, SlowShare: 0.01}
	slowOnes := func(seed uint64) (slow []int) {
		dice := newDice(seed)
		for i := range 100_000 {
			extra := conditions.draw(dice).delay - conditions.Latency/2
			if extra == 0 {
				continue
			}
			slow = append(slow, i)
			if extra < 3*time.Second || extra > 6*time.Second {
				t.Fatalf("a slow request takes %s", extra)
			}
		}
		return slow
	}
	first := slowOnes(1)
	if len(first) < 900 || len(first) > 1100 {
		t.Errorf("%d of 100,000 requests are slow, want 1%%", len(first))
	}
	if !slices.Equal(first, slowOnes(1)) || slices.Equal(first, slowOnes(2)) {
		t.Error("the seed does not decide which requests are slow")
	}
}

// The clock is synctest's, so the times are exact.
func TestWatchEventsAreDelayedAndStalled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &Front{conditions: Conditions{Latency: 2 * time.Second}}
		source, server := io.Pipe()
		watch, began := f.delayStream(t.Context(), source), time.Now()
		send := func(events string) {
			for _, event := range []byte(events) {
				_, _ = server.Write([]byte{event})
			}
		}
		expect := func(events string, at time.Duration) {
			t.Helper()
			got := make([]byte, len(events))
			if _, err := io.ReadFull(watch, got); err != nil || string(got) != events || time.Since(began) != at {
				t.Fatalf("got %q and %v after %s, want %q after %s", got, err, time.Since(began), events, at)
			}
		}
		send("abc")
		expect("abc", time.Second)

		f.Stall(5 * time.Second)
		time.AfterFunc(4*time.Second, func() { f.Stall(10 * time.Second) })
		send("de")
		expect("de", 15*time.Second)

		f.Stall(time.Hour)
		time.AfterFunc(5*time.Second, func() { f.Stall(0) })
		send("f")
		server.Close()
		expect("f", 20*time.Second)
		if rest, err := io.ReadAll(watch); err != nil || len(rest) > 0 {
			t.Errorf("the watch ends with %q and %v", rest, err)
		}
	})
}

func TestClientMayGiveUpInAStall(t *testing.T) {
	f := &Front{}
	f.Stall(time.Hour)
	ctx, giveUp := context.WithCancel(t.Context())
	giveUp()
	if f.holdUntil(ctx, time.Now()) == nil {
		t.Error("the request went through")
	}
}
