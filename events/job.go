package events

import (
	"slices"
	"strconv"
	"strings"
	"time"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	"k8s.io/apimachinery/pkg/types"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	bus "volcano.sh/apis/pkg/apis/bus/v1alpha1"
)

// JobKind is a kind of job that job-controller can run.
type JobKind string

// The kinds. Kubeflow's have the names that Kubernetes knows them by.
const (
	KindVolcano JobKind = "VolcanoJob"
	KindMPI     JobKind = "MPIJob"
	KindPaddle  JobKind = "PaddleJob"
	KindPyTorch JobKind = "PyTorchJob"
	KindTF      JobKind = "TFJob"
)

// Job is a job of any kind, in one model and with its defaults. That of an MPIJob travels inside its MPIJob.
// A job that is being deleted, or that names another controller, has none.
type Job struct {
	Object
	Kind       JobKind   `json:"kind"`
	Generation int64     `json:"generation"`
	Created    time.Time `json:"created"`
	// Fault says why the spec cannot be run. Such a job has none of the fields below but its status.
	Fault string `json:"fault,omitempty"`

	Suspended bool   `json:"suspended,omitempty"`
	Tasks     []Task `json:"tasks,omitempty"`
	// Launcher is an MPIJob's. It is none of the Tasks, because a batch Job runs it.
	Launcher         *Task `json:"launcher,omitempty"`
	LauncherIsWorker bool  `json:"launcherIsWorker,omitempty"`
	// Minimum is the size of the gang.
	Minimum int `json:"minimum,omitempty"`
	// Policies apply where a task's own do not.
	Policies []Policy `json:"policies,omitempty"`
	// Claims are mounted in every pod. One that is yet to be made for the job has no name.
	Claims  []string `json:"claims,omitempty"`
	Plugins []string `json:"plugins,omitempty"`

	// The job succeeds once MinSuccess pods have. It fails at its MaxRetry-th retry, and once
	// the containers of its running pods have restarted MaxRestarts times. Zero is no limit.
	MinSuccess  int `json:"minSuccess,omitempty"`
	MaxRetry    int `json:"maxRetry,omitempty"`
	MaxRestarts int `json:"maxRestarts,omitempty"`
	// Deadline runs from the job's start, and TTL from its end.
	Deadline *time.Duration `json:"deadline,omitempty"`
	TTL      *time.Duration `json:"ttl,omitempty"`
	// Clean says which pods are deleted when the job ends.
	Clean mpi.CleanPodPolicy `json:"clean,omitempty"`

	// The kind has one of these. All of Kubeflow's kinds share the form of MPIJob's.
	VolcanoStatus  batch.JobStatus `json:"volcanoStatus,omitzero"`
	KubeflowStatus mpi.JobStatus   `json:"kubeflowStatus,omitzero"`
	// StatusUnreadable is set if that lacks a value that could not be read. It is then written anew.
	StatusUnreadable bool `json:"statusUnreadable,omitempty"`
}

// TaskMinimumsApply reports whether the gang needs each task's Minimum. As in Volcano, that is so if their sum is within the job's.
func (j *Job) TaskMinimumsApply() bool {
	sum := 0
	for i := range j.Tasks {
		sum += j.Tasks[i].Minimum
	}
	return sum <= j.Minimum
}

// Task is a job's pods of one template.
type Task struct {
	Name string `json:"name"`
	// ReplicaType is the name that a Kubeflow job has for the task.
	ReplicaType string `json:"replicaType,omitempty"`
	Replicas    int    `json:"replicas"`
	// Minimum is the task's part of the gang.
	Minimum int `json:"minimum,omitempty"`
	// Promised of its pods count towards the gang while they wait for other tasks.
	Promised int `json:"promised,omitempty"`
	// Template is whole only for a task that depends on others. Others have only requests.
	Template Template `json:"template"`
	// DependsOn names tasks that need their Minimum Ready before this one gets pods: all of them, or any.
	DependsOn     []string `json:"dependsOn,omitempty"`
	DependsOnAny  bool     `json:"dependsOnAny,omitempty"`
	PartitionSize int      `json:"partitionSize,omitempty"`
	Policies      []Policy `json:"policies,omitempty"`
	// MaxRestarts of its containers make the event TaskFailed. Zero is no limit.
	MaxRestarts int `json:"maxRestarts,omitempty"`
	// PlacedElsewhere is set if its template names a node, or another scheduler.
	PlacedElsewhere bool `json:"placedElsewhere,omitempty"`
	// Decides is set on the task that a Kubeflow job runs and succeeds with.
	Decides Quorum `json:"decides,omitempty"`
}

// Quorum says which of a task's pods must succeed.
type Quorum string

// The quorums.
const (
	AllPods  Quorum = "all"
	AnyPod   Quorum = "any"
	FirstPod Quorum = "first"
)

