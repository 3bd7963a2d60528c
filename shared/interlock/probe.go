package interlock

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/muster-scheduler/muster/shared/kube"
)

// sign is what one object says about writing. Most say nothing.
type sign struct {
	metav1.ObjectMeta
	pause, volcano string
	// until is set for a sign that lapses unless it is renewed.
	until time.Time
	// account is set for a sign that counts only if this service account has Volcano's rights.
	account types.NamespacedName
}

// probe reads signs from the objects of one kind.
type probe struct {
	source *cache.ListWatch
	read   func(runtime.Object) sign
}

type source[List runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (List, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

func probeOf[Object, List runtime.Object](client source[List], only metav1.ListOptions, read func(Object) sign) probe {
	narrow := func(options metav1.ListOptions) metav1.ListOptions {
		options.LabelSelector, options.FieldSelector = only.LabelSelector, only.FieldSelector
		return options
	}
	return probe{
		source: &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
				return client.List(ctx, narrow(kube.Fresh(o)))
			},
			WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
				return client.Watch(ctx, narrow(o))
			},
		},
		read: func(object runtime.Object) sign { return read(object.(Object)) },
	}
}

func named(name string) metav1.ListOptions {
	return metav1.SingleObject(metav1.ObjectMeta{Name: name})
}

// informer keeps a sign in place of each object, and signals when one that says something comes, changes or goes.
func (p probe) informer(news chan<- struct{}) (cache.Store, cache.Controller) {
	signal := func(any) {
		select {
		case news <- struct{}{}:
		default:
		}
	}
	return cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: p.source,
		Transform: func(item any) (any, error) {
			object, whole := item.(runtime.Object)
			if !whole {
				return item, nil
			}
			s, identity := p.read(object), item.(metav1.Object)
			s.Namespace, s.Name, s.ResourceVersion = identity.GetNamespace(), identity.GetName(), identity.GetResourceVersion()
			return &s, nil
		},
		Handler: cache.FilteringResourceEventHandler{
			FilterFunc: func(item any) bool {
				s, known := item.(*sign)
				return !known || s.pause+s.volcano != ""
			},
			Handler: cache.ResourceEventHandlerFuncs{AddFunc: signal, DeleteFunc: signal, UpdateFunc: func(_, item any) { signal(item) }},
		},
	})
}

// Inspect reads the status once.
func Inspect(ctx context.Context, client kubernetes.Interface, namespace string) (Status, error) {
	var signs []*sign
	i := New(client, namespace)
	for _, p := range i.probes {
		list, err := p.source.ListWithContext(ctx, metav1.ListOptions{})
		if err == nil {
			err = meta.EachListItem(list, func(object runtime.Object) error {
				signs = append(signs, new(p.read(object)))
				return nil
			})
		}
		if err != nil {
			return Status{}, fmt.Errorf("looking for Volcano and the pause switch: %w", err)
		}
	}
	status, _ := i.statusOf(ctx, signs)
	return status, nil
}
