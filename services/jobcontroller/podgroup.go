package jobcontroller

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/notices"
)

// groupHandle leaves the live PodGroup undecoded, so that one with values that Go's type refuses can be repaired and deleted.
func (s *site) groupHandle(group *scheduling.PodGroup) handle {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(group)
	if err != nil {
		panic(err) // only a type that JSON cannot hold fails
	}
	want := &unstructured.Unstructured{Object: fields}
	want.SetGroupVersionKind(notices.PodGroup)
	client := groupClient{s.kube.Dynamic.Resource(kube.PodGroups).Namespace(s.job.Namespace)}
	return typed[*unstructured.Unstructured]{kind: want.GetKind(), client: client, want: want, amend: amendGroup}
}

// amendGroup keeps a queue that a webhook has put in the place of the default one.
func amendGroup(live, want *unstructured.Unstructured) {
	queue, has, _ := unstructured.NestedString(live.Object, "spec", "queue")
	live.Object["spec"] = runtime.DeepCopyJSONValue(want.Object["spec"])
	if wanted, _, _ := unstructured.NestedString(want.Object, "spec", "queue"); has && wanted == scheduling.DefaultQueue {
		_ = unstructured.SetNestedField(live.Object, queue, "spec", "queue") // the spec is an object
	}
}

// groupClient gives the dynamic client the methods of a typed one.
type groupClient struct{ api dynamic.ResourceInterface }

func (c groupClient) Get(ctx context.Context, name string, options metav1.GetOptions) (*unstructured.Unstructured, error) {
	return c.api.Get(ctx, name, options)
}

func (c groupClient) Create(ctx context.Context, group *unstructured.Unstructured, options metav1.CreateOptions) (*unstructured.Unstructured, error) {
	return c.api.Create(ctx, group, options)
}

func (c groupClient) Update(ctx context.Context, group *unstructured.Unstructured, options metav1.UpdateOptions) (*unstructured.Unstructured, error) {
	return c.api.Update(ctx, group, options)
}

func (c groupClient) Delete(ctx context.Context, name string, options metav1.DeleteOptions) error {
	return c.api.Delete(ctx, name, options)
}
