package kube

import (
	"encoding/json"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// GateManager is the field manager of launcher-gate's writes, which tells them from the operator's.
const GateManager = "muster-launcher-gate"

// HasSlipped reports whether a launcher Job is about to make its pod after
// another than the gate lifted its suspension. One that was made unsuspended has not slipped.
func HasSlipped(job *batchv1.Job) bool {
	status := &job.Status
	succeeded := status.Succeeded > 0 || (status.UncountedTerminatedPods != nil && len(status.UncountedTerminatedPods.Succeeded) > 0)
	if ptr.Deref(job.Spec.Suspend, false) || job.Generation <= 1 || status.Active > 0 || succeeded {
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
