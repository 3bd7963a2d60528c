package cluster

import "github.com/muster-scheduler/muster/events"

// Promise stands for like members that a gang counts although it has no pod
// for them yet. They are placed with the rest, and their room is held.
type Promise struct {
	*events.Template
	Count int
	// Extra is set if the PodGroup's minMember leaves them out.
	Extra bool
}

// promisedAsWritten is Promised with the templates that the gang's job has.
func (g *Gang) promisedAsWritten() (promises []Promise) {
	if g.Group != nil && g.awaitsLauncher() {
		promises = append(promises, Promise{Template: &g.MPI().Launcher, Count: 1, Extra: g.Group.MinMember <= g.MPI().Workers})
	}
	if g.steps != nil {
		return g.promisedSteps()
	}
	if g.Job == nil || g.Job.Job == nil {
		return promises
	}
	for i := range g.Job.Tasks {
		// A task that depends on others gets its pods only once those run.
		task := &g.Job.Tasks[i]
		if missing := g.awaited(task); missing > 0 {
			promises = append(promises, Promise{Template: &task.Template, Count: missing})
		}
	}
	return promises
}

// awaited counts a task's promised members that have no pods. Those of a partition come all together, or not yet.
func (g *Gang) awaited(task *events.Task) int {
	pods := g.Roles[task.Name]
	missing := task.Promised - pods.Unbound() - pods.Placed() - pods[Failed]
	if task.Promised == 0 || task.PartitionSize == 0 || pods[Waiting] == 0 {
		return missing
	}
	present, waiting := map[int]int{}, map[int]int{} // by partition
	for _, pod := range g.Pods {
		if pod.Role == task.Name && pod.Member != nil && pod.Stage != Leaving {
			partition := pod.Member.Index / task.PartitionSize
			present[partition]++
			if pod.Stage == Waiting {
				waiting[partition]++
			}
		}
	}
	for partition, count := range waiting {
		if present[partition] < task.PartitionSize {
			missing += count
		}
	}
	return missing
}

// awaitsLauncher reports whether the gang has a gated MPI launcher of which no pod can be placed yet.
func (g *Gang) awaitsLauncher() bool {
	if job := g.Job; g.MPI() == nil || !job.MPI.Gated || !job.MPI.Active || (job.LauncherJob != nil && job.LauncherJob.Finished) {
		return false
	}
	return g.Launchers[Waiting]+g.Launchers[Assigned]+g.Launchers.Placed() == 0
}

// CountPromised returns how many members of a role are promised.
func CountPromised(promises []Promise, role string) int {
	for _, promise := range promises {
		if promise.Role == role {
			return promise.Count
		}
	}
	return 0
}

// LostItsHolds reports whether the room of promised members was given up while the gang made no progress, and they have yet to get it back.
func (g *Gang) LostItsHolds() bool {
	return g.Placement != nil && g.Placement.Progress != nil && g.Placement.Progress.Stalled
}
