package watcher

import (
	"fmt"
	"maps"
	"slices"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/jobkind"
)

func describeVolcanoJob(fact *events.Job, job *batch.Job) {
	spec := &job.Spec
	fact.Minimum, fact.MinSuccess, fact.MaxRetry = int(spec.MinAvailable), int(ptr.Deref(spec.MinSuccess, 0)), int(spec.MaxRetry)
	fact.Policies, fact.Plugins = policiesOf(spec.Policies), slices.Sorted(maps.Keys(spec.Plugins))
	fact.TTL, fact.Clean = seconds(spec.TTLSecondsAfterFinished), mpi.CleanPodPolicyRunning
	for _, volume := range spec.Volumes {
		fact.Claims = append(fact.Claims, volume.VolumeClaimName)
	}
	for i := range spec.Tasks {
		from := &spec.Tasks[i]
		task := taskOf(from.Name, from.Replicas, &from.Template)
		task.Minimum, task.MaxRestarts, task.Policies = int(*from.MinAvailable), max(0, int(from.MaxRetry)), policiesOf(from.Policies)
		task.PlacedElsewhere = isPlacedElsewhere(&from.Template, spec.SchedulerName)
		if from.PartitionPolicy != nil {
			task.PartitionSize = int(from.PartitionPolicy.PartitionSize)
		}
		if from.DependsOn != nil && len(from.DependsOn.Name) > 0 {
			task.DependsOn, task.DependsOnAny = from.DependsOn.Name, from.DependsOn.Iteration == batch.IterationAny
			task.Template = promisedTemplate(job, i)
		}
		fact.Tasks = append(fact.Tasks, task)
	}
	promiseDependents(fact)
}

// promiseDependents counts the pods that the minimum needs of the tasks that wait for others.
func promiseDependents(job *events.Job) {
	lacking, ownMinimums := job.Minimum, job.TaskMinimumsApply()
	for i := range job.Tasks {
		if task := &job.Tasks[i]; task.DependsOn == nil {
			lacking -= task.Replicas
		} else if ownMinimums {
			task.Promised = task.Minimum
			lacking -= task.Minimum
		}
	}
	for i := range job.Tasks {
		if task := &job.Tasks[i]; task.DependsOn != nil && lacking > 0 {
			more := min(lacking, task.Replicas-task.Promised)
			task.Promised, lacking = task.Promised+more, lacking-more
		}
	}
}

// promisedTemplate is what the task's pods will be like, as far as they are alike.
func promisedTemplate(job *batch.Job, index int) events.Template {
	task := &job.Spec.Tasks[index]
	pod := podFromTemplate(&task.Template, map[string]string{
		batch.JobNameKey: job.Name, batch.JobNamespaceKey: job.Namespace, batch.QueueNameKey: job.Spec.Queue, batch.TaskSpecKey: task.Name,
	})
	for _, volume := range job.Spec.Volumes {
		claim := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: volume.VolumeClaimName}
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: claim}})
	}
	template := promisedFrom(pod, jobkind.Named(events.KindVolcano).Resource, job.Name, fmt.Sprintf(".spec.tasks[%d].template", index))
	template.Role, template.Source.PriorityClass = task.Name, job.Spec.PriorityClassName
	return template
}

func policiesOf(policies []batch.LifecyclePolicy) (converted []events.Policy) {
	for _, from := range policies {
		policy := events.Policy{Events: from.Events, ExitCode: int(ptr.Deref(from.ExitCode, 0)), Action: from.Action}
		if from.Event != "" {
			policy.Events = append(slices.Clip(policy.Events), from.Event)
		}
		if from.Timeout != nil {
			policy.Timeout = &from.Timeout.Duration
		}
		converted = append(converted, policy)
	}
	return converted
}
