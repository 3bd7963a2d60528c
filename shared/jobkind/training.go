package jobkind

import (
	training "github.com/kubeflow/training-operator/pkg/apis/kubeflow.org/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The roles that more than one of training-operator's kinds has.
const (
	Master training.ReplicaType = "Master"
	Worker training.ReplicaType = "Worker"
)

// Training is what PaddleJob, PyTorchJob and TFJob have in common.
type Training struct {
	Roles map[training.ReplicaType]*training.ReplicaSpec
	training.RunPolicy
}

// TrainingOf returns that part of a decoded job of one of those kinds.
func TrainingOf(job metav1.Object) Training {
	switch job := job.(type) {
	case *training.PaddleJob:
		return Training{job.Spec.PaddleReplicaSpecs, job.Spec.RunPolicy}
	case *training.PyTorchJob:
		return Training{job.Spec.PyTorchReplicaSpecs, job.Spec.RunPolicy}
	case *training.TFJob:
		return Training{job.Spec.TFReplicaSpecs, job.Spec.RunPolicy}
	}
	return Training{}
}

// Leader is the role that the job runs and succeeds with.
func (t Training) Leader() training.ReplicaType {
	for _, role := range []training.ReplicaType{training.TFJobReplicaTypeChief, Master} {
		if t.Roles[role] != nil {
			return role
		}
	}
	return Worker
}

// Replicas counts the pods of all roles.
func (t Training) Replicas() (total int) {
	for _, role := range t.Roles {
		total += int(*role.Replicas)
	}
	return total
}
