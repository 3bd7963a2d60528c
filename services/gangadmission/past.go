package gangadmission

import (
	batchv1 "k8s.io/api/batch/v1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// pastOf returns what has to be remembered of a gang that is in a phase. A gang that starts anew keeps only its size.
func pastOf(gang *cluster.Gang, phase scheduling.PodGroupPhase) (past events.Past) {
	past.Size = gang.Past().Size
	// A gang whose last pod has failed is Completed too, until the retry comes.
	if phase == scheduling.PodGroupCompleted && gang.Tally[cluster.Failed] == 0 && !isOfBatchJob(gang) {
		return past
	}
	if keepsSuccesses(gang) {
		past.Succeeded, past.Subgroups = successesOf(gang), gang.SubgroupSuccesses()
	}
	if len(past.Succeeded)+len(past.Subgroups) > 0 {
		past.Attempt, _ = gang.Attempt()
	}
	if gang.Tally[cluster.Bound] == 0 {
		return past
	}
	past.Had = gang.Past().Had
	switch {
	case phase == scheduling.PodGroupRunning && gang.Started():
		past.Had = new(gang.Minimum())
	case grewUnseen(gang):
		past.Had = &events.Minimum{Members: gang.Tally.Placed()}
	case past.Had == nil && grewWhileBinding(gang):
		past.Had = &events.Minimum{Members: gang.Placement.MinMember}
	}
	if past.Had != nil {
		past.Size = gang.SizeWith(past.Had)
	}
	// Until the minimum is bound, each pod that arrives would be another decision. A pod that is only assigned may never run.
	if gang.MayAnnounce() && past.Had != nil {
		if past.Took = gang.Past().Took; gang.Tally[cluster.Assigned] == 0 {
			past.Took = gang.Took(nil)
		}
	}
	return past
}

// grewUnseen is for a gang that an earlier log or scheduler has left Running. If it still has all the pods that
// its status counts, it can lack its minimum only because that was raised.
func grewUnseen(gang *cluster.Gang) bool {
	status := gang.Group.Status
	return gang.Phase == nil && status.Phase == scheduling.PodGroupRunning && status.Running > 0 && int(status.Running+status.Succeeded) <= gang.Tally.Placed()
}

// keepsSuccesses holds for as long as the members that have succeeded matter to a minimum that others have yet to finish.
// The controllers of the jobs that Muster knows run a member again whose pod has gone, so those gangs need no count.
func keepsSuccesses(gang *cluster.Gang) bool {
	_, restarting := gang.Attempt()
	return gang.Job == nil && !restarting && (len(gang.Pods) > gang.Tally[cluster.Leaving] || isOfBatchJob(gang))
}

// grewWhileBinding is for a gang whose minimum was raised after its binds had begun, and before it was seen to run.
func grewWhileBinding(gang *cluster.Gang) bool {
	plan := gang.Placement
	return plan != nil && len(plan.Members) > 0 && plan.Trouble == nil && plan.Group.UID == gang.Group.UID && plan.MinMember < gang.Group.MinMember
}

// successesOf counts them by role.
func successesOf(gang *cluster.Gang) map[string]events.Successes {
	if gang.Group.MinMember <= 1 {
		return nil
	}
	attempt, _ := gang.Attempt()
	all := map[string]events.Successes{}
	for role, old := range gang.Past().Succeeded {
		if attempt == gang.Past().Attempt {
			all[role] = events.Successes{Ever: old.Ever}
		}
	}
	for role, pods := range gang.Roles {
		// Past minMember, more successes change nothing, and need no decision.
		if present := min(pods[cluster.Succeeded], gang.Group.MinMember); present > 0 {
			all[role] = events.Successes{Ever: max(present, min(gang.MembersOf(role)[cluster.Succeeded], gang.Group.MinMember)), Present: present}
		}
	}
	return all
}

// isOfBatchJob holds for a gang whose successes stand even while it has no pod. Any other that loses them all is being restarted.
func isOfBatchJob(gang *cluster.Gang) bool {
	owner := gang.Group.Owner
	return gang.JobSet() != nil || (owner != nil && owner.Kind == "Job" && owner.APIVersion == batchv1.SchemeGroupVersion.String())
}
