package shell

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyRareSlowRequestsAreRaced(t *testing.T) {
	// play returns how many of 1,000 requests were sent, and how many were waited out, on a simulated clock.
	play := func(isSlow func(sent int32) bool) (sent, waitedOut int) {
		synctest.Test(t, func(t *testing.T) {
			var r repeats
			var count atomic.Int32
			for range 1000 {
				began := time.Now()
				err := r.race(t.Context(), func(ctx context.Context) error {
					if !isSlow(count.Add(1)) {
						return nil
					}
					select {
					case <-time.After(5 * time.Second):
						return nil
					case <-ctx.Done():
						return ctx.Err()
					}
				})
				if err != nil {
					t.Fatal(err)
				}
				if time.Since(began) >= 5*time.Second {
					waitedOut++
				}
			}
			sent = int(count.Load())
		})
		return sent, waitedOut
	}
	if sent, waitedOut := play(func(sent int32) bool { return sent%100 == 0 }); sent != 1010 || waitedOut != 0 {
		t.Errorf("with one in 100 slow, %d were sent and %d waited out", sent, waitedOut)
	}
	if sent, _ := play(func(int32) bool { return true }); sent != 1000+maxRepeats {
		t.Errorf("with all slow, %d were sent", sent)
	}
}
