package shell

import (
	"context"
	"sync"
	"time"

	"github.com/muster-scheduler/muster/shared/kube"
)

const (
	// repeatAfter is how long a gang waits for one request before a second races it.
	repeatAfter = 400 * time.Millisecond
	// A repeat is paid for by this many prompt answers, and at most maxRepeats are saved up.
	answersPerRepeat = 10
	maxRepeats       = 32
)

// repeats sends a second copy of a slow request that a whole gang waits for. That helps when a few are slow.
// When all are, copies would only add to the API server's load, so they stop once no prompt answers pay for them.
type repeats struct {
	mu   sync.Mutex
	debt int // in prompt answers
}

func (r *repeats) race(ctx context.Context, request func(context.Context) error) error {
	began, once := time.Now(), true
	again := func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		allowed := once && r.debt < maxRepeats*answersPerRepeat
		if once = false; allowed {
			r.debt += answersPerRepeat
		}
		return allowed
	}
	_, err := kube.Hedge(ctx, repeatAfter, again, func(ctx context.Context) (struct{}, error) { return struct{}{}, request(ctx) })
	if time.Since(began) < repeatAfter {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.debt = max(0, r.debt-1)
	}
	return err
}
