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

// sweep is one write to each of many pods. It keeps its progress from one attempt to the next.
type sweep struct {
	// pods are those that are left.
	pods []events.Object
}

// do carries on past a refusal, and returns one only if no other pod is left to try again.
func (s *sweep) do(ctx context.Context, write func(context.Context, events.Object) error) error {
	var mu sync.Mutex
	var done cluster.Set[types.UID]
	var refused error
	err := actions.EachObject(ctx, s.pods, func(ctx context.Context, pod events.Object) error {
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
	s.skip(done)
	return cmp.Or(err, refused)
}

func (s *sweep) skip(pods cluster.Set[types.UID]) {
	s.pods = slices.DeleteFunc(slices.Clone(s.pods), func(pod events.Object) bool { return pods.Has(pod.UID) })
}
