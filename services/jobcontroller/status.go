package jobcontroller

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	bus "volcano.sh/apis/pkg/apis/bus/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/jobkind"
	"github.com/muster-scheduler/muster/shared/kube"
)

// Status writes wait a little, so that the steps of a job that starts at once make one write.
const (
	phaseDelay  = 200 * time.Millisecond
	detailDelay = time.Second
)

// isRecorded reports whether the status has all of the run that must outlast the log. Until it has,
// no pod is deleted or made: the evidence of a failure stays until the failure is known to be answered.
func isRecorded(job *cluster.Job) bool {
	run, status := job.Run, &job.VolcanoStatus
	if job.Kind != events.KindVolcano {
		return !run.Finished() || showsEnd(job.Job)
	}
	followsPods := func(phase batch.JobPhase) bool {
		return phase == "" || phase == batch.Pending || phase == batch.Running
	}
	return int(status.Version) == run.Version && int(status.RetryCount) == run.Retries &&
		(status.State.Phase == run.Phase() || (followsPods(status.State.Phase) && followsPods(run.Phase())))
}

func (s *shell) syncStatus(job *cluster.Job, pods *roster) {
	if job.Kind == events.KindVolcano {
		old, status := job.VolcanoStatus, volcanoStatus(job, pods, s.whyWaiting(job))
		writeStatus(s, job, old, status, old.State.Phase != status.State.Phase)
	} else {
		old, status := job.KubeflowStatus, kubeflowStatus(s.State, job, pods)
		writeStatus(s, job, old, status, !events.Same(old.Conditions, status.Conditions))
	}
}

func writeStatus[Status any](s *shell, job *cluster.Job, old, status Status, newPhase bool) {
	action := actions.Action{Key: actions.Key{Verb: verbStatus, Object: job.UID}, Namespace: job.Namespace, Delay: detailDelay}
	switch {
	case events.Same(old, status) && !job.StatusUnreadable:
		s.Actions.Cancel(action.Key)
		return
	case isCurrent(job) && !isRecorded(job):
		action.Delay = 0
	case newPhase:
		action.Delay = phaseDelay
	}
	object, resource := job.Object, jobkind.Named(job.Kind).Resource
	action.Run = func(ctx context.Context) error {
		// The metadata client spares both sides the encoding of the whole job in the reply.
		_, err := s.Kube.Metadata.Resource(resource).Namespace(object.Namespace).Patch(ctx, object.Name, types.JSONPatchType,
			kube.SetField(object, "/status", status), metav1.PatchOptions{}, "status")
		return kube.IgnoreGone(err)
	}
	s.Actions.Want(action)
}

// describeTrigger says in a clause what restarted, stopped or ended a job.
func describeTrigger(job *events.Job, trigger *events.Trigger) string {
	pod := trigger.PodName(job.Name)
	switch trigger.Event {
	case bus.PodFailedEvent:
		return fmt.Sprintf("pod %s failed", pod)
	case bus.PodEvictedEvent:
		return fmt.Sprintf("pod %s was evicted or deleted", pod)
	case bus.PodPendingEvent:
		return fmt.Sprintf("pod %s was pending for too long", pod)
	case bus.TaskCompletedEvent:
		return fmt.Sprintf("task %s completed", trigger.Task)
	case bus.TaskFailedEvent:
		return fmt.Sprintf("the containers of task %s restarted too often", trigger.Task)
	case bus.JobUnknownEvent:
		return "the gang fell below its minimum"
	case bus.CommandIssuedEvent:
		return fmt.Sprintf("a Command asked for %s", trigger.Action)
	case events.DependencyFailed:
		return fmt.Sprintf("task %s depends on tasks that have failed", trigger.Task)
	case events.DeadlineExceeded:
		return "it was active longer than specified deadline"
	case events.TooManyRestarts:
		return "it has reached the specified backoff limit"
	case events.LauncherFinished:
		return "its launcher finished"
	default:
		return "its pods finished"
	}
}

// DescribeCause says in a clause why a job was restarted, stopped or ended. Its run must have a Trigger.
func DescribeCause(job *cluster.Job) string {
	cause := describeTrigger(job.Job, job.Run.Trigger)
	if job.Run.Phase() == batch.Failed && job.MaxRetry > 0 && job.Run.Retries >= job.MaxRetry {
		cause += ", and no retry is left"
	}
	return cause
}
