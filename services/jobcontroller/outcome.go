package jobcontroller

import (
	"maps"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/muster-scheduler/muster/events"
)

// endIfDecided ends a job whose launcher has finished, or whose deciding pods have succeeded.
func (t *turn) endIfDecided() {
	if launcher := t.job.LauncherJob; launcher != nil && launcher.Finished && launcher.UID != t.run.DoomedLauncher {
		if launcher.Failure == nil {
			t.stop(batch.Completed, events.Trigger{Event: events.LauncherFinished})
		} else {
			t.run.LauncherFailure = new(launcherFailure(launcher.Failure, slices.Collect(maps.Values(t.state.LauncherPods(t.job)))))
		}
	} else if (t.job.MinSuccess > 0 && t.pods.succeeded >= t.job.MinSuccess) || slices.ContainsFunc(t.pods.crews, (*crew).hasQuorum) {
		t.stop(batch.Completed, events.Trigger{Event: events.PodsFinished})
	}
	if failure := t.run.LauncherFailure; failure != nil && (failure.Reason == batchv1.JobReasonDeadlineExceeded || !t.inDoubt()) {
		t.stop(batch.Failed, *failure)
	}
}

// launcherFailure adds, as mpi-operator does, what the last pod of a launcher that ran out of retries died of.
func launcherFailure(failure *events.Failure, pods []*events.Pod) events.Trigger {
	trigger := events.Trigger{Event: events.LauncherFinished, Reason: failure.Reason, Message: failure.Message}
	pods = slices.DeleteFunc(pods, func(pod *events.Pod) bool { return pod.Phase != corev1.PodFailed })
	if failure.Reason == batchv1.JobReasonBackoffLimitExceeded && len(pods) > 0 {
		last := slices.MaxFunc(pods, byAge).Member
		trigger.Reason, trigger.Message = failure.Reason+"/"+last.Reason, failure.Message+": "+last.Message
	}
	return trigger
}

func (c *crew) hasQuorum() bool {
	switch c.Decides {
	case events.AllPods:
		return c.succeeded > 0 && c.succeeded == c.Replicas
	case events.AnyPod:
		return c.succeeded > 0
	case events.FirstPod:
		return c.succeeded > 0 && c.pods[0] != nil && c.pods[0].Phase == corev1.PodSucceeded
	}
	return false
}

func (t *turn) enforceLimits() {
	switch job := t.job; {
	case job.MaxRestarts > 0 && t.pods.restarts >= job.MaxRestarts && !t.inDoubt():
		t.stop(batch.Failed, events.Trigger{Event: events.TooManyRestarts})
	case job.Deadline != nil && !t.run.Started.IsZero() && t.reached(t.run.Started.Add(*job.Deadline)):
		t.stop(batch.Failed, events.Trigger{Event: events.DeadlineExceeded})
	}
}

// endIfSpent judges a Volcano Job that has nothing left to run. A delayed action may yet save one that has failed.
func (t *turn) endIfSpent() {
	pods := t.pods
	if t.job.Kind != events.KindVolcano || t.run.Phase() == batch.Restarting || pods.finished() == 0 || pods.pending+pods.running > 0 {
		return
	}
	succeeded := pods.succeeded >= max(t.job.Minimum, t.job.MinSuccess)
	trigger, ownMinimums := events.Trigger{Event: events.PodsFinished}, t.job.TaskMinimumsApply()
	for _, c := range pods.crews {
		if c.vacant() > 0 && !pods.awaitsOthers(c) {
			return
		} else if c.vacant() > 0 {
			succeeded, trigger = false, events.Trigger{Event: events.DependencyFailed, Slot: events.Slot{Task: c.Name}}
		}
		succeeded = succeeded && (!ownMinimums || c.succeeded >= c.Minimum)
	}
	if succeeded {
		t.stop(batch.Completed, trigger)
	} else if len(t.run.Delayed) == 0 {
		t.stop(batch.Failed, trigger)
	}
}

// followPods moves a job between Pending and Running. Kubeflow's kinds do not go back.
func (t *turn) followPods() {
	switch phase := t.run.Phase(); {
	case phase == batch.Pending && t.isUp():
		t.enter(batch.Running)
	case phase == batch.Running && t.job.Kind == events.KindVolcano && !t.isUp():
		t.enter(batch.Pending)
	}
}

func (t *turn) isUp() bool {
	switch t.job.Kind {
	case events.KindVolcano:
		return t.pods.running+t.pods.finished() >= t.job.Minimum
	case events.KindMPI:
		return t.pods.running == t.pods.slots && countRunning(maps.Values(t.state.LauncherPods(t.job))) > 0
	default:
		return slices.ContainsFunc(t.pods.crews, func(c *crew) bool { return c.Decides != "" && c.running > 0 })
	}
}
