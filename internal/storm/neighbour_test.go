package storm

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/shared/cluster"
)

const (
	gpusPerNode = 4
	// slowToBind labels a pod that stays nominated for good, as one does whose volume never comes.
	slowToBind = "slow-to-bind"
)

// neighbour is a second scheduler. Like kube-scheduler it binds pod by pod, evicts lower priorities, and knows nothing of holds.
// Its pods belong to no workload, so they are not among the API's.
type neighbour struct {
	hasNeighbour  bool
	neighbourPods []*corev1.Pod
}

func gpusOf(pod *corev1.Pod) int64 {
	return new(pod.Spec.Containers[0].Resources.Requests[sim.GPU]).Value()
}

// stirNeighbour gives it a pod, or ends one.
func (w *world) stirNeighbour() {
	if len(w.neighbourPods) > w.random.IntN(4) {
		w.endNeighbourPod()
		return
	}
	w.serial++
	pod := sim.Pod(fmt.Sprint("neighbour", w.serial), "", "", fmt.Sprint("gpu=", 1+w.random.IntN(gpusPerNode)))
	pod.UID, pod.Annotations, pod.Labels = types.UID(pod.Name), nil, map[string]string{}
	pod.Spec.SchedulerName, pod.Spec.Priority = corev1.DefaultSchedulerName, new(w.random.Int32N(3))
	if w.chance(250) {
		pod.Labels[slowToBind] = "true"
	}
	w.neighbourPods = append(w.neighbourPods, pod)
	w.publish(pod)
}

// endNeighbourPod reports whether there was one.
func (w *world) endNeighbourPod() bool {
	if len(w.neighbourPods) == 0 {
		return false
	}
	pod := pick(w, w.neighbourPods)
	w.neighbourPods = slices.DeleteFunc(w.neighbourPods, func(other *corev1.Pod) bool { return other == pod })
	w.remove(pod)
	return true
}

// publish tells the watch of a change to one of the neighbour's pods.
func (w *world) publish(pod *corev1.Pod) {
	event := factOf(pod.DeepCopy())
	if fact, is := event.(*events.Pod); pod.Status.NominatedNodeName != "" && (!is || fact.Nominated != pod.Status.NominatedNodeName) {
		w.t.Fatalf("the watcher does not report the nomination of %s", pod.Name)
	}
	w.writes++
	w.objects[kindOf(pod)+pod.Name] = pod.DeepCopy()
	w.watches[kindOf(pod)] = append(w.watches[kindOf(pod)], event)
}

// runNeighbour takes one step for one pod. It dawdles in the storm, so that Muster gets to decide beside its nominations.
func (w *world) runNeighbour() bool {
	return len(w.neighbourPods) > 0 && !w.chance(800) && slices.ContainsFunc(w.neighbourPods, w.schedule)
}

func (w *world) schedule(pod *corev1.Pod) bool {
	nominated := pod.Status.NominatedNodeName
	if pod.Spec.NodeName != "" {
		return false
	}
	fitsAfter := func(goes func(*corev1.Pod) bool) func(string) bool {
		return func(node string) bool { return node != "" && w.roomFor(pod, node, goes) >= gpusOf(pod) }
	}
	leaves := func(other *corev1.Pod) bool { return other.DeletionTimestamp != nil }
	yields := func(other *corev1.Pod) bool { return leaves(other) || *other.Spec.Priority < *pod.Spec.Priority }
	candidates := []string{nominated}
	for _, i := range w.random.Perm(nodes) {
		candidates = append(candidates, fmt.Sprint("node-", i))
	}
	free, cleared := slices.IndexFunc(candidates, fitsAfter(func(*corev1.Pod) bool { return false })), slices.IndexFunc(candidates, fitsAfter(yields))
	switch {
	case free >= 0 && pod.Labels[slowToBind] == "":
		pod.Spec.NodeName, pod.Status.NominatedNodeName = candidates[free], ""
	case free >= 0:
		pod.Status.NominatedNodeName = candidates[free]
	case cleared >= 0:
		pod.Status.NominatedNodeName = candidates[cleared]
		for _, victim := range slices.Clone(w.pods) { // as in kube-scheduler, the evictions come before the nomination
			if victim.Spec.NodeName == candidates[cleared] && !leaves(victim) && yields(victim) && !fitsAfter(leaves)(victim.Spec.NodeName) {
				j := w.workloadOf(victim)
				j.disturbed, j.evictedFor = true, nil
				w.terminate(victim)
			}
		}
	default:
		pod.Status.NominatedNodeName = ""
	}
	if pod.Spec.NodeName == "" && pod.Status.NominatedNodeName == nominated {
		return false
	}
	w.publish(pod)
	return true
}

