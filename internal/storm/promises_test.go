package storm

import (
	"slices"
	"time"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// bindPatience is how long the design lets a placement take.
const bindPatience = 30 * time.Second

func takesRoom(pod *corev1.Pod) bool {
	return pod.Spec.NodeName != "" && pod.Status.Phase != corev1.PodFailed
}

// bound counts a workload's pods that have a node, and are to stay.
func (w *world) bound(j *workload) (count int) {
	for _, pod := range w.pods {
		if pod.Labels["gang"] == j.name && takesRoom(pod) && pod.DeletionTimestamp == nil {
			count++
		}
	}
	return count
}

func (w *world) checkNothingIsOvercommitted() {
	used := map[string]int{}
	w.noteStricken()
	for _, pod := range w.pods {
		if j := w.workloadOf(pod); takesRoom(pod) {
			if used[pod.Spec.NodeName] += j.gpus; !w.isSuperseded(pod) {
				used[j.queue] += j.gpus
			}
		}
		if used[pod.Spec.NodeName] > 4 || used["team"] > teamGPUs {
			w.t.Fatalf("too many GPUs are in use: %v", used)
		}
	}
	if w.hasTenants {
		w.checkGuaranteeIsNotLost()
	}
}

func (w *world) checkMayBeBound(pod *corev1.Pod) {
	if w.workloadOf(pod).unsupported {
		w.t.Fatalf("%s is bound, with a field that is not implemented", pod.Name)
	}
}

// noteTraining marks the pods of each gang that has been whole for longer than a placement may take.
func (w *world) noteTraining() {
	for _, j := range w.workloads {
		switch {
		case w.bound(j) < j.minimum:
			j.wholeSince = time.Time{}
		case j.wholeSince.IsZero():
			j.wholeSince = w.now
		}
	}
	for _, pod := range w.pods {
		if j := w.workloadOf(pod); pod.Spec.NodeName != "" && !j.wholeSince.IsZero() && w.now.Sub(j.wholeSince) > bindPatience {
			j.trained.Add(pod.UID)
		}
	}
}

func (w *world) checkMayBeRolledBack(pod *corev1.Pod) {
	if j := w.workloadOf(pod); w.bound(j) >= j.minimum || j.trained.Has(pod.UID) {
		w.t.Fatalf("%s is rolled back, and its gang is whole or has trained", pod.Name)
	}
}

// checkCheckpointChangesNothing lets new cores, which have only a checkpoint and no wake-up to miss, look at a cluster at rest.
// They may renew the counts in a reason, and decide nothing else.
func (w *world) checkCheckpointChangesNothing() {
	stormy := w.stormy
	w.stormy = false
	w.settle()
	// A change that can alter only a reason or a reservation may wait a quarter of an hour to be looked at.
	// A timer may only ask for such a look, so it takes two quiet spells.
	for quiet, spells := 0, 0; quiet < 2; quiet++ {
		if spells++; spells == 1000 {
			w.t.Fatal("the timers do not come to rest")
		}
		from := len(w.messages)
		w.now = w.now.Add(16 * time.Minute)
		if w.settle(); w.decidedSince(from) != nil {
			quiet = -1
		}
	}
	from := len(w.messages)
	w.checkEvictionsLedToStarts()
	w.checkpoint()
	for _, s := range w.services {
		w.restart(s)
	}
	w.settle()
	if decision := w.decidedSince(from); decision != nil {
		w.t.Fatalf("only a checkpoint has led to %s %s", decision.Subject(), events.JSON(decision))
	}
	w.stormy = stormy
}

func (w *world) decidedSince(from int) events.Event {
	for _, message := range w.messages[from:] {
		if _, isWait := message.Events[0].(*events.Wait); message.Saw != 0 && !isWait {
			return message.Events[0]
		}
	}
	return nil
}

func (w *world) checkMayBeReleased(job *mpi.MPIJob) {
	for _, j := range w.workloads {
		if j.name == job.Name && len(j.ready) < j.workers {
			w.t.Fatalf("the launcher of %s is released, and only %d workers were ever Ready", j.name, len(j.ready))
		}
	}
}

// checkAtRest leaves it to the end of the test to see that all that can run does.
func (w *world) checkAtRest() {
	w.checkEvictionsLedToStarts()
	w.checkOwnerHasItsGuarantee()
	w.checkSoundNodesAreUsed()
	for _, j := range w.workloads {
		gang, bound := w.gangOf(j), w.bound(j)
		switch {
		case gang == nil:
			w.t.Fatalf("%s has no gang", j.name)
		case bound >= j.workers && w.waitsForSilentNode(j): // so its launcher does not come
		case bound < j.minimum && w.latest.Why(gang) == nil:
			w.t.Fatalf("%s waits and does not say why", j.name)
		case bound > 0 && bound < j.floor && !j.disturbed:
			w.t.Fatalf("%s stays with %d of its %d pods bound: %+v", j.name, bound, j.minimum, w.latest.Why(gang))
		}
	}
}

// excuse marks the gangs that a decision may rightly leave below their minimum, until there is room.
func (s *service) excuse(decisions []events.Event) {
	for _, decision := range decisions {
		plan, is := decision.(*events.Placement)
		if !is || s.state.Gangs[plan.Group.Key()] == nil {
			continue
		}
		gang := s.state.Gangs[plan.Group.Key()]
		// Only what the refused placement bound is rolled back, and a launcher's workers were bound by an earlier one.
		if plan.BackingOff() && gang.Launchers.Unbound() > 0 {
			s.disturb(gang.Key.Name)
		}
		// Long after its placement, Muster cannot tell whether the gang has trained, once a member goes or another is added.
		departed := func(member events.Assignment) bool { return gang.Pods[member.Pod] == nil }
		if old := gang.Placement; old != nil && len(old.Members) > 0 && s.state.Now.Sub(old.At) > bindPatience &&
			(slices.ContainsFunc(old.Members, departed) || (old.Trouble == nil && plan.At.After(old.At) && plan.Began)) {
			s.disturb(gang.Key.Name)
		}
		// A victim that is let off may have been evicted already. It passes for whole until the facts say otherwise.
		for _, victim := range gang.Victims() {
			if slices.ContainsFunc(victim.Pods, s.seesBound) && !slices.ContainsFunc(plan.Victims, victim.Equal) {
				s.disturb(victim.Group.Name)
			}
		}
	}
}

func (s *service) seesBound(uid types.UID) bool {
	return s.state.Pods[uid] != nil && s.state.Pods[uid].Stage == cluster.Bound
}

func (w *world) disturb(name string) {
	if j := w.workloadNamed(name); j != nil {
		j.disturbed = true
	}
}
