package watcher

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/muster-scheduler/muster/shared/health"
	"github.com/muster-scheduler/muster/shared/kube"
)

var (
	errNotListed   = errors.New("the API server has not finished the list")
	errNotWatching = errors.New("the API server has not opened the watch")
)

// source is what a reflector lists and watches. A reflector keeps some failures to itself, and has no
// word for a request that hangs. So the check passes only from when a kind is listed and its watch is open.
type source struct {
	lister cache.ListerWatcherWithContext
	check  *health.Check
	// A streamed list opens the watch first, and a plain one last.
	listed, watching bool
}

func (s *source) listWatch() *cache.ListWatch {
	return &cache.ListWatch{ListWithContextFunc: s.list, WatchFuncWithContext: s.watch}
}

// begin comes before each list.
func (s *source) begin() {
	s.listed, s.watching = false, false
	s.check.Await(errNotListed)
}

func (s *source) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	s.watching = false
	return s.lister.ListWithContext(ctx, kube.Fresh(options))
}

func (s *source) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	s.check.Await(errNotWatching)
	stream, err := s.lister.WatchWithContext(ctx, options)
	if s.watching = err == nil; !s.watching || s.listed {
		s.check.Set(err)
	}
	return stream, err
}

func (s *source) noteListed() {
	if s.listed = true; s.watching {
		s.check.Set(nil)
	}
}