// FailJob is an action beyond Volcano's, for Kubeflow's restart policies.
const FailJob bus.Action = "FailJob"

// Policy answers events, or the failure of a pod, with an action.
type Policy struct {
	Events []bus.Event `json:"events,omitempty"`
	// ExitCode and Reason each match a failed pod. Signalled matches one that did not exit with a code below 128.
	ExitCode  int    `json:"exitCode,omitempty"`
	Reason    string `json:"reason,omitempty"`
	Signalled bool   `json:"signalled,omitempty"`

	Action  bus.Action     `json:"action"`
	Timeout *time.Duration `json:"timeout,omitempty"`
}

// Covers reports whether the policy is for an event.
func (p *Policy) Covers(event bus.Event) bool {
	return slices.Contains(p.Events, event) || slices.Contains(p.Events, bus.AnyEvent)
}

// StoppingActions maps each action that stops a job to the phase that it leads to.
var StoppingActions = map[bus.Action]batch.JobPhase{
	bus.AbortJobAction: batch.Aborting, bus.CompleteJobAction: batch.Completing, bus.TerminateJobAction: batch.Terminating,
	FailJob: batch.Failed,
}

// PolicyFor returns the first policy that matches, of a task's and then of the job's, or nil.
func (j *Job) PolicyFor(task string, matches func(Policy) bool) *Policy {
	var own []Policy
	if at := slices.IndexFunc(j.Tasks, func(t Task) bool { return t.Name == task }); at >= 0 {
		own = j.Tasks[at].Policies
	}
	for _, policies := range [...][]Policy{own, j.Policies} {
		if at := slices.IndexFunc(policies, matches); at >= 0 {
			return &policies[at]
		}
	}
	return nil
}

// EndsOnEviction reports whether a policy stops the job as soon as a pod of a task is evicted.
func (j *Job) EndsOnEviction(task string) bool {
	policy := j.PolicyFor(task, func(p Policy) bool { return p.Covers(bus.PodEvictedEvent) })
	return policy != nil && policy.Timeout == nil && StoppingActions[policy.Action] != ""
}

// Slot is the place of one pod in a job.
type Slot struct {
	Task  string `json:"task,omitempty"`
	Index int    `json:"index,omitempty"`
}

// PodName is the name that every kind gives to the slot's pod.
func (s Slot) PodName(job string) string { return job + "-" + s.Task + "-" + strconv.Itoa(s.Index) }

// SlotOf is the inverse of PodName.
func SlotOf(job, pod string) (slot Slot, fits bool) {
	rest, _ := strings.CutPrefix(pod, job+"-")
	if dash := strings.LastIndexByte(rest, '-'); dash > 0 {
		slot.Task = rest[:dash]
		slot.Index, _ = strconv.Atoi(rest[dash+1:]) // a name with anything else here differs below
	}
	return slot, slot.PodName(job) == pod
}

// Member is what a pod is to the job that controls it.
type Member struct {
	// Job is the pod's controller. For an MPI launcher that is a batch Job, and there is no Slot.
	Job types.UID `json:"job"`
	// Kind is that of the job, which its pods may outlive.
	Kind JobKind `json:"kind,omitempty"`
	Slot
	Created time.Time `json:"created"`
	// Version is the job's at the time that the pod was made.
	Version  int `json:"version,omitempty"`
	Restarts int `json:"restarts,omitempty"`
	// A failed pod may have the time at which it ended, an exit code, and the kubelet's reason and message.
	Ended    time.Time `json:"ended,omitzero"`
	ExitCode *int      `json:"exitCode,omitempty"`
	Reason   string    `json:"reason,omitempty"`
	Message  string    `json:"message,omitempty"`
	// Disrupted is set on a pod that ends through no fault of its own: it was preempted, drained, refused or shut down.
	Disrupted bool `json:"disrupted,omitempty"`
	// Refused is set as well if the kubelet refused it before it had ever run.
	Refused bool `json:"refused,omitempty"`
	// Discarded is set on a pod that Volcano's controller was about to delete.
	Discarded bool `json:"discarded,omitempty"`
}

// Subject differs by kind, because each kind is listed on its own.
func (j *Job) Subject() string { return "muster.watcher." + strings.ToLower(string(j.Kind)) }

// JobKind returns the kind of job that the owner is, if it is one.
func (o *Owner) JobKind() JobKind {
	switch kind := JobKind(o.Kind); {
	case o.Kind == "Job" && o.APIVersion == batch.SchemeGroupVersion.String():
		return KindVolcano
	case kind == KindMPI && o.APIVersion == mpi.SchemeGroupVersion.String():
		return kind
	case (kind == KindPaddle || kind == KindPyTorch || kind == KindTF) && o.APIVersion == "kubeflow.org/v1":
		return kind
	}
	return ""
}
