package watcher

import (
	"maps"
	"slices"
	"strconv"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/kube"
)

func projectMPIJob(job *mpi.MPIJob) *events.MPIJob {
	fact := &events.MPIJob{
		Object: identify(job), Generation: job.Generation,
		Gated: kube.IsGated(job), Active: kube.IsActive(job), Workers: kube.Workers(job),
	}
	if launcher := job.Spec.MPIReplicaSpecs[mpi.MPIReplicaTypeLauncher]; launcher != nil && fact.Gated {
		fact.Launcher = needsOf(podFromTemplate(&launcher.Template))
	}
	return fact
}

// podFromTemplate applies the API server's defaults that bear on placement.
func podFromTemplate(template *corev1.PodTemplateSpec) *corev1.Pod {
	pod := &corev1.Pod{Spec: *template.Spec.DeepCopy()}
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			requestLimits(&containers[i].Resources)
			for j := range containers[i].Ports {
				if port := &containers[i].Ports[j]; pod.Spec.HostNetwork {
					port.HostPort = port.ContainerPort
				}
			}
		}
	}
	if pod.Spec.Resources != nil {
		requestLimits(pod.Spec.Resources)
	}
	return pod
}

func requestLimits(resources *corev1.ResourceRequirements) {
	requests := corev1.ResourceList{}
	maps.Copy(requests, resources.Limits)
	maps.Copy(requests, resources.Requests)
	resources.Requests = requests
}

func projectLauncher(job *batchv1.Job) *events.Launcher {
	owner := owningMPIJob(job)
	if owner == "" || job.DeletionTimestamp != nil {
		return nil
	}
	synced, _ := strconv.ParseInt(job.Annotations[events.SyncedAnnotation], 10, 64) // anything else matches no generation
	return &events.Launcher{
		Object: identify(job), MPIJob: owner, Suspended: ptr.Deref(job.Spec.Suspend, false), SyncedGeneration: synced,
		Finished: slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
			return c.Status == corev1.ConditionTrue && (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed)
		}),
	}
}

func owningMPIJob(object metav1.Object) types.UID {
	if owner := kube.OwningMPIJob(object); owner != nil {
		return owner.UID
	}
	return ""
}
