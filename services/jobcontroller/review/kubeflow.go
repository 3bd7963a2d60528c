package review

import (
	"cmp"
	"maps"
	"slices"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	training "github.com/kubeflow/training-operator/pkg/apis/kubeflow.org/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/jobcontroller/blueprint"
	"github.com/muster-scheduler/muster/shared/jobspec"
	"github.com/muster-scheduler/muster/shared/webhook"
)

var kubeflowKinds = map[events.JobKind]func(*webhook.Configuration, *cluster){
	events.KindMPI: mpiJobs.addTo,
	events.KindPaddle: trainingKind(training.PaddleJobPlural, jobspec.ValidatePaddleJob, func(job *training.PaddleJob) trainingSpec {
		return trainingSpec{&job.Spec.RunPolicy, "paddleReplicaSpecs", job.Spec.PaddleReplicaSpecs, training.PaddleJobDefaultRestartPolicy}
	}).addTo,
	events.KindPyTorch: trainingKind(training.PyTorchJobPlural, jobspec.ValidatePyTorchJob, func(job *training.PyTorchJob) trainingSpec {
		return trainingSpec{&job.Spec.RunPolicy, "pytorchReplicaSpecs", job.Spec.PyTorchReplicaSpecs, training.PyTorchJobDefaultRestartPolicy}
	}).addTo,
	events.KindTF: trainingKind(training.TFJobPlural, jobspec.ValidateTFJob, func(job *training.TFJob) trainingSpec {
		return trainingSpec{&job.Spec.RunPolicy, "tfReplicaSpecs", job.Spec.TFReplicaSpecs, training.TFJobDefaultRestartPolicy}
	}).addTo,
}

var (
	managedByPath = specPath.Child("runPolicy", "managedBy")
	queuePath     = specPath.Child("runPolicy", "schedulingPolicy", "queue")
)

var mpiJobs = kind[mpi.MPIJob]{
	resource:    mpi.SchemeGroupVersion.WithResource("mpijobs"),
	setDefaults: func(job, _ *mpi.MPIJob) { mpi.SetDefaults_MPIJob(job) },
	validate:    jobspec.ValidateMPIJob,
	describe:    describeMPIJob,
	validateChange: func(job, old *mpi.MPIJob) field.ErrorList {
		return validation.ValidateImmutableField(job.Spec.RunPolicy.ManagedBy, cmp.Or(old, job).Spec.RunPolicy.ManagedBy, managedByPath)
	},
}

func describeMPIJob(job *mpi.MPIJob) (described outline) {
	if ptr.Deref(job.Spec.RunPolicy.ManagedBy, mpi.KubeflowJobController) != mpi.KubeflowJobController {
		return outline{} // it runs in another cluster
	}
	byPolicy := ptr.Deref(job.Spec.RunPolicy.SchedulingPolicy, mpi.SchedulingPolicy{}).Queue
	described.queue = kubeflowQueue(byPolicy)
	if name := job.Annotations[scheduling.QueueNameAnnotationKey]; name != "" && byPolicy == "" {
		described.queue.name, described.queue.path = name, field.NewPath("metadata", "annotations").Key(scheduling.QueueNameAnnotationKey)
	}
	for _, role := range slices.Sorted(maps.Keys(job.Spec.MPIReplicaSpecs)) {
		spec := ptr.Deref(job.Spec.MPIReplicaSpecs[role], mpi.ReplicaSpec{})
		t := roleTemplate(specPath.Child("mpiReplicaSpecs").Key(string(role)), spec.Template)
		// A template may mount the volumes that its pods will be given.
		t.pod.Spec.Volumes = append(slices.Clone(t.pod.Spec.Volumes), corev1.Volume{Name: blueprint.MPIKeysVolume})
		if role == mpi.MPIReplicaTypeLauncher {
			t.pod.Spec.Volumes = append(t.pod.Spec.Volumes, corev1.Volume{Name: blueprint.MPIConfigVolume})
		}
		described.templates = append(described.templates, t)
	}
	return described
}

// trainingSpec is what training-operator's kinds have in common.
type trainingSpec struct {
	policy         *training.RunPolicy
	rolesField     string
	roles          map[training.ReplicaType]*training.ReplicaSpec
	defaultRestart training.RestartPolicy
}

func trainingKind[Job any](plural string, validate func(*Job) field.ErrorList, spec func(*Job) trainingSpec) kind[Job] {
	return kind[Job]{
		resource:    training.GroupVersion.WithResource(plural),
		setDefaults: func(job, _ *Job) { spec(job).setDefaults() },
		validate:    validate,
		describe:    func(job *Job) outline { return spec(job).describe() },
		validateChange: func(job, old *Job) field.ErrorList {
			return validation.ValidateImmutableField(spec(job).policy.ManagedBy, spec(cmp.Or(old, job)).policy.ManagedBy, managedByPath)
		},
	}
}

// setDefaults stores only the defaults that depend on no other field. The rest, such as the elastic
// bounds, would go stale when the job is edited, and are left to the controller.
func (s trainingSpec) setDefaults() {
	s.policy.CleanPodPolicy = cmp.Or(s.policy.CleanPodPolicy, new(training.CleanPodPolicyNone))
	for _, role := range s.roles {
		if role != nil {
			role.Replicas, role.RestartPolicy = cmp.Or(role.Replicas, new(int32(1))), cmp.Or(role.RestartPolicy, s.defaultRestart)
		}
	}
}

func (s trainingSpec) describe() (described outline) {
	if ptr.Deref(s.policy.ManagedBy, "") == training.MultiKueueController {
		return outline{} // it runs in another cluster
	}
	described.queue = kubeflowQueue(ptr.Deref(s.policy.SchedulingPolicy, training.SchedulingPolicy{}).Queue)
	for _, role := range slices.Sorted(maps.Keys(s.roles)) {
		spec := ptr.Deref(s.roles[role], training.ReplicaSpec{})
		described.templates = append(described.templates, roleTemplate(specPath.Child(s.rolesField).Key(string(role)), spec.Template))
	}
	return described
}

func kubeflowQueue(name string) queueChoice {
	return queueChoice{name: cmp.Or(name, scheduling.DefaultQueue), path: queuePath, mayComeLater: true}
}

// roleTemplate leaves out the template's restart policy, which the role's replaces.
func roleTemplate(role *field.Path, pod corev1.PodTemplateSpec) template {
	pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	return template{role, pod}
}
