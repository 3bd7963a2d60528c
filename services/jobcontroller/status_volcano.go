package jobcontroller

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/reason"
)

// volcanoStatus is what Volcano's controller would write, and could carry on from, with a reason added.
func volcanoStatus(job *cluster.Job, pods *roster, why *events.Reason) batch.JobStatus {
	old, run := job.VolcanoStatus, job.Run
	if showsEnd(job.Job) && isRecorded(job) && old.Pending+old.Running+old.Terminating == 0 {
		return old // the counts outlast the pods
	}
	status := batch.JobStatus{
		State: volcanoState(job, why), MinAvailable: int32(job.Minimum), Version: int32(run.Version), RetryCount: int32(run.Retries),
		Terminating: int32(len(pods.leaving) + len(pods.surplus)), TaskStatusCount: map[string]batch.TaskState{},
	}
	totals := map[corev1.PodPhase]int32{}
	for _, c := range pods.crews {
		counts := map[corev1.PodPhase]int32{}
		for _, pod := range c.pods {
			if pod != nil {
				phase := cmp.Or(pod.Phase, corev1.PodPending)
				counts[phase]++
				totals[phase]++
			}
		}
		if len(counts) > 0 {
			status.TaskStatusCount[c.Name] = batch.TaskState{Phase: counts}
		}
	}
	status.Pending, status.Running, status.Unknown = totals[corev1.PodPending], totals[corev1.PodRunning], totals[corev1.PodUnknown]
	status.Succeeded, status.Failed = totals[corev1.PodSucceeded], totals[corev1.PodFailed]
	for _, milestone := range run.History {
		status.Conditions = append(status.Conditions, batch.JobCondition{Status: milestone.Phase, LastTransitionTime: &metav1.Time{Time: milestone.At}})
	}
	if run.Active() {
		status.ControlledResources = controlledResources(job.Job)
	} else {
		status.RunningDuration = &metav1.Duration{Duration: run.Since().Sub(job.Created).Truncate(time.Second)}
	}
	return status
}

func volcanoState(job *cluster.Job, why *events.Reason) batch.JobState {
	run := job.Run
	state := batch.JobState{Phase: run.Phase(), LastTransitionTime: metav1.NewTime(run.Since())}
	switch old := job.VolcanoStatus.State; {
	case why != nil:
		state.Reason, state.Message = string(why.Cause), reason.Message(why)
	case state.Phase == batch.Pending || state.Phase == batch.Running:
	case run.Trigger != nil:
		state.Reason, state.Message = string(run.Trigger.Event), fmt.Sprintf("The job is %s because %s.", state.Phase, DescribeCause(job))
	case old.Phase == state.Phase:
		state.Reason, state.Message = old.Reason, old.Message
	}
	return state
}

// controlledResources tells Volcano's controller, after a rollback, that the plugins' objects exist: it would make new SSH keys.
func controlledResources(job *events.Job) map[string]string {
	resources := map[string]string{}
	for _, plugin := range job.Plugins {
		resources["plugin-"+plugin] = plugin
	}
	for _, claim := range job.Claims {
		if claim != "" {
			resources["volume-pvc-"+claim] = claim
		}
	}
	return resources
}
