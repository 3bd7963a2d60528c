package jobspec

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	training "github.com/kubeflow/training-operator/pkg/apis/kubeflow.org/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

var (
	runPolicyPath    = specPath.Child("runPolicy")
	minAvailablePath = runPolicyPath.Child("schedulingPolicy", "minAvailable")
	elasticPath      = specPath.Child("elasticPolicy")
)

// The roles that more than one of training-operator's kinds has.
const (
	Master training.ReplicaType = "Master"
	Worker training.ReplicaType = "Worker"
)

// Training is what PaddleJob, PyTorchJob and TFJob have in common. It points into the job.
type Training struct {
	*training.RunPolicy
	Roles map[training.ReplicaType]*training.ReplicaSpec
	// RolesPath is the field that has the roles.
	RolesPath *field.Path
	// DefaultRestart is the restart policy of a role that names none.
	DefaultRestart training.RestartPolicy

	knownRoles []training.ReplicaType
	container  string
}

// TrainingOf returns that part of a job of one of those kinds.
func TrainingOf(job metav1.Object) Training {
	switch job := job.(type) {
	case *training.PaddleJob:
		return Training{
			RunPolicy: &job.Spec.RunPolicy, Roles: job.Spec.PaddleReplicaSpecs, RolesPath: specPath.Child("paddleReplicaSpecs"),
			DefaultRestart: training.PaddleJobDefaultRestartPolicy, container: training.PaddleJobDefaultContainerName,
			knownRoles: []training.ReplicaType{Master, Worker},
		}
	case *training.PyTorchJob:
		return Training{
			RunPolicy: &job.Spec.RunPolicy, Roles: job.Spec.PyTorchReplicaSpecs, RolesPath: specPath.Child("pytorchReplicaSpecs"),
			DefaultRestart: training.PyTorchJobDefaultRestartPolicy, container: training.PyTorchJobDefaultContainerName,
			knownRoles: []training.ReplicaType{Master, Worker},
		}
	case *training.TFJob:
		return Training{
			RunPolicy: &job.Spec.RunPolicy, Roles: job.Spec.TFReplicaSpecs, RolesPath: specPath.Child("tfReplicaSpecs"),
			DefaultRestart: training.TFJobDefaultRestartPolicy, container: training.TFJobDefaultContainerName,
			knownRoles: []training.ReplicaType{training.TFJobReplicaTypeChief, Master, training.TFJobReplicaTypePS, Worker, training.TFJobReplicaTypeEval},
		}
	}
	return Training{}
}

// Leader is the role that a job with its defaults runs and succeeds with.
func (t Training) Leader() training.ReplicaType {
	for _, role := range []training.ReplicaType{training.TFJobReplicaTypeChief, Master} {
		if t.Roles[role] != nil {
			return role
		}
	}
	return Worker
}

// Replicas counts the pods of all roles of a job with its defaults.
func (t Training) Replicas() (total int) {
	for _, role := range t.Roles {
		total += int(*role.Replicas)
	}
	return total
}

// ValidatePyTorchJob returns what keeps the job from running. training-operator's defaults are safe to apply only if that is nothing.
func ValidatePyTorchJob(job *training.PyTorchJob) field.ErrorList {
	t := TrainingOf(job)
	replicas, errs := t.validate(job.Name)
	if count, has := replicas[Master]; has && count != 1 {
		errs = append(errs, field.Invalid(t.RolesPath.Key(string(Master)).Child("replicas"), count, "must be 1"))
	}
	if elastic := job.Spec.ElasticPolicy; elastic != nil {
		errs = append(errs, t.validateElastic(replicas, elastic.MinReplicas, elastic.MaxReplicas)...)
		if elastic.NProcPerNode != nil && job.Spec.NprocPerNode != nil {
			errs = append(errs, field.Forbidden(elasticPath.Child("nProcPerNode"), "may not be set beside spec.nprocPerNode"))
		}
	}
	return errs
}

// ValidatePaddleJob is like ValidatePyTorchJob.
func ValidatePaddleJob(job *training.PaddleJob) field.ErrorList {
	t := TrainingOf(job)
	replicas, errs := t.validate(job.Name)
	if elastic := job.Spec.ElasticPolicy; elastic != nil {
		errs = append(errs, t.validateElastic(replicas, elastic.MinReplicas, elastic.MaxReplicas)...)
	}
	return errs
}

// ValidateTFJob is like ValidatePyTorchJob.
func ValidateTFJob(job *training.TFJob) field.ErrorList {
	t := TrainingOf(job)
	replicas, errs := t.validate(job.Name)
	_, hasChief := replicas[training.TFJobReplicaTypeChief]
	if _, hasMaster := replicas[Master]; hasChief && hasMaster {
		errs = append(errs, field.Forbidden(t.RolesPath.Key(string(Master)), "may not be set beside Chief"))
	}
	return append(errs, oneOf(specPath.Child("successPolicy"), ptr.Deref(job.Spec.SuccessPolicy, ""), training.SuccessPolicyAllWorkers)...)
}

// validate checks what the kinds have in common. It returns the replicas of each role, under the role's proper spelling.
func (t Training) validate(name string) (map[training.ReplicaType]int32, field.ErrorList) {
	errs, replicas := validateKubeflowName(name), map[training.ReplicaType]int32{}
	if len(t.Roles) == 0 {
		return nil, append(errs, field.Required(t.RolesPath, "a job needs a role"))
	}
	var pods int64
	for _, spelling := range slices.Sorted(maps.Keys(t.Roles)) {
		i := slices.IndexFunc(t.knownRoles, func(role training.ReplicaType) bool { return strings.EqualFold(string(role), string(spelling)) })
		if i < 0 {
			errs = append(errs, field.NotSupported(t.RolesPath, spelling, t.knownRoles))
			continue
		}
		role, spec := t.knownRoles[i], ptr.Deref(t.Roles[spelling], training.ReplicaSpec{})
		if _, seen := replicas[role]; seen {
			errs = append(errs, field.Duplicate(t.RolesPath, spelling))
		}
		replicas[role] = ptr.Deref(spec.Replicas, 1)
		pods += int64(replicas[role])
		errs = slices.Concat(errs, validatePodNames(name, string(role), replicas[role]), t.validateRole(t.RolesPath.Key(string(spelling)), &spec))
	}
	return replicas, slices.Concat(errs, validateSize(t.RolesPath, pods), validateRunPolicy(t.RunPolicy, pods))
}

func (t Training) validateRole(path *field.Path, spec *training.ReplicaSpec) field.ErrorList {
	errs := slices.Concat(
		atLeast(path.Child("replicas"), spec.Replicas, 0),
		oneOf(path.Child("restartPolicy"), spec.RestartPolicy,
			training.RestartPolicyAlways, training.RestartPolicyOnFailure, training.RestartPolicyNever, training.RestartPolicyExitCode))
	if !slices.ContainsFunc(spec.Template.Spec.Containers, func(c corev1.Container) bool { return c.Name == t.container }) {
		errs = append(errs, field.Required(path.Child("template", "spec", "containers"), fmt.Sprintf("needs a container named %q", t.container)))
	}
	return errs
}

func (t Training) validateElastic(replicas map[training.ReplicaType]int32, least, most *int32) field.ErrorList {
	errs := slices.Concat(atLeast(elasticPath.Child("minReplicas"), least, 0), atLeast(elasticPath.Child("maxReplicas"), most, ptr.Deref(least, 0)))
	if _, has := replicas[Worker]; !has {
		errs = append(errs, field.Required(t.RolesPath.Key(string(Worker)), "an elastic job needs workers"))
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
