package review

import (
	"cmp"
	"maps"
	"slices"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	training "github.com/kubeflow/training-operator/pkg/apis/kubeflow.org/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/jobcontroller/blueprint"
	"github.com/muster-scheduler/muster/shared/jobkind"
	"github.com/muster-scheduler/muster/shared/jobspec"
	"github.com/muster-scheduler/muster/shared/webhook"
)

var kubeflowKinds = map[events.JobKind]func(*webhook.Configuration, *cluster){
	events.KindMPI:     mpiJobs.addTo,
	events.KindPaddle:  trainingKind(events.KindPaddle, jobspec.ValidatePaddleJob).addTo,
	events.KindPyTorch: trainingKind(events.KindPyTorch, jobspec.ValidatePyTorchJob).addTo,
	events.KindTF:      trainingKind(events.KindTF, jobspec.ValidateTFJob).addTo,
}

var (
	managedByPath = specPath.Child("runPolicy", "managedBy")
	queuePath     = specPath.Child("runPolicy", "schedulingPolicy", "queue")
)

var mpiJobs = kind[mpi.MPIJob]{
	name:        events.KindMPI,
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

func trainingKind[T any, Job interface {
	*T
	metav1.Object
}](name events.JobKind, validate func(*T) field.ErrorList) kind[T] {
	spec := func(job *T) jobspec.Training { return jobspec.TrainingOf(Job(job)) }
	return kind[T]{
		name:        name,
		resource:    jobkind.Named(name).Resource,
		setDefaults: func(job, _ *T) { defaultTraining(spec(job)) },
		validate:    validate,
		describe:    func(job *T) outline { return describeTraining(spec(job)) },
		validateChange: func(job, old *T) field.ErrorList {
			return validation.ValidateImmutableField(spec(job).ManagedBy, spec(cmp.Or(old, job)).ManagedBy, managedByPath)
		},
	}
}

// defaultTraining stores only the defaults that depend on no other field. The rest, such as the elastic
// bounds, would go stale when the job is edited, and are left to the controller.
func defaultTraining(s jobspec.Training) {
	s.CleanPodPolicy = cmp.Or(s.CleanPodPolicy, new(training.CleanPodPolicyNone))
	for _, role := range s.Roles {
		if role != nil {
			role.Replicas, role.RestartPolicy = cmp.Or(role.Replicas, new(int32(1))), cmp.Or(role.RestartPolicy, s.DefaultRestart)
		}
	}
}

func describeTraining(s jobspec.Training) (described outline) {
	if ptr.Deref(s.ManagedBy, "") == training.MultiKueueController {
		return outline{} // it runs in another cluster
	}
	described.queue = kubeflowQueue(ptr.Deref(s.SchedulingPolicy, training.SchedulingPolicy{}).Queue)
	for _, role := range slices.Sorted(maps.Keys(s.Roles)) {
		spec := ptr.Deref(s.Roles[role], training.ReplicaSpec{})
		described.templates = append(described.templates, roleTemplate(s.RolesPath.Key(string(role)), spec.Template))
	}
	return described
}

func kubeflowQueue(name string) queueChoice {
	return queueChoice{name: cmp.Or(name, scheduling.DefaultQueue), path: queuePath}
}

// roleTemplate leaves out the template's restart policy, which the role's replaces.
func roleTemplate(role *field.Path, pod corev1.PodTemplateSpec) template {
	pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	return template{role, pod}
}
