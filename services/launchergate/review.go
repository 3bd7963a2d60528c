package launchergate

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strconv"

	admissionv1 "k8s.io/api/admission/v1"
	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/kube"
)

// maxReviewBytes has room for two copies of the largest object.
const maxReviewBytes = 8 << 20

// ServeHTTP answers the API server's review of an attempt to start a launcher. It fails closed.
func (w *Webhook) ServeHTTP(out http.ResponseWriter, in *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(http.MaxBytesReader(out, in.Body, maxReviewBytes)).Decode(&review); err != nil || review.Request == nil {
		http.Error(out, "the body is not an AdmissionReview with a request", http.StatusBadRequest)
		return
	}
	patch, err := w.hold(in.Context(), review.Request)
	response := &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: err == nil}
	if err != nil {
		response.Result = &metav1.Status{Message: err.Error()}
	} else if patch != nil {
		response.Patch, response.PatchType = events.JSON(patch), new(admissionv1.PatchTypeJSONPatch)
	}
	out.Header().Set("Content-Type", "application/json")
	_, _ = out.Write(events.JSON(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: response}))
}

// hold returns the patch that keeps a gated launcher suspended, or nil to let
// the update through. The patch is the same every time within a generation, so
// the operator's repeats change nothing and start no loop.
func (w *Webhook) hold(ctx context.Context, request *admissionv1.AdmissionRequest) ([]kube.PatchOp, error) {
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
	job, err := w.kube.MPI.KubeflowV2beta1().MPIJobs(request.Namespace).Get(ctx, owner.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || (err == nil && (job.UID != owner.UID || !kube.IsGated(job))) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the launcher policy of MPIJob %s: %w", owner.Name, err)
	}
	annotations := map[string]string{}
	maps.Copy(annotations, updated.Annotations)
	annotations[events.SyncedAnnotation] = strconv.FormatInt(job.Generation, 10)
	return []kube.PatchOp{kube.Add("/spec/suspend", true), kube.Add("/metadata/annotations", annotations)}, nil
}
