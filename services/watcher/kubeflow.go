package watcher

import (
	"strconv"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/jobkind"
	"github.com/muster-scheduler/muster/shared/kube"
)

func projectMPIJob(job *mpi.MPIJob) *events.MPIJob {
	fact := &events.MPIJob{
		Object: identify(job), Generation: job.Generation,
		Gated: kube.IsGated(job), Active: kube.IsActive(job), Workers: kube.Workers(job), Job: modelOfMPIJob(job),
	}
	if launcher := job.Spec.MPIReplicaSpecs[mpi.MPIReplicaTypeLauncher]; launcher != nil && fact.Gated {
		pod := podFromTemplate(&launcher.Template, map[string]string{
			mpi.OperatorNameLabel: mpi.OperatorName, mpi.JobNameLabel: job.Name, mpi.JobRoleLabel: events.LauncherRole,
		})
		fact.Launcher = promisedFrom(pod, jobkind.Named(events.KindMPI).Resource, job.Name, ".spec.mpiReplicaSpecs.Launcher.template")
	}
	return fact
}

func projectLauncher(job *batchv1.Job) *events.Launcher {
	owner := owningMPIJob(job)
	if owner == "" || job.DeletionTimestamp != nil {
		return nil
	}
	synced, _ := strconv.ParseInt(job.Annotations[events.SyncedAnnotation], 10, 64) // anything else matches no generation
	fact := &events.Launcher{
		Object: identify(job), MPIJob: owner, Suspended: ptr.Deref(job.Spec.Suspend, false), SyncedGeneration: synced, Failures: int(job.Status.Failed),
		Slipped: kube.HasSlipped(job), Ungated: kube.RunsUngated(job),
	}
	for _, c := range job.Status.Conditions {
		if c.Status == corev1.ConditionTrue && c.Type == batchv1.JobFailed {
			fact.Finished, fact.Failure = true, &events.Failure{Reason: clip(c.Reason), Message: clip(c.Message)}
		} else if c.Status == corev1.ConditionTrue && c.Type == batchv1.JobComplete {
			fact.Finished = true
		}
	}
	return fact
}

func owningMPIJob(object metav1.Object) types.UID {
	if kube.OwningMPIJob(object) != nil {
		return controllerOf(object).UID
	}
	return ""
}
