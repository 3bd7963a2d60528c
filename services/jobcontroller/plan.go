package jobcontroller

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// maxPodChores bounds the pods that one plan makes, and those that it deletes. Their facts bring the next plan.
const maxPodChores = 512

// newPlan lists what the cluster lacks of the job's run.
func newPlan(state *cluster.State, job *cluster.Job, pods *roster, t terms) *plan {
	p := &plan{job: job.Job, run: job.Run, terms: t, rejection: job.Rejection}
	if outside := countOutsiders(state, job); outside > 0 {
		p.job = new(*job.Job)
		p.job.Minimum = max(0, job.Minimum-outside)
	}
	if job.Gang != nil {
		p.group = job.Gang.Key.Name
	}
	if isRecorded(job) {
		launcher := job.LauncherJob
		p.retries = p.rejection != nil && slices.ContainsFunc(toStaff(job, pods, t), func(slot events.Slot) bool { return slot.Task == p.rejection.Task })
		p.stages = [][]chore{
			slices.Concat(stopLauncher(job, launcher), deletions(job, pods)),
			companions(job, launcher, p.job.Minimum),
			dryRuns(job, p.terms),
			slices.Concat(creations(job, pods, p.terms), startLauncher(job, launcher, p.terms)),
		}
	}
	return p
}

// countOutsiders counts the pods that an operator with no gang scheduling has left running. The
// PodGroup must not wait for them, or the replacement of one would never start.
func countOutsiders(state *cluster.State, job *cluster.Job) (outside int) {
	for pod := range podsOf(state, job) {
		if job.Kind != events.KindVolcano && pod.Node != "" && pod.Group != job.Name && !pod.Deleting {
			outside++
		}
	}
	return outside
}

func deletions(job *cluster.Job, pods *roster) (chores []chore) {
	slices.SortFunc(pods.surplus, func(a, b *events.Pod) int { return cmp.Compare(a.UID, b.UID) })
	for _, pod := range pods.surplus[:min(len(pods.surplus), maxPodChores)] {
		if _, givenBack := slices.BinarySearch(job.Run.GivenBack, pod.UID); givenBack && isUnbound(pod) {
			chores = append(chores, chore{name: "give back " + string(pod.UID), do: func(s *site, ctx context.Context) error { return s.giveBack(ctx, pod) }})
			continue
		}
		replaced := job.Run.Active() && pods.has(pod.Member.Slot)
		chores = append(chores, chore{name: "delete " + string(pod.UID), do: func(s *site, ctx context.Context) error {
			return s.deletePod(ctx, pod, replaced)
		}})
	}
	for _, command := range job.Run.Obeyed {
		chores = append(chores, chore{name: "delete " + string(command.UID), do: func(s *site, ctx context.Context) error {
			return s.deleteCommand(ctx, command)
		}})
	}
	if job.Run.Expired {
		chores = append(chores, chore{name: "expire", do: (*site).deleteJob})
	}
	return chores
}

// companions sees to the PodGroup, and to the other objects that the pods need.
// Only the PodGroup is watched. The others are checked by each new leader, and after each edit or restart.
func companions(job *cluster.Job, launcher *events.Launcher, minimum int) (chores []chore) {
	run, hasGroup := job.Run, job.Gang != nil
	keepsWorkers := job.Launcher != nil && run.Finished() && job.Clean == mpi.CleanPodPolicyNone
	if !run.Active() && hasGroup && !keepsWorkers {
		chores = append(chores, chore{name: "dismantle", do: (*site).dismantle})
	}
	if run.Active() {
		chores = append(chores, chore{name: fmt.Sprint("group ", job.Generation, minimum), once: hasGroup, do: func(s *site, ctx context.Context) error {
			if hasGroup {
				return s.ensure(ctx, s.Group)
			}
			return s.create(ctx, s.Group)
		}})
	}
	if run.Active() || (job.Launcher != nil && !run.Finished()) {
		put := (*site).ensure
		if !hasGroup && launcher == nil && len(job.Pods) == 0 {
			put = (*site).create
		}
		chores = append(chores, chore{name: fmt.Sprint("furnish ", job.Generation, run.Version, run.Retries), once: true, do: func(s *site, ctx context.Context) error {
			return s.furnish(ctx, put)
		}})
	}
	return chores
}

func creations(job *cluster.Job, pods *roster, t terms) (chores []chore) {
	for _, slot := range toStaff(job, pods, t) {
		chores = append(chores, chore{name: "create " + slot.PodName(job.Name), do: func(s *site, ctx context.Context) error {
			return ofTask(slot.Task, s.createPod(ctx, slot))
		}})
	}
	return chores
}

// toStaff lists the slots that are to get pods now. A name is taken until its last pod has gone.
func toStaff(job *cluster.Job, pods *roster, t terms) (slots []events.Slot) {
	var taken cluster.Set[events.Slot]
	for _, pod := range slices.Concat(pods.surplus, pods.leaving) {
		taken.Add(pod.Member.Slot)
	}
	for _, staffing := range job.Run.Staff {
		if staffing.Held {
			continue
		}
		for _, span := range staffing.Vacant {
			for index := span.From; index < span.To && len(slots) < maxPodChores; index++ {
				if slot := (events.Slot{Task: staffing.Task, Index: index}); pods.at(slot) == nil && !taken.Has(slot) && t.allows(slot) {
					slots = append(slots, slot)
				}
			}
		}
	}
	return slots
}

func stopLauncher(job *cluster.Job, launcher *events.Launcher) []chore {
	losesWorkers := job.Run.Phase() == events.Suspended || (job.Run.Finished() && job.Clean != mpi.CleanPodPolicyNone)
	if launcher != nil && launcher.UID == job.Run.DoomedLauncher {
		if job.Run.LauncherGivenBack {
			return []chore{{name: "give back launcher", do: func(s *site, ctx context.Context) error { return s.giveBackLauncher(ctx, launcher.Object) }}}
		}
		return []chore{{name: "delete launcher", do: func(s *site, ctx context.Context) error { return s.deleteLauncher(ctx, launcher.Object) }}}
	}
	if launcher == nil || launcher.Suspended || launcher.Finished || !losesWorkers {
		return nil
	}
	return []chore{{name: "suspend launcher", do: func(s *site, ctx context.Context) error { return s.suspendLauncher(ctx, launcher.Object) }}}
}

func startLauncher(job *cluster.Job, launcher *events.Launcher, t terms) []chore {
	switch {
	case job.Launcher == nil || job.Run.Finished() || job.Run.LauncherFailure != nil || job.Run.LauncherHeld:
	case job.Run.Active() && !t.allows(events.Slot{Task: job.Launcher.Name}):
	case launcher == nil:
		return []chore{{name: "create launcher", do: (*site).createLauncher}}
	case job.Run.Active() && launcher.Suspended && !launcher.Finished && (launcher.SyncedGeneration != job.Generation || !job.MPI.Gated):
		return []chore{{name: fmt.Sprint("resume launcher ", job.Generation), do: (*site).resumeLauncher}}
	}
	return nil
}
