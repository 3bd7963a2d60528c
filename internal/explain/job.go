package explain

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/trial"
	"github.com/muster-scheduler/muster/services/jobcontroller"
	"github.com/muster-scheduler/muster/shared/cluster"
)

const suspended = "It is suspended."

// ownState is jobsOwnState for whatever runs a gang.
func ownState(gang *cluster.Gang) (standing Standing, message string) {
	if set := gang.PartOf(); set != nil && set.Suspended {
		return Standing{Stage: Stopped}, suspended
	}
	return jobsOwnState(gang.Job)
}

// jobsOwnState says what a job is busy with if that is not getting its gang started. Otherwise the message is empty.
func jobsOwnState(job *cluster.Job) (standing Standing, message string) {
	if job == nil || job.Job == nil {
		return Standing{}, ""
	}
	switch run := job.Run; {
	case job.Fault != "":
		return Standing{Stage: Spec, Since: job.Created}, job.Fault
	case job.Suspended:
		return Standing{Stage: Stopped}, suspended
	case run == nil || run.Phase() == batch.Pending || run.Phase() == batch.Running:
		return Standing{}, ""
	}
	standing, message = Standing{Stage: Stopped, Since: job.Run.Since()}, fmt.Sprint("It is ", job.Run.Phase())
	if job.Run.Active() {
		standing.Stage = Pods
	}
	if job.Run.Trigger != nil {
		message += ", because " + jobcontroller.DescribeCause(job)
	}
	return standing, message + "."
}

// withoutGang explains a job that has no PodGroup.
func withoutGang(job *cluster.Job) (Standing, string) {
	standing, message := jobsOwnState(job)
	switch {
	case message != "":
		return standing, message
	case job.Run != nil:
		return Standing{Stage: Pods, Since: job.Created}, "job-controller has not made its PodGroup yet. If that lasts, the job's Events say why."
	}
	return Standing{Stage: Stopped}, "It has no PodGroup, and Muster does not run it. It has ended, or its operator is down or does not use Volcano's gang scheduling."
}

func jobSetWithoutGang(set *events.JobSet) (Standing, string) {
	switch {
	case set.Ended:
		return Standing{Stage: Stopped}, "It has ended."
	case set.Suspended:
		return Standing{Stage: Stopped}, suspended
	}
	return Standing{Stage: Pods}, "It has no pod for Muster. Its controller has not made one yet, or its pods name another scheduler."
}

// staff gives a job that is not admitted the pods that it will get, as far as the log knows them: it has only their requests.
func staff(c *trial.Cluster, gang *cluster.Gang) (staffed bool) {
	if gang.Admitted() || len(gang.Pods) > 0 || gang.Job == nil || gang.Job.Job == nil {
		return false
	}
	var pods []events.Event
	for _, task := range gang.Job.Tasks {
		task.Template.Role = task.Name
		if len(pods)+task.Replicas > maxWork/10 {
			return false
		}
		for index := task.Promised; index < task.Replicas; index++ {
			object := c.NewObject(gang.Key.Namespace, events.Slot{Task: task.Name, Index: index}.PodName(gang.Job.Name))
			pods = append(pods, &events.Pod{Object: object, Group: gang.Key.Name, Template: task.Template, Phase: corev1.PodPending})
		}
	}
	c.Apply(pods...)
	return len(pods) > 0
}
