package jobcontroller

import (
	"maps"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// turn works out one job's next Run.
type turn struct {
	clock
	state *cluster.State
	job   *cluster.Job
	// run starts as a copy of the last one, whose slices it replaces and never changes.
	run  *events.Run
	pods *roster
	// losses are the core's. blameless is set while this job is harmed through no fault of its own.
	losses    losses
	blameless bool
	// rollCalls is the setting, and doubted is set if this turn has asked for one.
	rollCalls, doubted bool
}

// stopsIn maps each phase in which a job's pods are being stopped to the one that follows.
var stopsIn = map[batch.JobPhase]batch.JobPhase{
	batch.Aborting: batch.Aborted, batch.Completing: batch.Completed, batch.Terminating: batch.Terminated,
}

func newTurn(state *cluster.State, job *cluster.Job, lost losses, rollCalls bool) *turn {
	t := &turn{clock: clock{now: state.Now}, state: state, job: job, losses: lost, rollCalls: rollCalls}
	adopts := job.Run == nil || isOvertaken(job)
	if adopts {
		t.adopt()
	} else {
		t.run = new(*job.Run)
	}
	t.run.Generation = job.Generation
	t.recount()
	if adopts { // no status says which restarts were forgiven
		t.forgiveRestarts(func(pod *events.Pod) bool { return pod.Ready })
	}
	return t
}

// recount must follow every change of the run that bears on which pods stay.
func (t *turn) recount() { t.pods = newRoster(t.job, t.run) }

func (t *turn) take() {
	t.keepBoundLauncher()
	t.obeyCommands()
	t.followSuspension()
	if t.run.Active() {
		t.supervise()
	}
	if next, stopping := stopsIn[t.run.Phase()]; stopping && t.allStopped() {
		t.enter(next)
	}
	if t.run.Finished() && t.job.TTL != nil {
		t.run.Expired = t.reached(t.run.Since().Add(*t.job.TTL))
	}
	if !t.doubted || !t.run.Active() {
		t.run.Doubt = time.Time{}
	}
	t.giveBack()
	t.staff()
}

// supervise looks for success first: peers often fail just because the pod that decides has finished.
func (t *turn) supervise() {
	if t.run.Started.IsZero() && t.admitted() {
		t.run.Started = t.now
	}
	if t.run.Excuse != nil || t.run.Forgiven != nil {
		t.forgiveRestarts(func(pod *events.Pod) bool { return t.excuses(pod.Member) })
	}
	steps := []func(){t.replaceLostLauncher, t.endIfDecided, t.enforceLimits, t.answerIncidents, t.endRestart, t.endIfSpent, t.followPods}
	for _, step := range steps {
		if !t.run.Active() {
			return
		}
		step()
	}
}

func (t *turn) enter(phase batch.JobPhase) {
	if len(t.run.History) > 0 && t.run.Phase() == phase {
		return
	}
	t.run.History = slices.DeleteFunc(slices.Clone(t.run.History), func(m events.Milestone) bool { return m.Phase == phase })
	t.run.History = append(t.run.History, events.Milestone{Phase: phase, At: t.now})
}

// followSuspension resumes a job only once it has wholly stopped, so that no pod outlives an edit of its template.
func (t *turn) followSuspension() {
	launcher := t.job.LauncherJob
	switch {
	case t.job.Suspended && t.run.Active():
		t.enter(events.Suspended)
		t.recount()
	case !t.job.Suspended && t.run.Phase() == events.Suspended && len(t.pods.surplus) == 0 && (launcher == nil || launcher.Suspended || launcher.Finished):
		t.enter(batch.Pending)
		t.run.Started = t.now
	}
}

// replaceLostLauncher starts over with a launcher that has failed through no fault of its own. The old
// batch Job would count that, and its next pod would not wait at the gate for the workers.
func (t *turn) replaceLostLauncher() {
	if t.blameless {
		t.run.LauncherFailure = nil
	}
	launcher, pods := t.job.LauncherJob, slices.Collect(maps.Values(t.state.LauncherPods(t.job)))
	if launcher == nil {
		t.run.DoomedLauncher, t.run.LauncherGivenBack = "", false
	} else if (t.losses.disrupted.Has(launcher.UID) && hasLostItsPod(launcher, pods)) || (t.excusesLauncher() && t.hasLostItsWorkers(launcher, pods)) {
		t.run.DoomedLauncher, t.run.LauncherGivenBack, t.run.LauncherFailure = launcher.UID, false, nil
	}
}

// hasLostItsPod also holds for a batch Job that is complete only because its pod exited with 0 when the kubelet stopped it.
func hasLostItsPod(launcher *events.Launcher, pods []*events.Pod) bool {
	carriesOn := slices.ContainsFunc(pods, func(pod *events.Pod) bool { return !isLost(pod) })
	cutShort := slices.ContainsFunc(pods, func(pod *events.Pod) bool { return pod.Phase == corev1.PodFailed && pod.Member.Disrupted })
	return !carriesOn && (!launcher.Finished || launcher.Failure != nil || cutShort)
}

// hasLostItsWorkers leaves a launcher to its own back-off for as long as a new one would only fail in its turn.
func (t *turn) hasLostItsWorkers(launcher *events.Launcher, pods []*events.Pod) bool {
	if launcher.Finished {
		return launcher.Failure != nil && launcher.Failure.Reason != batchv1.JobReasonDeadlineExceeded
	}
	hasFailed := launcher.Failures > 0 || slices.ContainsFunc(pods, func(pod *events.Pod) bool { return pod.Member.Restarts > 0 })
	isWell := slices.ContainsFunc(pods, func(pod *events.Pod) bool { return pod.Ready || pod.Phase == corev1.PodSucceeded })
	return t.job.MPI.Gated && !t.blameless && hasFailed && !isWell
}

// keepBoundLauncher calls off the giving back of a launcher whose pod has got a node first.
func (t *turn) keepBoundLauncher() {
	if t.run.LauncherGivenBack && t.launcherHasNode() {
		t.run.DoomedLauncher, t.run.LauncherGivenBack = "", false
	}
}

func (t *turn) launcherHasNode() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(t.state.LauncherPods(t.job))), func(pod *events.Pod) bool {
		return pod.Phase != corev1.PodFailed && !pod.Deleting && !isIdle(t.state, pod)
	})
}

