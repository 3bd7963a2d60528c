package shell

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/runner"
)

func TestAlarmTicksOnlyAtItsLatestTimeAndWithinTheTerm(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var ticks atomic.Int32
		ctx, endTerm := context.WithCancel(t.Context())
		a := newAlarm(ctx, runner.Term{Report: func(context.Context, ...events.Event) error {
			ticks.Add(1)
			return nil
		}})
		ringIn := func(delay time.Duration) { a.set(time.Now().Add(delay), time.Now()) }
		expect := func(when string, after time.Duration, want int32) {
			t.Helper()
			if time.Sleep(after); ticks.Load() != want {
				t.Errorf("%s: %d ticks, want %d", when, ticks.Load(), want)
			}
		}
		expect("never set", 2*time.Hour, 0)
		ringIn(time.Minute)
		ringIn(time.Hour)
		expect("put off", 2*time.Minute, 0)
		expect("due", 2*time.Hour, 1)
		ringIn(time.Minute)
		a.set(time.Time{}, time.Now())
		expect("called off", time.Hour, 1)
		ringIn(time.Minute)
		endTerm()
		expect("after the term", time.Hour, 1)
	})
}
