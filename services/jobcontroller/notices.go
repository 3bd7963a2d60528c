package jobcontroller

import (
	"fmt"
	"time"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	corev1 "k8s.io/api/core/v1"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	bus "volcano.sh/apis/pkg/apis/bus/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/jobkind"
	"github.com/muster-scheduler/muster/shared/notices"
	"github.com/muster-scheduler/muster/shared/reason"
)

const (
	podGroupPending = string(batch.PodGroupPending)
	invalidSpec     = "InvalidSpec"
	nodeFault       = "NodeFault"
)

// syncNotices says why the job waits, and what has lately happened to it.
func (s *shell) syncNotices(job *cluster.Job, p *progress) {
	s.notices.Withdraw(job.UID, invalidSpec)
	why := s.whyWaiting(job)
	if why == nil {
		s.notices.Withdraw(job.UID, podGroupPending)
	} else if p.told == nil || !p.told.SameKind(why) {
		s.notices.Post(waiting(job.Job, podGroupPending, reason.Message(why)))
	}
	p.told = why
	for _, notice := range happenings(job) {
		if s.State.Now.Sub(notice.At) < notices.Recent {
			s.notices.Post(notice)
		}
	}
}

func happenings(job *cluster.Job) (all []notices.Notice) {
	if setback := job.Run.Setback; setback != nil {
		all = append(all, happening(job.Job, corev1.EventTypeWarning, nodeFault, describeSetback(setback), setback.At))
	}
	if job.Kind == events.KindVolcano {
		return append(all, volcanoHappenings(job)...)
	}
	return append(all, kubeflowHappenings(job)...)
}

func describeSetback(setback *events.Setback) string {
	symptom := reason.Symptom(&events.Symptom{Fault: setback.Fault, Name: setback.Name})
	text := fmt.Sprintf("Node %s, of pod %s, %s. The job spends no retry on that.", setback.Node, setback.Pod.Name, symptom)
	if setback.Message != "" {
		text += " The kubelet says: " + setback.Message
	}
	return text
}

// volcanoHappenings are the job's last action, under Volcano's reasons, and its end, for which Volcano has none.
func volcanoHappenings(job *cluster.Job) (all []notices.Notice) {
	if trigger := job.Run.Trigger; trigger != nil && trigger.Action != "" {
		add := func(cause batch.JobEvent, message string) {
			notice := happening(job.Job, corev1.EventTypeNormal, string(cause), message, trigger.At)
			notice.Topic = string(trigger.Action)
			all = append(all, notice)
		}
		if trigger.Event == bus.CommandIssuedEvent {
			add(batch.CommandIssued, fmt.Sprintf("A Command asked for %s.", trigger.Action))
		}
		add(batch.ExecuteAction, fmt.Sprintf("Executing %s, because %s.", trigger.Action, describeTrigger(job.Job, trigger)))
	}
	if state := job.VolcanoStatus.State; events.IsFinal(state.Phase) || state.Phase == batch.Aborted {
		kind, message := corev1.EventTypeNormal, state.Message
		if state.Phase == batch.Failed {
			kind = corev1.EventTypeWarning
		}
		if message == "" {
			message = fmt.Sprintf("The job is %s.", state.Phase)
		}
		all = append(all, happening(job.Job, kind, string(state.Phase), message, state.LastTransitionTime.Time))
	}
	return all
}

// kubeflowHappenings are the conditions that the kind's operator also posts, under the same reasons.
func kubeflowHappenings(job *cluster.Job) (all []notices.Notice) {
	isMPI := job.Kind == events.KindMPI
	for _, condition := range job.KubeflowStatus.Conditions {
		kind := corev1.EventTypeNormal
		switch {
		case condition.Status != corev1.ConditionTrue && condition.Type != mpi.JobSuspended:
			continue
		case (condition.Type == mpi.JobCreated || condition.Type == mpi.JobRunning) && !isMPI:
			continue
		case condition.Type == mpi.JobRestarting, condition.Type == mpi.JobFailed && (isMPI || !ranOut(job.Run)):
			kind = corev1.EventTypeWarning
		}
		all = append(all, happening(job.Job, kind, condition.Reason, condition.Message, condition.LastTransitionTime.Time))
	}
	return all
}

// ranOut reports whether a limit ended the job, which training-operator does not warn of.
func ranOut(run *events.Run) bool {
	return run.Trigger != nil && (run.Trigger.Event == events.DeadlineExceeded || run.Trigger.Event == events.TooManyRestarts)
}

func happening(job *events.Job, kind, cause, message string, at time.Time) notices.Notice {
	return notices.Notice{Kind: jobkind.Named(job.Kind).Type, Object: job.Object, Type: kind, Reason: cause, Message: message, At: at}
}

func waiting(job *events.Job, cause, message string) notices.Notice {
	return notices.Waiting(jobkind.Named(job.Kind).Type, job.Object, cause, message)
}
