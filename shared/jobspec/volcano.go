package jobspec

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
)

var tasksPath = specPath.Child("tasks")

// ValidateVolcanoJob returns what keeps a Volcano Job from running, beyond what its CRD checks.
func ValidateVolcanoJob(job *batch.Job) field.ErrorList {
	job = job.DeepCopy()
	DefaultVolcanoJob(job)
	spec := &job.Spec
	if len(spec.Tasks) == 0 {
		return field.ErrorList{field.Required(tasksPath, "a job needs a task")}
	}
	var errs field.ErrorList
	var pods int64
	names := sets.New[string]()
	for i := range spec.Tasks {
		task, path := &spec.Tasks[i], tasksPath.Index(i)
		if names.Has(task.Name) {
			errs = append(errs, field.Duplicate(path.Child("name"), task.Name))
		}
		names.Insert(task.Name)
		pods += int64(task.Replicas)
		errs = append(errs, validateTask(path, job.Name, task)...)
	}
	if tooLarge := validateSize(tasksPath, pods); tooLarge != nil {
		return tooLarge
	}
	return slices.Concat(errs,
		validateMinimum(specPath.Child("minAvailable"), &spec.MinAvailable, pods),
		validateMinimum(specPath.Child("minSuccess"), spec.MinSuccess, pods),
		invalid(specPath.Child("queue"), spec.Queue, "goes into a label of each pod", content.IsLabelValue(spec.Queue)),
		validateNetwork(specPath, spec.NetworkTopology),
		validatePolicies(specPath.Child("policies"), spec.Policies),
		validateDependencies(spec.Tasks),
		validateVolumes(spec.Volumes),
		validatePlugins(job, names))
}

func validateTask(path *field.Path, job string, task *batch.TaskSpec) field.ErrorList {
	return slices.Concat(
		validatePodNames(job, task.Name, task.Replicas),
		atLeast(path.Child("replicas"), &task.Replicas, 0),
		validateMinimum(path.Child("minAvailable"), task.MinAvailable, int64(task.Replicas)),
		requireContainers(path, &task.Template),
		validatePolicies(path.Child("policies"), task.Policies),
		validatePartitions(path, task))
}

func validatePartitions(path *field.Path, task *batch.TaskSpec) field.ErrorList {
	policy := task.PartitionPolicy
	if policy == nil {
		return nil
	}
	errs, size := validateNetwork(path.Child("partitionPolicy"), policy.NetworkTopology), int64(policy.PartitionSize)
	if want := int64(policy.TotalPartitions) * size; want != int64(task.Replicas) {
		errs = append(errs, field.Invalid(path.Child("replicas"), task.Replicas, fmt.Sprintf("must be totalPartitions times partitionSize, which is %d", want)))
	}
	if want := int64(policy.MinPartitions) * size; want > 0 && want != int64(*task.MinAvailable) {
		errs = append(errs, field.Invalid(path.Child("minAvailable"), *task.MinAvailable, fmt.Sprintf("must be minPartitions times partitionSize, which is %d", want)))
	}
	return errs
}

func validateNetwork(parent *field.Path, network *batch.NetworkTopologySpec) field.ErrorList {
	if network != nil && network.HighestTierAllowed != nil && network.HighestTierName != "" {
		return field.ErrorList{field.Forbidden(parent.Child("networkTopology", "highestTierName"), "may not be set beside highestTierAllowed")}
	}
	return nil
}

// validateDependencies finds the tasks that wait for what will never come.
func validateDependencies(tasks []batch.TaskSpec) (errs field.ErrorList) {
	index := map[string]int{}
	for i := range tasks {
		index[tasks[i].Name] = i
	}
	var trail []string
	visited, onTrail := make([]bool, len(tasks)), make([]bool, len(tasks))
	var visit func(i int)
	visit = func(i int) {
		if visited[i] || tasks[i].DependsOn == nil {
			return
		}
		visited[i] = true
		onTrail[i] = true
		trail = append(trail, tasks[i].Name)
		for n, name := range tasks[i].DependsOn.Name {
			path := tasksPath.Index(i).Child("dependsOn", "name").Index(n)
			switch next, exists := index[name]; {
			case !exists:
				errs = append(errs, field.Invalid(path, name, "the job has no such task"))
			case !onTrail[next]:
				visit(next)
			case len(errs) == 0: // a tangle can hold more cycles than anybody would read
				cycle := strings.Join(trail[slices.Index(trail, name):], " -> ")
				errs = append(errs, field.Invalid(path, name, "closes a dependency cycle: "+cycle+" -> "+name))
			}
		}
		onTrail[i], trail = false, trail[:len(trail)-1]
	}
	for i := range tasks {
		visit(i)
	}
	return errs
}

// validateVolumes allows both a claim and its name, since the controller names the claims that it makes.
func validateVolumes(volumes []batch.VolumeSpec) (errs field.ErrorList) {
	mounted := sets.New[string]()
	for i, volume := range volumes {
		path := specPath.Child("volumes").Index(i)
		if mounted.Has(volume.MountPath) {
			errs = append(errs, field.Duplicate(path.Child("mountPath"), volume.MountPath))
		}
		mounted.Insert(volume.MountPath)
		if name := volume.VolumeClaimName; name != "" {
			errs = append(errs, invalid(path.Child("volumeClaimName"), name, "cannot name a claim", validation.IsDNS1123Subdomain(name))...)
		} else if volume.VolumeClaim == nil {
			errs = append(errs, field.Required(path, "needs a volumeClaimName or a volumeClaim"))
		}
	}
	return errs
}

func validatePlugins(job *batch.Job, tasks sets.Set[string]) (errs field.ErrorList) {
	for _, name := range slices.Sorted(maps.Keys(job.Spec.Plugins)) {
		if !slices.Contains(pluginNames, name) {
			errs = append(errs, field.NotSupported(pluginsPath, name, pluginNames))
		}
	}
	plugins, _ := ParsePlugins(job.Spec.Plugins)
	if plugins.SVC != nil && strings.Contains(job.Name, ".") {
		errs = append(errs, field.Invalid(namePath, job.Name, "may have no dot, since the svc plugin makes host names of it"))
	}
	if mpi := plugins.MPI; mpi != nil && !tasks.Has(mpi.Master) {
		errs = append(errs, field.Invalid(pluginsPath.Key("mpi"), mpi.Master, "the job has no such task to be the master; name one with --master"))
	}
	return errs
}