// roomFor counts the GPUs that a node has for one of the neighbour's pods, once some of Muster's have gone.
func (w *world) roomFor(pod *corev1.Pod, node string, goes func(*corev1.Pod) bool) int64 {
	free := int64(gpusPerNode)
	for _, other := range w.pods {
		if other.Spec.NodeName == node && !goes(other) {
			free -= gpusOf(other)
		}
	}
	for _, other := range w.neighbourPods {
		if other != pod && (other.Spec.NodeName == node || (other.Status.NominatedNodeName == node && *other.Spec.Priority >= *pod.Spec.Priority)) {
			free -= gpusOf(other)
		}
	}
	return free
}

// move is what a Placement changes: the GPUs that the gang gains or gives up on each node, and the nodes that it is given anew.
type move struct {
	name     string
	priority int32
	gains    map[string]int64
	// frees are the GPUs of the assignments that it ends, even if it then gets the same node again.
	frees map[string]int64
	given cluster.Set[string]
}

func (s *service) moveOf(gang *cluster.Gang, plan *events.Placement) move {
	m := move{name: gang.Key.Name, gains: map[string]int64{}, frees: map[string]int64{}}
	for _, pod := range gang.Pods {
		if m.priority = pod.Priority; pod.Stage == cluster.Assigned {
			m.gains[pod.Assignment.Node] -= pod.Needs.Requests.Get(sim.GPU)
			if !slices.Contains(plan.Members, pod.Assignment) {
				m.frees[pod.Assignment.Node] += pod.Needs.Requests.Get(sim.GPU)
			}
		}
	}
	for _, member := range plan.Members {
		if pod := gang.Pods[member.Pod]; pod != nil && pod.Stage <= cluster.Assigned {
			if m.gains[member.Node] += pod.Needs.Requests.Get(sim.GPU); pod.Assignment.Node != member.Node {
				m.given.Add(member.Node)
			}
		}
	}
	for sign, holds := range map[int64][]events.Hold{-1: gang.Holds(), +1: plan.Holds} {
		for _, hold := range holds {
			for _, node := range hold.Nodes {
				m.gains[node] += sign * hold.Needs.Requests.Get(sim.GPU)
			}
		}
	}
	for node, gain := range m.gains {
		if gain > 0 {
			m.given.Add(node)
		}
	}
	return m
}

// checkNominationsStand fails if a cycle gives a gang room that it saw nominated for a pod of equal or higher priority.
func (s *service) checkNominationsStand(decisions []events.Event) {
	var moves []move
	for _, decision := range decisions {
		if plan, is := decision.(*events.Placement); is && s.hasNeighbour && s.state.Gangs[plan.Group.Key()] != nil {
			moves = append(moves, s.moveOf(s.state.Gangs[plan.Group.Key()], plan))
		}
	}
	for _, m := range moves {
		for node := range m.given {
			taken := s.state.Nodes[node].Used.Get(sim.GPU)
			for _, other := range moves {
				if other.priority <= m.priority {
					taken += other.gains[node]
				} else { // it may have come later, and had a right to the room
					taken += min(other.gains[node], -other.frees[node])
				}
			}
			if nominated := s.seenNominated(node, m.priority); nominated > 0 && taken+nominated > gpusPerNode {
				s.t.Fatalf("%s is given room on %s that is nominated for another scheduler's pod", m.name, node)
			}
		}
	}
}

// seenNominated reads the facts, and not what the state makes of them.
func (s *service) seenNominated(node string, priority int32) (gpus int64) {
	for fact := range s.state.Facts() {
		if pod, is := fact.(*events.Pod); is && pod.Nominated == node && pod.Priority >= priority {
			gpus += pod.Needs.Requests.Get(sim.GPU)
		}
	}
	return gpus
}

// excuseTakenRoom marks the gangs that the allocator sees the neighbour take room from. One
// that held it may stay below its minimum, and one that evicted for it may have done so in vain.
func (s *service) excuseTakenRoom() {
	if !s.hasNeighbour || s.name != events.Allocator {
		return
	}
	var taken cluster.Set[string]
	for fact := range s.state.Facts() {
		if pod, is := fact.(*events.Pod); is && pod.Group == "" {
			taken.Add(cmp.Or(pod.Node, pod.Nominated))
		}
	}
	for _, gang := range s.state.Gangs {
		j := s.workloadNamed(gang.Key.Name)
		if j == nil {
			continue
		}
		if slices.ContainsFunc(gang.Holds(), func(hold events.Hold) bool { return slices.ContainsFunc(hold.Nodes, taken.Has) }) {
			j.disturbed = true
		}
		if slices.ContainsFunc(gang.Seats(), func(seat events.Seat) bool { return taken.Has(seat.Node) }) ||
			(len(taken) > 0 && len(gang.Victims()) > 0 && gang.Reservation == nil) { // a crash came before its seats were recorded
			j.evictedFor = nil
		}
	}
}
