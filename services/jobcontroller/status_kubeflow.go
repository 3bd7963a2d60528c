package jobcontroller

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	bus "volcano.sh/apis/pkg/apis/bus/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/jobcontroller/blueprint"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// kubeflowStatus is what the kind's operator would write. It is final once it shows the job's end.
func kubeflowStatus(state *cluster.State, job *cluster.Job, pods *roster) mpi.JobStatus {
	run := job.Run
	if showsEnd(job.Job) {
		return job.KubeflowStatus
	}
	status := mpi.JobStatus{Conditions: kubeflowConditions(job)}
	if !run.Started.IsZero() {
		status.StartTime = &metav1.Time{Time: run.Started}
	}
	if run.Finished() {
		status.CompletionTime = &metav1.Time{Time: run.Since()}
	}
	if job.Kind == events.KindMPI {
		status.ReplicaStatuses = mpiReplicas(state, job, pods)
	} else if !run.Started.IsZero() {
		status.ReplicaStatuses = trainingReplicas(job)
	}
	return status
}

type replicaStatuses = map[mpi.MPIReplicaType]*mpi.ReplicaStatus

func mpiReplicas(state *cluster.State, job *cluster.Job, pods *roster) replicaStatuses {
	workers := &mpi.ReplicaStatus{Active: int32(pods.running), Succeeded: int32(pods.succeeded), Failed: int32(pods.failed)}
	replicas := replicaStatuses{mpi.MPIReplicaTypeWorker: workers}
	launcher := job.LauncherJob
	if launcher == nil {
		return replicas
	}
	status := &mpi.ReplicaStatus{Failed: int32(launcher.Failures)}
	replicas[mpi.MPIReplicaTypeLauncher] = status
	if launcher.Finished {
		*workers = mpi.ReplicaStatus{}
	}
	if job.Run.Active() {
		status.Active = int32(countRunning(maps.Values(state.LauncherPods(job))))
	} else if job.Run.Phase() == batch.Completed {
		status.Succeeded = 1
	}
	return replicas
}

// trainingReplicas also counts the pods that the end of the job is about to delete.
func trainingReplicas(job *cluster.Job) replicaStatuses {
	replicas, byTask := replicaStatuses{}, map[string]*mpi.ReplicaStatus{}
	for i := range job.Tasks {
		task, status := &job.Tasks[i], &mpi.ReplicaStatus{}
		if job.Kind != events.KindTF { // the others have a scale subresource, through which autoscalers read this
			status.Selector = labels.FormatLabels(blueprint.RoleLabels(job.Kind, job.Name, task.Name))
		}
		replicas[mpi.MPIReplicaType(task.ReplicaType)], byTask[task.Name] = status, status
	}
	phase := job.Run.Phase()
	for _, pod := range job.Pods {
		switch status := byTask[pod.Member.Task]; {
		case status == nil || pod.Deleting || phase == events.Suspended:
		case pod.Phase == corev1.PodSucceeded || (pod.Phase == corev1.PodRunning && phase == batch.Completed):
			status.Succeeded++
		case pod.Phase == corev1.PodFailed:
			status.Failed++
		case pod.Phase == corev1.PodRunning:
			status.Active++
		}
	}
	return replicas
}

// conditions is a list being brought up to date. The last one is what kubectl shows as the job's state.
type conditions struct {
	job  *cluster.Job
	list []mpi.JobCondition
}

func kubeflowConditions(job *cluster.Job) []mpi.JobCondition {
	c := &conditions{job, slices.Clone(job.KubeflowStatus.Conditions)}
	run, phase := job.Run, job.Run.Phase()
	c.set(mpi.JobCreated, corev1.ConditionTrue, "Created", "is created")
	if phase != events.Suspended && (run.Order(events.Suspended) >= 0 || c.find(mpi.JobSuspended) >= 0) {
		c.set(mpi.JobSuspended, corev1.ConditionFalse, "Resumed", "is resumed")
	}
	// The status may not have shown the job running before it stopped.
	hasRunning := job.Kind == events.KindMPI || run.Order(batch.Running) > run.Order(batch.Restarting) || c.find(mpi.JobRunning) >= 0
	switch {
	case phase == events.Suspended:
		if hasRunning {
			c.set(mpi.JobRunning, corev1.ConditionFalse, "Suspended", "is suspended")
		}
		c.remove(mpi.JobRestarting)
		c.set(mpi.JobSuspended, corev1.ConditionTrue, "Suspended", "is suspended")
	case phase == batch.Running:
		c.remove(mpi.JobRestarting)
		c.set(mpi.JobRunning, corev1.ConditionTrue, "Running", "is running")
	case run.Finished():
		if hasRunning {
			c.set(mpi.JobRunning, corev1.ConditionFalse, "Running", "is running")
		}
		c.end()
	case run.Trigger != nil && run.Order(batch.Restarting) > max(run.Order(batch.Running), run.Order(events.Suspended)):
		c.remove(mpi.JobRunning)
		c.set(mpi.JobRestarting, corev1.ConditionTrue, "Restarting", "is restarting because "+DescribeCause(job))
	}
	return c.list
}

func (c *conditions) end() {
	trigger := ptr.Deref(c.job.Run.Trigger, events.Trigger{})
	switch {
	case c.job.Run.Phase() == batch.Completed:
		c.set(mpi.JobSucceeded, corev1.ConditionTrue, "Succeeded", "successfully completed")
	case c.job.Run.Trigger == nil:
		c.set(mpi.JobFailed, corev1.ConditionTrue, "Failed", "has failed")
	case c.job.Kind == events.KindMPI && trigger.Event == bus.PodFailedEvent:
		c.set(mpi.JobFailed, corev1.ConditionTrue, "Evicted", "has failed because the kubelet evicted "+trigger.PodName(c.job.Name))
	default:
		c.set(mpi.JobFailed, corev1.ConditionTrue, "Failed", "has failed because "+DescribeCause(c.job))
		failed := &c.list[c.find(mpi.JobFailed)]
		failed.Reason, failed.Message = cmp.Or(trigger.Reason, failed.Reason), cmp.Or(trigger.Message, failed.Message)
	}
}

func (c *conditions) find(kind mpi.JobConditionType) int {
	return slices.IndexFunc(c.list, func(condition mpi.JobCondition) bool { return condition.Type == kind })
}

func (c *conditions) remove(kind mpi.JobConditionType) {
	c.list = slices.DeleteFunc(c.list, func(condition mpi.JobCondition) bool { return condition.Type == kind })
}

// set leaves a condition alone if it holds already, whoever wrote it.
func (c *conditions) set(kind mpi.JobConditionType, status corev1.ConditionStatus, reason, predicate string) {
	job := c.job
	if at := c.find(kind); at >= 0 && c.list[at].Status == status {
		return
	}
	when := metav1.NewTime(job.Run.Since())
	if kind == mpi.JobCreated {
		when.Time = job.Created
	}
	c.remove(kind)
	c.list = append(c.list, mpi.JobCondition{
		Type: kind, Status: status, LastUpdateTime: when, LastTransitionTime: when,
		Reason: string(job.Kind) + reason, Message: fmt.Sprintf("%s %s %s.", job.Kind, job.Key(), predicate),
	})
}
