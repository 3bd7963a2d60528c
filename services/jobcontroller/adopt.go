package jobcontroller

import (
	"cmp"
	"maps"
	"slices"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	corev1 "k8s.io/api/core/v1"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// adopt starts a run from the job's status, which is all that is left of an earlier controller or log.
// A new job has none, and is Pending.
func (t *turn) adopt() {
	t.run = &events.Run{Job: t.job.Object}
	if t.job.Kind == events.KindVolcano {
		t.adoptVolcano(&t.job.VolcanoStatus)
	} else {
		t.adoptKubeflow(&t.job.KubeflowStatus)
	}
}

func (t *turn) adoptVolcano(status *batch.JobStatus) {
	run := t.run
	run.Version, run.Retries = int(status.Version), int(status.RetryCount)
	for _, condition := range status.Conditions {
		t.enter(condition.Status)
		if !condition.LastTransitionTime.IsZero() {
			run.History[len(run.History)-1].At = condition.LastTransitionTime.UTC()
		}
	}
	t.enter(cmp.Or(status.State.Phase, batch.Pending))
	if !status.State.LastTransitionTime.IsZero() {
		run.History[len(run.History)-1].At = status.State.LastTransitionTime.UTC()
	}
	if run.Phase() != batch.Restarting {
		return
	}
	// A restart of only some pods leaves the version as it was.
	if !slices.ContainsFunc(slices.Collect(maps.Values(t.job.Pods)), func(pod *events.Pod) bool { return pod.Member.Version >= run.Version }) {
		run.OldestVersion = run.Version
		run.Resumed = max(run.Order(batch.Aborting), run.Order(batch.Aborted)) > max(run.Order(batch.Pending), run.Order(batch.Running))
	}
	if run.Retries >= t.job.MaxRetry {
		t.enter(batch.Failed)
	}
}

// kubeflowPhases has the conditions that stand for phases, in the order of a job's life.
var kubeflowPhases = []struct {
	condition mpi.JobConditionType
	phase     batch.JobPhase
}{
	{mpi.JobSuspended, events.Suspended}, {mpi.JobRunning, batch.Running}, {mpi.JobRestarting, batch.Restarting},
	{mpi.JobFailed, batch.Failed}, {mpi.JobSucceeded, batch.Completed},
}

func (t *turn) adoptKubeflow(status *mpi.JobStatus) {
	run := t.run
	t.enter(batch.Pending)
	for _, step := range kubeflowPhases {
		if holds(status, step.condition) {
			t.enter(step.phase)
		}
	}
	if status.StartTime != nil {
		run.Started = status.StartTime.UTC()
	}
	if run.Finished() && status.CompletionTime != nil {
		run.History[len(run.History)-1].At = status.CompletionTime.UTC()
	}
	// The status lags a resumption, and pods that came since must stay.
	if run.Phase() == events.Suspended && !t.job.Suspended {
		t.enter(batch.Pending)
		run.Started = t.now
	}
}

func holds(status *mpi.JobStatus, condition mpi.JobConditionType) bool {
	return slices.ContainsFunc(status.Conditions, func(c mpi.JobCondition) bool {
		return c.Type == condition && c.Status == corev1.ConditionTrue
	})
}

// showsEnd reports whether the job's status says that it has ended for good.
func showsEnd(job *events.Job) bool {
	return events.IsFinal(job.VolcanoStatus.State.Phase) || holds(&job.KubeflowStatus, mpi.JobSucceeded) || holds(&job.KubeflowStatus, mpi.JobFailed)
}

// isOvertaken reports whether another controller has moved the job on since its Run, as after a rollback.
func isOvertaken(job *cluster.Job) bool {
	status := &job.VolcanoStatus
	return int(status.Version) > job.Run.Version || int(status.RetryCount) > job.Run.Retries+job.Run.Refunded || (showsEnd(job.Job) && !job.Run.Finished())
}
