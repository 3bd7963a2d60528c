package chaos

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/jsonpath"

	"github.com/muster-scheduler/muster/tests/sandbox/kubelet"
)

// workload plays the users, who submit jobs, and the training programs, which end only once their gang has run.
type workload struct {
	kube      kubernetes.Interface
	dynamic   dynamic.Interface
	checker   *checker
	completed atomic.Int64
}

func newWorkload(config *rest.Config, checker *checker) *workload {
	return &workload{kube: kubernetes.NewForConfigOrDie(config), dynamic: dynamic.NewForConfigOrDie(config), checker: checker}
}

// live takes a job from its submission to its deletion.
func (w *workload) live(ctx context.Context, j job) error {
	objects, err := w.start(ctx, j)
	if err != nil {
		return err
	}
	time.Sleep(j.trains)
	if err := w.finish(ctx, j, objects); err != nil {
		return err
	}
	w.completed.Add(1)
	return nil
}

// finish lets a running job's pods succeed, sees that the job does, and deletes it.
func (w *workload) finish(ctx context.Context, j job, objects []*unstructured.Unstructured) (err error) {
	succeed := []byte(annotation(kubelet.SucceedAfterAnnotation, "0s"))
	for _, pod := range w.checker.end(j.Name) {
		err = errors.Join(err, persist(ctx, func() error {
			_, err := w.kube.CoreV1().Pods(metav1.NamespaceDefault).Patch(ctx, pod, types.MergePatchType, succeed, metav1.PatchOptions{})
			return ignore(err, apierrors.IsNotFound)
		}))
	}
	return errors.Join(err, w.awaitSuccess(ctx, j, objects[0]), w.remove(ctx, objects))
}

// startBystanders returns when a job of each kind runs, with a function that finishes them.
// The other jobs end within seconds, before a successor or a new log could do them harm.
func (w *workload) startBystanders(ctx context.Context) (finish func() error, err error) {
	starting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	running := map[job][]*unstructured.Unstructured{}
	for i, k := range kinds {
		j := job{kind: k, Name: fmt.Sprint("bystander-", i), Workers: 2}
		if running[j], err = w.start(starting, j); err != nil {
			return nil, err
		}
	}
	return func() (err error) {
		for j, objects := range running {
			err = errors.Join(err, w.finish(ctx, j, objects))
		}
		return err
	}, nil
}

// probe returns as soon as a job runs, with a function that deletes it.
func (w *workload) probe(ctx context.Context, j job) (remove func() error, err error) {
	objects, err := w.start(ctx, j)
	return func() error { w.checker.end(j.Name); return w.remove(ctx, objects) }, err
}

// start submits a job, and returns when it runs.
func (w *workload) start(ctx context.Context, j job) ([]*unstructured.Unstructured, error) {
	runs := w.checker.expect(j.Name, j.Workers, j.Gated)
	objects, err := w.submit(ctx, j)
	if err != nil {
		return nil, err
	}
	select {
	case <-runs:
		return objects, nil
	case <-ctx.Done():
		return nil, fmt.Errorf("%s %s never ran", objects[0].GetKind(), j.Name)
	}
}

func (w *workload) submit(ctx context.Context, j job) ([]*unstructured.Unstructured, error) {
	objects, err := j.objects()
	if err == nil {
		err = w.create(ctx, objects)
	}
	if err == nil && j.resumed {
		err = w.resume(ctx, objects[0])
	}
	return objects, err
}

func (w *workload) create(ctx context.Context, objects []*unstructured.Unstructured) (err error) {
	for _, object := range objects {
		err = errors.Join(err, persist(ctx, func() error {
			_, err := w.client(object).Create(ctx, object, metav1.CreateOptions{})
			return ignore(err, apierrors.IsAlreadyExists)
		}))
	}
	return err
}

// resume waits for the operator to make the launcher, which is then held by nothing but the gate.
func (w *workload) resume(ctx context.Context, job *unstructured.Unstructured) error {
	return persist(ctx, func() error {
		_, err := w.kube.BatchV1().Jobs(metav1.NamespaceDefault).Get(ctx, job.GetName()+"-launcher", metav1.GetOptions{})
		if err == nil {
			_, err = w.client(job).Patch(ctx, job.GetName(), types.MergePatchType, []byte(`{"spec": {"runPolicy": {"suspend": false}}}`), metav1.PatchOptions{})
		}
		return err
	})
}

func (w *workload) awaitSuccess(ctx context.Context, j job, object *unstructured.Unstructured) error {
	done := jsonpath.New(j.Name).AllowMissingKeys(true)
	if err := done.Parse(j.done); err != nil {
		return err
	}
	return persist(ctx, func() error {
		live, err := w.client(object).Get(ctx, j.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		var found bytes.Buffer
		if err := done.Execute(&found, live.Object); err != nil || found.Len() > 0 {
			return err
		}
		return fmt.Errorf("the pods of %s %s have succeeded, and its status is %v", live.GetKind(), j.Name, live.Object["status"])
	})
}

func (w *workload) remove(ctx context.Context, objects []*unstructured.Unstructured) (err error) {
	for _, object := range objects {
		err = errors.Join(err, persist(ctx, func() error {
			return ignore(w.client(object).Delete(ctx, object.GetName(), metav1.DeleteOptions{}), apierrors.IsNotFound)
		}))
	}
	return err
}

func (w *workload) client(object *unstructured.Unstructured) dynamic.ResourceInterface {
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	if kind := object.GetKind(); kind == "Queue" || kind == "Namespace" {
		return w.dynamic.Resource(resource)
	}
	return w.dynamic.Resource(resource).Namespace(cmp.Or(object.GetNamespace(), metav1.NamespaceDefault))
}

func ignore(err error, harmless func(error) bool) error {
	if harmless(err) {
		return nil
	}
	return err
}

// persist tries until it succeeds, at pauses that grow to a second. If the context ends first, it returns the last cause.
func persist(ctx context.Context, try func() error) error {
	pauses := wait.Backoff{Duration: 100 * time.Millisecond, Factor: 3, Steps: 3, Cap: time.Second}
	var cause error
	ended := pauses.DelayFunc().Until(ctx, true, true, func(context.Context) (bool, error) {
		err := try()
		if ctx.Err() == nil {
			cause = err
		}
		return err == nil, nil
	})
	if ended == nil {
		return nil
	}
	return errors.Join(cause, ended)
}