func (t *turn) allStopped() bool {
	return len(t.pods.surplus) == 0 && !slices.ContainsFunc(t.pods.leaving, func(pod *events.Pod) bool { return !isFinished(pod) })
}

// endRestart waits until enough of the old pods' names are free for the gang to start again.
func (t *turn) endRestart() {
	if t.run.Phase() == batch.Restarting && len(t.pods.surplus) == 0 && len(t.pods.leaving) <= t.spares() {
		t.enter(batch.Pending)
	}
}

// admitted reports whether the job may have pods. An MPIJob's wait for admission only under a ResourceQuota, through its Ration.
func (t *turn) admitted() bool { return t.job.Launcher != nil || isAdmitted(t.job) }

// isAdmitted reports whether the job's queue has let its gang in.
func isAdmitted(job *cluster.Job) bool {
	gang := job.Gang
	return gang != nil && gang.Phase != nil && gang.Phase.Phase != scheduling.PodGroupPending
}

// giveBack takes the pods that the job's Ration gives back out of their slots, so that no policy sees them evicted.
func (t *turn) giveBack() {
	if t.job.Ration == nil || len(t.job.Ration.GiveBack) == 0 || !t.run.Active() {
		return
	}
	t.run.GivenBack = slices.Clone(t.run.GivenBack)
	for _, uid := range t.job.Ration.GiveBack {
		if pod := t.job.Pods[uid]; pod != nil && isIdle(t.state, pod) {
			t.run.GivenBack = append(t.run.GivenBack, uid)
		} else if launcher := t.job.LauncherJob; launcher != nil && launcher.UID == uid && t.run.DoomedLauncher != uid && !t.launcherHasNode() {
			t.run.DoomedLauncher, t.run.LauncherGivenBack = uid, true
		}
	}
	t.recount()
}

// backsOff keeps to the allocator's pause after a refusal, for pods that the allocator cannot hold back. A refusal is free, so nothing else would slow them.
func (t *turn) backsOff(task *events.Task) bool {
	gang := t.job.Gang
	return task.PlacedElsewhere && gang != nil && gang.Restraint != nil && !t.reached(gang.Restraint.Refused.Until)
}

func (t *turn) staff() {
	run := t.run
	run.Staff = nil
	run.LauncherHeld = run.Active() && t.job.Launcher != nil && t.job.LauncherJob == nil && t.backsOff(t.job.Launcher)
	if !run.Active() {
		run.Doomed, run.GivenBack, run.Delayed, run.Marked = nil, nil, nil, nil
		run.Excuse, run.Spent, run.Forgiven, run.LauncherFailure = nil, nil, nil, nil
		return
	}
	held := run.Phase() == batch.Restarting || !t.admitted()
	for _, c := range t.pods.crews {
		staffing := events.Staffing{Task: c.Name, Replicas: c.Replicas, Vacant: c.vacancies()}
		staffing.Held = staffing.Vacant != nil && (held || t.pods.awaitsOthers(c) || t.backsOff(c.Task))
		run.Staff = append(run.Staff, staffing)
	}
	undeleted := sets.New[types.UID]()
	for _, pod := range t.pods.surplus {
		undeleted.Insert(pod.UID)
	}
	run.Doomed = sets.List(undeleted.Intersection(sets.New(run.Doomed...)))
	if len(run.GivenBack) > 0 {
		run.GivenBack = sets.List(undeleted.Intersection(sets.New(run.GivenBack...)))
	}
}
