package plan

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/duration"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/jobcontroller"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
)

var endings = map[batch.JobPhase]Fate{batch.Completed: Completes, batch.Aborted: Aborts, batch.Terminated: Terminates, batch.Failed: Fails}

// drainedJob is one that job-controller runs. Its core decides what a drain does to it, and the drain stands in for the shell.
type drainedJob struct {
	*cluster.Job
	*loss
	before *events.Run
	// pods are the last of each slot. The log has no templates, so new ones are copies of these.
	pods map[events.Slot]*events.Pod
}

// jobOf returns nil unless job-controller would make the pod again. A launcher's is made by its batch Job.
func (d *drain) jobOf(pod *events.Pod) *cluster.Job {
	if pod.Member == nil || pod.Group == "" {
		return nil
	}
	if job := d.Jobs[pod.Member.Job]; job != nil && job.Run != nil && job.Fault == "" {
		return job
	}
	return nil
}

func (d *drain) follow(job *cluster.Job, l *loss) {
	if !job.Run.Active() || l.followed {
		return
	}
	l.followed = true
	followed := &drainedJob{Job: job, loss: l, before: job.Run, pods: map[events.Slot]*events.Pod{}}
	for _, pod := range slices.SortedFunc(maps.Values(job.Pods), byName) {
		if followed.pods[pod.Member.Slot] = pod; pod.Deleting {
			d.terminate(pod, false) // a restart would wait for it
		}
	}
	d.jobs = append(d.jobs, followed)
}

// controllerOf returns a core that knows of just one job, so that no other's time runs out in the plan.
func (d *drain) controllerOf(job *drainedJob) core.Core {
	controller, changes := jobcontroller.NewCore(d.State, d.Settings), &cluster.Changes{}
	changes.Jobs.Add(job.Job)
	controller.Observe(changes)
	return controller
}

// nextRun leaves out the rations, since nothing in a plan keeps the status of a ResourceQuota.
func nextRun(controller core.Core) *events.Run {
	for _, decision := range controller.Decide() {
		if run, is := decision.(*events.Run); is && len(run.History) > 0 {
			return run
		}
	}
	return nil
}

// runJobs records each job's next Run, and deletes what that has deleted.
func (d *drain) runJobs() (changed bool) {
	for _, job := range d.jobs {
		run := nextRun(d.controllerOf(job))
		if run == nil {
			continue
		}
		changed = true
		d.Apply(run)
		for _, pod := range slices.SortedFunc(slices.Values(jobcontroller.Surplus(job.Job)), byName) {
			job.suffer(RestartsPart)
			d.terminate(pod, false)
		}
		if !run.Active() && job.Gang != nil {
			d.Apply(&events.Gone{UID: job.Gang.Group.UID})
		}
	}
	return changed
}

func (d *drain) staffJobs() (created bool) {
	for _, job := range d.jobs {
		slots := slices.DeleteFunc(slotsOf(job.Run), func(slot events.Slot) bool { return job.pods[slot] == nil })
		for _, slot := range slots {
			old := job.pods[slot]
			fresh := d.Replacement(old, old.Name)
			fresh.Member.Version, job.pods[slot] = job.Run.Version, fresh
			d.remake(old, fresh)
		}
		if len(slots) > 0 {
			created = true
			d.foresee(job)
		}
	}
	return created
}

// foresee asks what a policy with a timeout does if the new pods stay pending. The log does not say how long they take to start.
func (d *drain) foresee(job *drainedJob) {
	controller, now := d.controllerOf(job), d.Now
	if run := nextRun(controller); run != nil {
		d.Apply(run)
	}
	if controller.Deadline().IsZero() {
		return
	}
	d.Now = controller.Deadline()
	if run := nextRun(controller); run != nil && run.Trigger != nil && run.Trigger.At.Equal(d.Now) && run.Trigger.Action != "" {
		job.tell("Unless its new pods run within %s, its policy answers %s with %s.", duration.HumanDuration(d.Now.Sub(now)), run.Trigger.Event, run.Trigger.Action)
	}
	d.Now = now
}

func (d *drain) conclude(job *drainedJob) {
	run := job.Run
	if run.Version > job.before.Version {
		job.suffer(Restarts)
	}
	job.suffer(endings[run.Phase()])
	switch trigger := run.Trigger; {
	case trigger == nil || trigger == job.before.Trigger:
	case trigger.Action == "":
		job.tell("The cause: %s.", jobcontroller.DescribeCause(job.Job))
	case run.Retries > job.before.Retries:
		job.tell("Its policy answers %s with %s, which spends retry %d of %d.", trigger.Event, trigger.Action, run.Retries, job.MaxRetry)
	case run.Active():
		job.tell("Its policy answers %s with %s, which spends no retry.", trigger.Event, trigger.Action)
	default:
		job.tell("Its policy answers %s with %s.", trigger.Event, trigger.Action)
	}
}
