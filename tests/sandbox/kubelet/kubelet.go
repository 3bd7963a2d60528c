// Package kubelet stands in for the kubelets of simulated GPU nodes. It runs no containers: it only
// reports what a pod's annotations say should happen. It touches no other node, and no pod on one.
package kubelet

import (
	"context"
	"log/slog"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

type kubelet struct {
	client kubernetes.Interface
	nodes  sets.Set[string]
	pods   corelisters.PodLister
	queue  workqueue.TypedRateLimitingInterface[cache.ObjectName]

	// starts is kept here because a pod's own start time is rounded to the second.
	starts map[cache.ObjectName]start
}

type start struct {
	pod types.UID
	at  time.Time
}

// Run registers the nodes, calls ready, and serves their pods until the context ends.
func Run(ctx context.Context, config *rest.Config, nodeCount int, ready func()) error {
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	nodes, err := registerNodes(ctx, client, nodeCount)
	if err != nil {
		return err
	}
	factory := informers.NewSharedInformerFactory(client, 0)
	pods := factory.Core().V1().Pods()
	k := &kubelet{
		client: client,
		nodes:  nodes,
		pods:   pods.Lister(),
		queue:  workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedItemBasedRateLimiter[cache.ObjectName]()),
		starts: map[cache.ObjectName]start{},
	}
	context.AfterFunc(ctx, k.queue.ShutDown)
	_, err = pods.Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    k.enqueue,
		UpdateFunc: func(_, pod any) { k.enqueue(pod) },
		DeleteFunc: k.enqueue,
	})
	if err != nil {
		return err
	}
	factory.Start(ctx.Done())
	factory.WaitForCacheSync(ctx.Done())
	ready()
	k.work(ctx)
	return nil
}

func (k *kubelet) enqueue(pod any) {
	if name, err := cache.DeletionHandlingObjectToName(pod); err == nil {
		k.queue.Add(name)
	}
}

func (k *kubelet) work(ctx context.Context) {
	for {
		name, shutDown := k.queue.Get()
		if shutDown {
			return
		}
		// After a conflict or a deletion, the watch brings the news and the pod is queued again.
		if err := k.sync(ctx, name); err == nil || apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
			k.queue.Forget(name)
		} else {
			slog.Warn("cannot update a pod", "pod", name, "error", err)
			k.queue.AddRateLimited(name)
		}
		k.queue.Done(name)
	}
}

func (k *kubelet) sync(ctx context.Context, name cache.ObjectName) error {
	pod, err := k.pods.Pods(name.Namespace).Get(name.Name)
	switch {
	case err != nil:
		delete(k.starts, name)
		return err
	case !k.nodes.Has(pod.Spec.NodeName):
		return nil
	case pod.DeletionTimestamp != nil:
		return k.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
			GracePeriodSeconds: new(int64(0)),
			Preconditions:      metav1.NewUIDPreconditions(string(pod.UID)),
		})
	case pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed:
		return nil
	}
	return k.advance(ctx, pod)
}

// advance brings a pod to the stage that its script has reached, and comes back for the next one.
func (k *kubelet) advance(ctx context.Context, pod *corev1.Pod) error {
	updated := pod.DeepCopy()
	if script, err := readScript(pod.Annotations); err != nil {
		updated.Status.Message = err.Error()
	} else {
		started := k.startTime(pod)
		age := time.Since(started)
		current, until := script.at(age)
		if until != never {
			k.queue.AddAfter(cache.MetaObjectToName(pod), until-age)
		}
		updated.Status = statusAt(pod, current, metav1.NewTime(started).Rfc3339Copy(), metav1.Now())
	}
	if equality.Semantic.DeepEqual(pod.Status, updated.Status) {
		return nil
	}
	_, err := k.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, updated, metav1.UpdateOptions{})
	return err
}

func (k *kubelet) startTime(pod *corev1.Pod) time.Time {
	name := cache.MetaObjectToName(pod)
	if k.starts[name].pod != pod.UID {
		at := time.Now()
		if pod.Status.StartTime != nil { // started before this process was
			at = pod.Status.StartTime.Time
		}
		k.starts[name] = start{pod: pod.UID, at: at}
	}
	return k.starts[name].at
}
