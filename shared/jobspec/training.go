package jobspec

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	training "github.com/kubeflow/training-operator/pkg/apis/kubeflow.org/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

var (
	runPolicyPath    = specPath.Child("runPolicy")
	minAvailablePath = runPolicyPath.Child("schedulingPolicy", "minAvailable")
	elasticPath      = specPath.Child("elasticPolicy")
)

// The roles that more than one kind has.
const (
	master training.ReplicaType = "Master"
	worker training.ReplicaType = "Worker"
)

// trainingKind is what tells training-operator's kinds apart.
type trainingKind struct {
	rolesPath *field.Path
	roles     []training.ReplicaType
	container string
}

var (
	pytorchKind = trainingKind{specPath.Child("pytorchReplicaSpecs"), []training.ReplicaType{master, worker}, training.PyTorchJobDefaultContainerName}
	paddleKind  = trainingKind{specPath.Child("paddleReplicaSpecs"), []training.ReplicaType{master, worker}, training.PaddleJobDefaultContainerName}
	tfKind      = trainingKind{specPath.Child("tfReplicaSpecs"), []training.ReplicaType{
		training.TFJobReplicaTypeChief, master, training.TFJobReplicaTypePS, worker, training.TFJobReplicaTypeEval,
	}, training.TFJobDefaultContainerName}
)

// ValidatePyTorchJob returns what keeps the job from running. training-operator's defaults are safe to apply only if that is nothing.
func ValidatePyTorchJob(job *training.PyTorchJob) field.ErrorList {
	replicas, errs := pytorchKind.validate(job.Name, job.Spec.PyTorchReplicaSpecs, &job.Spec.RunPolicy)
	if count, has := replicas[master]; has && count != 1 {
		errs = append(errs, field.Invalid(pytorchKind.rolesPath.Key(string(master)).Child("replicas"), count, "must be 1"))
	}
	if elastic := job.Spec.ElasticPolicy; elastic != nil {
		errs = append(errs, pytorchKind.validateElastic(replicas, elastic.MinReplicas, elastic.MaxReplicas)...)
		if elastic.NProcPerNode != nil && job.Spec.NprocPerNode != nil {
			errs = append(errs, field.Forbidden(elasticPath.Child("nProcPerNode"), "may not be set beside spec.nprocPerNode"))
		}
	}
	return errs
}

// ValidatePaddleJob is like ValidatePyTorchJob.
func ValidatePaddleJob(job *training.PaddleJob) field.ErrorList {
	replicas, errs := paddleKind.validate(job.Name, job.Spec.PaddleReplicaSpecs, &job.Spec.RunPolicy)
	if elastic := job.Spec.ElasticPolicy; elastic != nil {
		errs = append(errs, paddleKind.validateElastic(replicas, elastic.MinReplicas, elastic.MaxReplicas)...)
	}
	return errs
}

// ValidateTFJob is like ValidatePyTorchJob.
func ValidateTFJob(job *training.TFJob) field.ErrorList {
	replicas, errs := tfKind.validate(job.Name, job.Spec.TFReplicaSpecs, &job.Spec.RunPolicy)
	_, hasChief := replicas[training.TFJobReplicaTypeChief]
	if _, hasMaster := replicas[master]; hasChief && hasMaster {
		errs = append(errs, field.Forbidden(tfKind.rolesPath.Key(string(master)), "may not be set beside Chief"))
	}
	return append(errs, oneOf(specPath.Child("successPolicy"), ptr.Deref(job.Spec.SuccessPolicy, ""), training.SuccessPolicyAllWorkers)...)
}

// validate checks what the kinds have in common. It returns the replicas of each role, under the role's proper spelling.
func (k trainingKind) validate(name string, specs map[training.ReplicaType]*training.ReplicaSpec, policy *training.RunPolicy) (map[training.ReplicaType]int32, field.ErrorList) {
	errs, replicas := validateKubeflowName(name), map[training.ReplicaType]int32{}
	if len(specs) == 0 {
		return nil, append(errs, field.Required(k.rolesPath, "a job needs a role"))
	}
	var pods int64
	for _, spelling := range slices.Sorted(maps.Keys(specs)) {
		i := slices.IndexFunc(k.roles, func(role training.ReplicaType) bool { return strings.EqualFold(string(role), string(spelling)) })
		if i < 0 {
			errs = append(errs, field.NotSupported(k.rolesPath, spelling, k.roles))
			continue
		}
		role, spec := k.roles[i], ptr.Deref(specs[spelling], training.ReplicaSpec{})
		if _, seen := replicas[role]; seen {
			errs = append(errs, field.Duplicate(k.rolesPath, spelling))
		}
		replicas[role] = ptr.Deref(spec.Replicas, 1)
		pods += int64(replicas[role])
		errs = slices.Concat(errs, validatePodNames(name, string(role), replicas[role]), k.validateRole(k.rolesPath.Key(string(spelling)), &spec))
	}
	return replicas, slices.Concat(errs, validateSize(k.rolesPath, pods), validateRunPolicy(policy, pods))
}

func (k trainingKind) validateRole(path *field.Path, spec *training.ReplicaSpec) field.ErrorList {
	errs := slices.Concat(
		atLeast(path.Child("replicas"), spec.Replicas, 0),
		oneOf(path.Child("restartPolicy"), spec.RestartPolicy,
			training.RestartPolicyAlways, training.RestartPolicyOnFailure, training.RestartPolicyNever, training.RestartPolicyExitCode))
	if !slices.ContainsFunc(spec.Template.Spec.Containers, func(c corev1.Container) bool { return c.Name == k.container }) {
		errs = append(errs, field.Required(path.Child("template", "spec", "containers"), fmt.Sprintf("needs a container named %q", k.container)))
	}
	return errs
}

func (k trainingKind) validateElastic(replicas map[training.ReplicaType]int32, least, most *int32) field.ErrorList {
	errs := slices.Concat(atLeast(elasticPath.Child("minReplicas"), least, 0), atLeast(elasticPath.Child("maxReplicas"), most, ptr.Deref(least, 0)))
	if _, has := replicas[worker]; !has {
		errs = append(errs, field.Required(k.rolesPath.Key(string(worker)), "an elastic job needs workers"))
	}
	return errs
}

func validateRunPolicy(policy *training.RunPolicy, pods int64) field.ErrorList {
	return slices.Concat(
		oneOf(runPolicyPath.Child("cleanPodPolicy"), ptr.Deref(policy.CleanPodPolicy, ""),
			training.CleanPodPolicyNone, training.CleanPodPolicyRunning, training.CleanPodPolicyAll),
		oneOf(runPolicyPath.Child("managedBy"), ptr.Deref(policy.ManagedBy, ""), training.KubeflowJobsController, training.MultiKueueController),
		atLeast(runPolicyPath.Child("ttlSecondsAfterFinished"), policy.TTLSecondsAfterFinished, 0),
		atLeast(runPolicyPath.Child("activeDeadlineSeconds"), policy.ActiveDeadlineSeconds, 0),
		atLeast(runPolicyPath.Child("backoffLimit"), policy.BackoffLimit, 0),
		validateMinimum(minAvailablePath, ptr.Deref(policy.SchedulingPolicy, training.SchedulingPolicy{}).MinAvailable, pods))
}

// oneOf checks a field that may also be left empty.
func oneOf[T ~string](path *field.Path, value T, allowed ...T) field.ErrorList {
	if value != "" && !slices.Contains(allowed, value) {
		return field.ErrorList{field.NotSupported(path, value, allowed)}
	}
	return nil
}
