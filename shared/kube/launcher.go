package kube

import (
	"encoding/json"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// GateManager is the field manager of launcher-gate's writes, which tells them from the operator's.
const GateManager = "muster-launcher-gate"

// HasSlipped reports whether a launcher Job is about to make its pod after another than the gate lifted its suspension.
func HasSlipped(job *batchv1.Job) bool {
	status := &job.Status
	succeeded := status.Succeeded > 0 || (status.UncountedTerminatedPods != nil && len(status.UncountedTerminatedPods.Succeeded) > 0)
	return status.Active == 0 && !succeeded && isResumedByAnother(job)
}

// RunsUngated reports whether a launcher Job has a pod though the gate never released it, as one from before Muster may.
func RunsUngated(job *batchv1.Job) bool { return job.Status.Active > 0 && isResumedByAnother(job) }

// isResumedByAnother is false for a Job that was made unsuspended.
func isResumedByAnother(job *batchv1.Job) bool {
	if ptr.Deref(job.Spec.Suspend, false) || job.Generation <= 1 {
		return false
	}
	others := false
	for _, entry := range job.ManagedFields {
		if managesSuspend(entry) {
			if entry.Manager == GateManager {
				return false
			}
			others = true
		}
	}
	return others
}

func managesSuspend(entry metav1.ManagedFieldsEntry) bool {
	var fields struct {
		Spec struct {
			Suspend *struct{} `json:"f:suspend"`
		} `json:"f:spec"`
	}
	return entry.FieldsV1 != nil && json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) == nil && fields.Spec.Suspend != nil
}
