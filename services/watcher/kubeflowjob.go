package watcher

import (
	"maps"
	"slices"
	"strings"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	training "github.com/kubeflow/training-operator/pkg/apis/kubeflow.org/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	bus "volcano.sh/apis/pkg/apis/bus/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/blame"
	"github.com/muster-scheduler/muster/shared/jobspec"
	"github.com/muster-scheduler/muster/shared/kube"
)

// modelOfMPIJob is projectJob for the one kind that is watched typed.
func modelOfMPIJob(job *mpi.MPIJob) *events.Job {
	if job.DeletionTimestamp != nil || ptr.Deref(job.Spec.RunPolicy.ManagedBy, mpi.KubeflowJobController) != mpi.KubeflowJobController {
		return nil
	}
	job = job.DeepCopy()
	mpi.SetDefaults_MPIJob(job)
	bare := &events.Job{Object: identify(job), Kind: events.KindMPI, Generation: job.Generation, Created: job.CreationTimestamp.UTC(), KubeflowStatus: job.Status}
	faults := blame.Of(job)
	bare.StatusUnreadable = faults.In("status") != nil
	if fault := faults.BeyondStatus(); fault != nil {
		return describe(bare, job, fault)
	}
	return describe(bare, job, jobspec.ValidateMPIJob(job).ToAggregate())
}

// describeMPIJob leaves out the back-off limit, the deadline and the TTL, which are the launcher Job's to enforce.
func describeMPIJob(fact *events.Job, job *mpi.MPIJob) {
	policy := &job.Spec.RunPolicy
	fact.Suspended, fact.Clean, fact.Minimum = ptr.Deref(policy.Suspend, false), *policy.CleanPodPolicy, kube.Workers(job)+1
	if policy.SchedulingPolicy != nil && policy.SchedulingPolicy.MinAvailable != nil {
		fact.Minimum = int(*policy.SchedulingPolicy.MinAvailable)
	}
	launcher := taskOf(events.LauncherRole, 1, &job.Spec.MPIReplicaSpecs[mpi.MPIReplicaTypeLauncher].Template)
	launcher.Minimum = min(1, fact.Minimum)
	fact.Launcher, fact.LauncherIsWorker = &launcher, ptr.Deref(job.Spec.RunLauncherAsWorker, false)
	if workers := job.Spec.MPIReplicaSpecs[mpi.MPIReplicaTypeWorker]; workers != nil {
		fact.Tasks = []events.Task{taskOf(events.WorkerRole, *workers.Replicas, &workers.Template)}
		fact.Policies = []events.Policy{{Reason: "Evicted", Action: events.FailJob}}
	}
}

func describeTrainingJob(fact *events.Job, job metav1.Object) {
	spec := jobspec.TrainingOf(job)
	fact.Suspended, fact.Clean, fact.Minimum = ptr.Deref(spec.Suspend, false), mpi.CleanPodPolicy(*spec.CleanPodPolicy), spec.Replicas()
	fact.Deadline, fact.TTL = seconds(spec.ActiveDeadlineSeconds), seconds(spec.TTLSecondsAfterFinished)
	if spec.SchedulingPolicy != nil && spec.SchedulingPolicy.MinAvailable != nil {
		fact.Minimum = int(*spec.SchedulingPolicy.MinAvailable)
	}
	if limit := spec.BackoffLimit; limit != nil {
		fact.MaxRetry, fact.MaxRestarts = int(*limit)+1, max(1, int(*limit))
	}
	tf, isTF := job.(*training.TFJob)
	for _, name := range slices.Sorted(maps.Keys(spec.Roles)) {
		role := spec.Roles[name]
		task := taskOf(strings.ToLower(string(name)), *role.Replicas, &role.Template)
		task.ReplicaType = string(name)
		if name == spec.Leader() {
			task.Decides = quorumOf(job, name)
		}
		task.Policies = restartPolicies(role.RestartPolicy)
		if isTF && tf.Spec.EnableDynamicWorker && name == jobspec.Worker && role.RestartPolicy == training.RestartPolicyNever {
			task.Policies = nil
		}
		fact.Tasks = append(fact.Tasks, task)
	}
}

func quorumOf(job metav1.Object, leader training.ReplicaType) events.Quorum {
	switch job := job.(type) {
	case *training.PyTorchJob:
		if leader == jobspec.Worker && job.Spec.ElasticPolicy != nil {
			return events.AnyPod
		}
	case *training.TFJob:
		if leader == jobspec.Worker && *job.Spec.SuccessPolicy != training.SuccessPolicyAllWorkers {
			return events.FirstPod
		}
	}
	return events.AllPods
}

// restartPolicies says in Volcano's terms what a role's restartPolicy means for a pod that has failed.
func restartPolicies(policy training.RestartPolicy) []events.Policy {
	fail := events.Policy{Events: []bus.Event{bus.PodFailedEvent}, Action: events.FailJob}
	switch policy {
	case training.RestartPolicyNever:
		return []events.Policy{fail}
	case training.RestartPolicyExitCode:
		return []events.Policy{{Signalled: true, Action: bus.RestartPodAction}, fail}
	default:
		return []events.Policy{{Events: fail.Events, Action: bus.RestartPodAction}}
	}
}
