package review

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	bus "volcano.sh/apis/pkg/apis/bus/v1alpha1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/jobspec"
)

var queues = scheduling.SchemeGroupVersion.WithResource("queues")

// defaultQueue is all that is done to a Queue. None is refused, since a child may be applied before its parent.
func defaultQueue(queue, _ *scheduling.Queue) {
	spec := &queue.Spec
	spec.Weight, spec.Reclaimable = cmp.Or(spec.Weight, 1), cmp.Or(spec.Reclaimable, new(true))
	if queue.Name != events.RootQueue {
		spec.Parent = cmp.Or(spec.Parent, events.RootQueue)
	}
}

var volcanoJobs = kind[batch.Job]{
	name:           events.KindVolcano,
	resource:       batch.SchemeGroupVersion.WithResource("jobs"),
	setDefaults:    defaultVolcanoJob,
	validate:       jobspec.ValidateVolcanoJob,
	describe:       describeVolcanoJob,
	validateChange: validateVolcanoChange,
}

// defaultVolcanoJob runs on updates too, because applying the same manifest again replaces its lists whole.
func defaultVolcanoJob(job, old *batch.Job) {
	jobspec.DefaultVolcanoJob(job)
	if old == nil {
		return
	}
	// The manifest does not know the name of a claim that the controller made, and the job must not lose its data.
	for i := range min(len(job.Spec.Volumes), len(old.Spec.Volumes)) {
		if volume := &job.Spec.Volumes[i]; volume.VolumeClaim != nil {
			volume.VolumeClaimName = cmp.Or(volume.VolumeClaimName, old.Spec.Volumes[i].VolumeClaimName)
		}
	}
}

func describeVolcanoJob(job *batch.Job) outline {
	described := outline{queue: queueChoice{name: cmp.Or(job.Spec.Queue, scheduling.DefaultQueue), path: specPath.Child("queue")}}
	_, described.warnings = jobspec.ParsePlugins(job.Spec.Plugins)
	described.warnings = append(described.warnings, idlePolicies(specPath, job.Spec.Policies)...)
	for i, task := range job.Spec.Tasks {
		path := specPath.Child("tasks").Index(i)
		described.templates = append(described.templates, template{path, task.Template})
		described.warnings = append(described.warnings, idlePolicies(path, task.Policies)...)
	}
	return described
}

// idlePolicies warns of what Volcano accepts, and never acts on.
func idlePolicies(owner *field.Path, policies []batch.LifecyclePolicy) (warnings []string) {
	for i, policy := range policies {
		if policy.Timeout == nil && (policy.Event == bus.PodPendingEvent || slices.Contains(policy.Events, bus.PodPendingEvent)) {
			warnings = append(warnings, fmt.Sprintf("%s: PodPending has no effect without a timeout", owner.Child("policies").Index(i)))
		}
	}
	return warnings
}

func validateVolcanoChange(job, old *batch.Job) (errs field.ErrorList) {
	if old == nil {
		for i, volume := range job.Spec.Volumes {
			if volume.VolumeClaim != nil && volume.VolumeClaimName != "" {
				errs = append(errs, field.Forbidden(specPath.Child("volumes").Index(i).Child("volumeClaimName"),
					"names an existing claim, so it may not be set beside volumeClaim, which makes a new one"))
			}
		}
		return errs
	}
	if len(jobspec.ValidateVolcanoJob(old)) > 0 && old.Status.Running+old.Status.Pending == 0 {
		return nil // it got in while Muster was down, and has to be mended before it can start
	}
	if len(job.Spec.Tasks) != len(old.Spec.Tasks) {
		return field.ErrorList{field.Forbidden(specPath.Child("tasks"), "tasks may not be added or removed")}
	}
	job, allowed := job.DeepCopy(), old.DeepCopy()
	jobspec.DefaultVolcanoJob(job)
	jobspec.DefaultVolcanoJob(allowed)
	allowed.Spec.MinAvailable, allowed.Spec.PriorityClassName = job.Spec.MinAvailable, job.Spec.PriorityClassName
	for i, task := range job.Spec.Tasks {
		allowed.Spec.Tasks[i].Replicas, allowed.Spec.Tasks[i].MinAvailable = task.Replicas, task.MinAvailable
	}
	for i := range min(len(job.Spec.Volumes), len(allowed.Spec.Volumes)) {
		volume := &allowed.Spec.Volumes[i]
		volume.VolumeClaimName = cmp.Or(volume.VolumeClaimName, job.Spec.Volumes[i].VolumeClaimName)
	}
	for _, path := range changedFields(specPath, allowed.Spec, job.Spec) {
		errs = append(errs, field.Forbidden(path, "only replicas, minAvailable and priorityClassName may change once a job exists"))
	}
	return errs
}
