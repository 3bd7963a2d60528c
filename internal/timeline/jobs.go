package timeline

import (
	"strings"

	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/ref"
	"github.com/muster-scheduler/muster/services/jobcontroller"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// tellJobs tells when job-controller restarts, stops or ends a job, and why. The rest shows in the job's gang.
func (n *Narrator) tellJobs(changes *cluster.Changes) {
	for job := range changes.Jobs {
		run := job.Run
		if run == nil || underWay(run) {
			delete(n.phases, job.UID)
			continue
		}
		if n.phases[job.UID] == run.Phase() {
			continue
		}
		n.phases[job.UID] = run.Phase()
		entry := Entry{Kind: Gang, Namespace: job.Namespace, Name: job.Name, Job: ref.OfJob(job.Job), Milestone: Milestone("job " + strings.ToLower(string(run.Phase())))}
		if job.Gang != nil {
			entry.Name = job.Gang.Key.Name
		}
		if run.Trigger != nil && run.Phase() != events.Suspended {
			entry.Detail = jobcontroller.DescribeCause(job)
		}
		n.add(entry)
	}
}

// underWay reports whether a job is starting or running, as opposed to restarting, stopping or ending.
func underWay(run *events.Run) bool {
	return run.Phase() == batch.Pending || run.Phase() == batch.Running
}
