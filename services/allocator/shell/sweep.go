package shell

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// refusedError is an answer about one pod that trying again will not change.
type refusedError struct {
	pod   types.UID
	cause error
}

func (r *refusedError) Error() string { return r.cause.Error() }

// sweep is the pods that have yet to get a write. It shrinks as writes succeed, so a retry repeats none.
type sweep []events.Object

// do carries on past a refusal, and returns one only if no other pod is left to try again.
func (s *sweep) do(ctx context.Context, write func(context.Context, events.Object) error) error {
	var mu sync.Mutex
	var done cluster.Set[types.UID]
	var refused error
	err := actions.EachObject(ctx, *s, func(ctx context.Context, pod events.Object) error {
		err := write(ctx, pod)
		mu.Lock()
		defer mu.Unlock()
		if _, isRefusal := errors.AsType[*refusedError](err); isRefusal {
			refused, err = cmp.Or(refused, err), nil
		} else if err == nil {
			done.Add(pod.UID)
		}
		return err
	})
	*s = slices.DeleteFunc(slices.Clone(*s), func(pod events.Object) bool { return done.Has(pod.UID) })
	return cmp.Or(err, refused)
}
