// Package kubelet stands in for the kubelets of simulated GPU nodes. It runs no containers: it only
// reports what a real one would, if the annotations of nodes and pods were true. It touches no other
// node, and no pod on one.
package kubelet

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
)

// Options say what the kubelet serves, and how.
type Options struct {
	Nodes int // to register
	// Heartbeat is how often a node renews its Lease. It is zero where no node lifecycle controller runs.
	Heartbeat time.Duration
	CheckFit  FitCheck
}

const (
	byNode = "node"
	// workersEach serve the nodes, and the pods. With one, a slow API server would have healthy nodes miss their heartbeats.
	workersEach = 32
)

type queue = workqueue.TypedRateLimitingInterface[cache.ObjectName]

type kubelet struct {
	Options
	client kubernetes.Interface
	events record.EventRecorder

	nodes     corelisters.NodeLister // only the simulated ones
	nodeQueue queue

	pods     corelisters.PodLister
	podIndex cache.Indexer
	podQueue queue

	// mutex guards lives, and so has pods admitted one at a time. No request is made under it.
	mutex sync.Mutex
	lives map[cache.ObjectName]*life
}

// Run registers the nodes, calls ready, and serves them and their pods until the context ends.
func Run(ctx context.Context, config *rest.Config, options Options, ready func()) error {
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: client.CoreV1().Events("")})
	k := &kubelet{
		Options: options, client: client, events: broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "kubelet"}),
		nodeQueue: newQueue(ctx), podQueue: newQueue(ctx), lives: map[cache.ObjectName]*life{},
	}
	if err := k.registerNodes(ctx); err != nil {
		return err
	}
	if err := k.watch(ctx); err != nil {
		return err
	}
	ready()
	var workers sync.WaitGroup
	for range workersEach {
		workers.Go(func() { work(ctx, k.nodeQueue, k.syncNode) })
		workers.Go(func() { work(ctx, k.podQueue, k.syncPod) })
	}
	workers.Wait()
	return nil
}

func (k *kubelet) watch(ctx context.Context) error {
	all := informers.NewSharedInformerFactory(k.client, 0)
	simulated := informers.NewSharedInformerFactoryWithOptions(k.client, 0,
		informers.WithTweakListOptions(func(options *metav1.ListOptions) { options.LabelSelector = SimulatedLabel }))
	pods, nodes := all.Core().V1().Pods(), simulated.Core().V1().Nodes()
	k.pods, k.podIndex, k.nodes = pods.Lister(), pods.Informer().GetIndexer(), nodes.Lister()
	err := errors.Join(
		pods.Informer().AddIndexers(cache.Indexers{byNode: func(pod any) ([]string, error) { return []string{pod.(*corev1.Pod).Spec.NodeName}, nil }}),
		onChange(pods.Informer(), k.podQueue.Add),
		onChange(nodes.Informer(), func(node cache.ObjectName) {
			k.nodeQueue.Add(node)
			for _, pod := range k.podsOn(node.Name) {
				k.podQueue.Add(cache.MetaObjectToName(pod))
			}
		}),
	)
	for _, factory := range []informers.SharedInformerFactory{all, simulated} {
		factory.Start(ctx.Done())
		factory.WaitForCacheSync(ctx.Done())
	}
	return err
}

func (k *kubelet) podsOn(node string) (pods []*corev1.Pod) {
	found, _ := k.podIndex.ByIndex(byNode, node) // fails only if there is no such index
	for _, pod := range found {
		pods = append(pods, pod.(*corev1.Pod))
	}
	return pods
}

func onChange(informer cache.SharedIndexInformer, do func(cache.ObjectName)) error {
	changed := func(object any) {
		if name, err := cache.DeletionHandlingObjectToName(object); err == nil {
			do(name)
		}
	}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: changed, UpdateFunc: func(_, object any) { changed(object) }, DeleteFunc: changed,
	})
	return err
}

func newQueue(ctx context.Context) queue {
	q := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedItemBasedRateLimiter[cache.ObjectName]())
	context.AfterFunc(ctx, q.ShutDown)
	return q
}

func work(ctx context.Context, q queue, sync func(context.Context, cache.ObjectName) error) {
	for {
		name, shutDown := q.Get()
		if shutDown {
			return
		}
		// After a conflict or a deletion, the watch brings the news and the object is queued again.
		if err := sync(ctx, name); err == nil || apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
			q.Forget(name)
		} else {
			slog.Warn("cannot report", "object", name, "error", err)
			q.AddRateLimited(name)
		}
		q.Done(name)
	}
}
