package chaos

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
)

var oddTimes = map[string]string{"lower-case": "2027-01-02t03:04:05z", "year-10000": "9999-12-31T23:59:59-01:00"}

// createOdd makes what the API server admits, and Go's types refuse or choke on. Healing deletes it.
func createOdd(manifest string) injector {
	return func(ctx context.Context, r *run, _ target) (func() error, error) {
		objects, err := render(manifest, oddTimes)
		if err != nil {
			return nil, err
		}
		err = r.workload.create(ctx, objects)
		for _, object := range objects {
			err = errors.Join(err, r.workload.writeStatus(ctx, object))
		}
		// The first is the namespace, which would be slow to go.
		return func() error { return r.workload.remove(ctx, objects[1:]) }, err
	}
}

// restartAmidOddObjects has them come in a first list, and not in a watch.
func restartAmidOddObjects(ctx context.Context, r *run, t target) (func() error, error) {
	restart, err := signal("TERM")(ctx, r, t)
	if err != nil {
		return nil, err
	}
	heal, err := createOdd("odd.yaml")(ctx, r, nil)
	return heal, errors.Join(err, restart())
}

// writeStatus adds what a create drops, for the kinds whose status is a subresource.
func (w *workload) writeStatus(ctx context.Context, object *unstructured.Unstructured) error {
	status, has := object.Object["status"]
	if !has {
		return nil
	}
	patch, err := json.Marshal(map[string]any{"status": status})
	if err != nil {
		return err
	}
	return persist(ctx, func() error {
		_, err := w.client(object).Patch(ctx, object.GetName(), types.MergePatchType, patch, metav1.PatchOptions{}, "status")
		return ignore(err, apierrors.IsNotFound)
	})
}
