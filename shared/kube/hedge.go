package kube

import (
	"context"
	"time"
)

// Hedge sends a request again each time that it has gone unanswered for a while, as long as again allows,
// and returns the first answer. The request must be safe to repeat, and must end with its context.
func Hedge[T any](ctx context.Context, after time.Duration, again func() bool, request func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type answer struct {
		value T
		err   error
	}
	answers := make(chan answer, 1)
	ask := func() {
		value, err := request(ctx)
		select {
		case answers <- answer{value, err}:
			cancel()
		default:
		}
	}
	var repeat func()
	repeat = func() {
		if ctx.Err() == nil && again() {
			time.AfterFunc(after, repeat)
			ask()
		}
	}
	defer time.AfterFunc(after, repeat).Stop()
	ask()
	first := <-answers
	return first.value, first.err
}
