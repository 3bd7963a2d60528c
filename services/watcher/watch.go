package watcher

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/runner"
)

// watch lists and watches until the context ends. A resource that is not
// installed has no objects, and is picked up within seconds once it is.
func (k kind) watch(ctx context.Context, term runner.Term, out *outbox) error {
	check := term.Health.Add(events.WatchFails, strings.TrimPrefix(k.subject, events.Watcher.Subject("")))
	defer check.Remove()
	source := &source{lister: cache.ToListerWatcherWithContext(k.lister(term.Kube)), check: check}
	reflector := cache.NewReflectorWithOptions(source.listWatch(), nil, &store{k, out, source.noteListed}, cache.ReflectorOptions{
		// By default it would leave an API server that has come back alone for up to a minute.
		Name: k.subject, Backoff: &wait.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Jitter: 1, Steps: 4},
	})
	pauses := backoff.NewTicker(backoff.NewExponentialBackOff(backoff.WithMaxInterval(3*time.Second), backoff.WithMaxElapsedTime(0)))
	defer pauses.Stop()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-pauses.C:
		}
		source.begin()
		if err := reflector.ListAndWatchWithContext(ctx); apierrors.IsNotFound(err) {
			check.Set(nil)
			out.replace(k.subject, nil)
		} else if err != nil && ctx.Err() == nil {
			check.Set(err)
			slog.Warn("A watch failed and will be started again", "subject", k.subject, "error", err)
		}
	}
}

// store takes a reflector's calls straight to the outbox, so that no full object is kept.
type store struct {
	kind
	out    *outbox
	listed func()
}

// projected stands for an object while the reflector collects a list.
type projected struct {
	metav1.ObjectMeta
	projection
}

func (s *store) shrink(item any) *projected {
	if done, already := item.(*projected); already {
		return done
	}
	object := item.(metav1.Object)
	return &projected{metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID()}, s.projectionOf(object)}
}

func (s *store) Transformer() cache.TransformFunc {
	return func(item any) (any, error) { return s.shrink(item), nil }
}

func (s *store) Add(item any) error { return s.Update(item) }

func (s *store) Update(item any) error {
	object := item.(metav1.Object)
	s.out.put(s.subject, object.GetUID(), s.projectionOf(object))
	return nil
}

func (s *store) Delete(item any) error {
	s.out.put(s.subject, item.(metav1.Object).GetUID(), projection{})
	return nil
}

func (s *store) Replace(items []any, _ string) error {
	all := make(map[types.UID]projection, len(items))
	for _, item := range items {
		p := s.shrink(item)
		all[p.UID] = p.projection
	}
	s.out.replace(s.subject, all)
	s.listed()
	return nil
}

func (*store) Resync() error { return nil }
