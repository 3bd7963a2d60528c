package shell

import (
	"context"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/runner"
)

// alarm has the shell called at a time of the log even if nothing happens, by appending a tick.
type alarm struct{ timer *time.Timer }

func newAlarm(ctx context.Context, term runner.Term) alarm {
	timer := time.AfterFunc(time.Hour, func() {
		_ = term.Report(ctx, &events.Tick{Service: events.Allocator}) // a failure ends the term
	})
	timer.Stop()
	context.AfterFunc(ctx, func() { timer.Stop() })
	return alarm{timer}
}

// set replaces the time, which is zero for none.
func (a alarm) set(at, now time.Time) {
	if at.IsZero() {
		a.timer.Stop()
	} else {
		a.timer.Reset(max(at.Sub(now), reasonDelay))
	}
}
