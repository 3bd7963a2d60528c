package launchergate

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strconv"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	"gomodules.xyz/jsonpatch/v2"
	registration "k8s.io/api/admissionregistration/v1"
	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/webhook"
)

// FieldManager names the webhook's configuration, and marks the gate's own writes so that they pass it.
const FieldManager = "muster-launcher-gate"

// Webhook keeps gated launchers suspended. It fails closed, and so sees nothing but attempts to start a launcher.
func Webhook(clients *kube.Clients) webhook.Configuration {
	return webhook.Configuration{Name: FieldManager, WhenDown: registration.Fail, Mutating: []webhook.Hook{{
		Name:       "launcher-gate",
		Resource:   batchv1.SchemeGroupVersion.WithResource("jobs"),
		Operations: []registration.OperationType{registration.Update},
		Conditions: map[string]string{
			"starts":       `oldObject.spec.?suspend.orValue(false) && !object.spec.?suspend.orValue(false)`,
			"is-launcher":  fmt.Sprintf(`object.metadata.?ownerReferences.orValue([]).exists(o, o.kind == %q && o.apiVersion == %q)`, mpi.Kind, mpi.SchemeGroupVersion),
			"not-the-gate": fmt.Sprintf(`request.?options.?fieldManager.orValue("") != %q`, FieldManager),
		},
		Review: func(ctx context.Context, request admission.Request) admission.Response {
			patch, err := hold(ctx, clients, request)
			if err != nil {
				return admission.Denied(err.Error())
			}
			return admission.Patched("", patch...)
		},
	}}}
}

// hold returns the patch that keeps a gated launcher suspended, or nil to let
// the update through. The patch is the same every time within a generation, so
// the operator's repeats change nothing and start no loop.
func hold(ctx context.Context, clients *kube.Clients, request admission.Request) ([]jsonpatch.Operation, error) {
	var old, updated batchv1.Job
	if err := json.Unmarshal(request.OldObject.Raw, &old); err != nil {
		return nil, fmt.Errorf("reading the old Job: %w", err)
	}
	if err := json.Unmarshal(request.Object.Raw, &updated); err != nil {
		return nil, fmt.Errorf("reading the Job: %w", err)
	}
	owner := kube.OwningMPIJob(&updated)
	if owner == nil || !ptr.Deref(old.Spec.Suspend, false) {
		return nil, nil
	}
	job, err := clients.MPI.KubeflowV2beta1().MPIJobs(request.Namespace).Get(ctx, owner.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || (err == nil && (job.UID != owner.UID || !kube.IsGated(job))) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the launcher policy of MPIJob %s: %w", owner.Name, err)
	}
	annotations := map[string]string{}
	maps.Copy(annotations, updated.Annotations)
	annotations[events.SyncedAnnotation] = strconv.FormatInt(job.Generation, 10)
	return []jsonpatch.Operation{jsonpatch.NewOperation("add", "/spec/suspend", true), jsonpatch.NewOperation("add", "/metadata/annotations", annotations)}, nil
}
