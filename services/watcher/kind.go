package watcher

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/muster-scheduler/muster/events"
)

// kind is one watched resource.
type kind struct {
	subject string
	lister  func(clients) lister
	// project returns nil for an object that no decision depends on.
	project func(metav1.Object) events.Fact
}

func kindOf[Object metav1.Object, T any, Fact interface {
	*T
	events.Fact
}](project func(Object) Fact, list func(clients) lister) kind {
	return kindUnder(Fact(nil).Subject(), project, list)
}

// kindUnder is for a type of fact that several resources have, each under a subject of its own.
func kindUnder[Object metav1.Object, T any, Fact interface {
	*T
	events.Fact
}](subject string, project func(Object) Fact, list func(clients) lister) kind {
	return kind{subject: subject, lister: list, project: func(object metav1.Object) events.Fact {
		if typed, ours := object.(Object); ours {
			tame(typed)
			if fact := project(typed); fact != nil {
				return fact
			}
		}
		return nil
	}}
}

type lister = cache.ListerWatcher

func listerOf[List runtime.Object](client interface {
	List(context.Context, metav1.ListOptions) (List, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}) lister {
	return &cache.ListWatch{
		ListWithContextFunc:  func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return client.List(ctx, o) },
		WatchFuncWithContext: client.Watch,
	}
}
