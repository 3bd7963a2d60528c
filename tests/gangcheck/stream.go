package gangcheck

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// stream submits gangs without waiting for the earlier ones to be bound, and times each.
func (t *trial) stream(ctx context.Context) error {
	if err := t.warmUp(ctx); err != nil {
		return err
	}
	t.settle(ctx)
	done := t.meter(ctx, new(t.Gangs*(t.Size+1)))
	began, submitted := time.Now(), make([]time.Time, t.Gangs)
	err := parallel(t.Gangs, func(i int) error {
		time.Sleep(time.Until(began.Add(time.Duration(i) * t.Interval)))
		err := t.submit(ctx, fmt.Sprint("g", i), "4")
		submitted[i] = time.Now()
		return err
	})
	if err != nil {
		return err
	}
	waits := make([]float64, t.Gangs)
	for i := range waits {
		_, last, err := t.await(ctx, fmt.Sprint("g", i))
		if err != nil {
			return err
		}
		waits[i] = last.Sub(submitted[i]).Seconds() * 1000
	}
	t.settle(ctx) // writes put off until after the last bind count too
	done()
	t.result.setWaits(waits)
	t.result.TailWait = round(waits[len(waits)*95/100])
	return nil
}

// setWaits sorts them.
func (r *Result) setWaits(waits []float64) {
	slices.Sort(waits)
	r.MedianWait, r.WorstWait = round(waits[len(waits)/2]), round(waits[len(waits)-1])
}
