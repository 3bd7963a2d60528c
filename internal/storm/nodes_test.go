package storm

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/services/allocator/writes"
	"github.com/muster-scheduler/muster/services/jobcontroller"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
)

// ailment is what is wrong with a node.
type ailment int

const (
	sound ailment = iota
	silent
	badCondition
	refusing // for as long as the storm lasts
	ailments
)

// infirmary is the truth about the nodes.
type infirmary struct {
	hasNodeFaults bool
	ailing        map[string]ailment
	// stricken are the pods that have been on a node which showed a fault.
	stricken cluster.Set[types.UID]
}

// stirNodes heals a node or makes it ill. Now and then the network fails, and all fall silent.
func (w *world) stirNodes() {
	switch name := fmt.Sprint("node-", w.random.IntN(nodes)); {
	case w.chance(50):
		for i := range nodes {
			w.setAilment(fmt.Sprint("node-", i), silent)
		}
	case len(w.ailing) > w.random.IntN(3):
		w.healNode()
	default:
		w.setAilment(name, 1+ailment(w.random.IntN(int(ailments)-1)))
	}
}

// healNode reports whether any was ill.
func (w *world) healNode() bool {
	if len(w.ailing) == 0 {
		return false
	}
	w.setAilment(pick(w, slices.Sorted(maps.Keys(w.ailing))), sound)
	return true
}

// outlastAvoidance lets time pass until a node is no longer avoided for what is over. It reports whether one was.
func (w *world) outlastAvoidance() bool {
	until := w.now
	for _, node := range w.latest.Nodes {
		if node.Suspicion != nil && node.Suspicion.AvoidedUntil.After(until) {
			until = node.Suspicion.AvoidedUntil
		}
	}
	waited := until.After(w.now)
	w.now = until
	return waited
}

func (w *world) setAilment(name string, next ailment) {
	if w.ailing[name] == next {
		return
	}
	w.noteStricken()
	node := get[*corev1.Node](w.api, name).DeepCopy()
	node.Spec.Taints, node.Status.Conditions, w.ailing[name] = nil, nil, next
	switch next {
	case sound:
		delete(w.ailing, name)
	case silent:
		if sim.Silence(node, w.now); w.chance(500) {
			node.Spec.Taints = nil // they come in a later write
		}
	case badCondition:
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeConditionType(pick(w, w.settings.BadConditions)), Status: corev1.ConditionTrue}}
	default:
	}
	w.put(node)
}

func (w *world) noteStricken() {
	for _, pod := range w.pods {
		if w.showsFault(pod.Spec.NodeName) {
			w.stricken.Add(pod.UID)
		}
	}
}

// isSuperseded reports whether a pod that a fault has taken is still there. Its replacement may have its place in the queue.
func (w *world) isSuperseded(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp != nil && w.stricken.Has(pod.UID)
}

// waitsForSilentNode reports whether a pod of a workload cannot get ready, or go, for want of a kubelet.
func (w *world) waitsForSilentNode(j *workload) bool {
	return slices.ContainsFunc(w.pods, func(pod *corev1.Pod) bool {
		return w.workloadOf(pod) == j && w.ailing[pod.Spec.NodeName] == silent && (pod.DeletionTimestamp != nil || !kube.IsReady(pod))
	})
}

// ailPod makes the write that a fault of its node leads to, if any, and reports whether it did.
// Kubernetes takes its time to give up on a silent node. A pod that was refused is deleted by whoever made it.
func (w *world) ailPod(pod *corev1.Pod) bool {
	switch ailment := w.ailing[pod.Spec.NodeName]; {
	case pod.DeletionTimestamp != nil:
		return false
	case pod.Status.Phase == corev1.PodFailed:
		w.terminate(pod)
	case ailment == silent && w.chance(20):
		pod = pod.DeepCopy()
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue})
		w.terminate(pod)
	case ailment == refusing && w.stormy && !kube.IsReady(pod):
		pod = pod.DeepCopy()
		pod.Status.Phase, pod.Status.Reason, pod.Status.Message = corev1.PodFailed, "UnexpectedAdmissionError", "Pod was rejected: Allocate failed"
		w.put(pod)
	default:
		return false
	}
	j := w.workloadOf(pod)
	j.disturbed, j.evictedFor = true, nil
	return true
}

// checkAvoidedNodesGetNoPod fails if a cycle newly assigns a pod to a node whose fact shows a fault, or that is avoided once the cycle is over.
func (s *service) checkAvoidedNodesGetNoPod(decisions []events.Event) {
	for _, decision := range decisions {
		plan, is := decision.(*events.Placement)
		if !is {
			continue
		}
		for _, member := range plan.Members {
			pod, node := s.state.Pods[member.Pod], s.state.Nodes[member.Node]
			if pod != nil && pod.Node == "" && pod.Location() != member.Node && (node.Unreachable || len(node.Conditions) > 0 || suspicionAfter(node, decisions).Avoided() != nil) {
				s.t.Fatalf("%s is assigned to %s, which is to be avoided", pod.Name, node.Name)
			}
		}
	}
}

func suspicionAfter(node *cluster.Node, decisions []events.Event) *events.Suspicion {
	for _, decision := range slices.Backward(decisions) {
		if suspicion, is := decision.(*events.Suspicion); is && suspicion.Node.Name == node.Name {
			return suspicion
		}
	}
	return node.Suspicion
}

// excuseLostNodes marks the gangs whose room the allocator sees a fault take. They may stay below their minimum, or have evicted in vain.
func (s *service) excuseLostNodes() {
	if !s.hasNodeFaults || s.name != events.Allocator {
		return
	}
	lost := func(name string) bool {
		node := s.state.ExistingNode(name)
		return node != nil && (node.Suspicion.Avoided() != nil || len(node.Taints) > 0)
	}
	var forRepair []string // a repair comes before a preemptor
	for _, gang := range s.state.Gangs {
		for _, hold := range gang.Holds() {
			if gang.Repair().Broken() || hold.Replaces != "" {
				forRepair = append(forRepair, hold.Nodes...)
			}
		}
	}
	for _, gang := range s.state.Gangs {
		j := s.workloadNamed(gang.Key.Name)
		if j == nil {
			continue
		}
		if slices.ContainsFunc(gang.Holds(), func(hold events.Hold) bool { return slices.ContainsFunc(hold.Nodes, lost) }) {
			j.disturbed = true
		}
		if slices.ContainsFunc(j.evictedFor, func(e eviction) bool { return lost(e.node) || slices.Contains(forRepair, e.node) }) ||
			slices.ContainsFunc(gang.Seats(), func(seat events.Seat) bool { return lost(seat.Node) }) {
			j.evictedFor = nil
		}
	}
}

// isUsable is for a cluster at rest.
func (w *world) isUsable(node string) bool {
	return !w.showsFault(node) && w.latest.Nodes[node].Suspicion.Avoided() == nil
}

// checkSoundNodesAreUsed is for a cluster at rest. If no pod is bound, then the sound nodes can take no workload.
func (w *world) checkSoundNodesAreUsed() {
	if w.hasTenants || len(w.neighbourPods) > 0 || slices.ContainsFunc(w.pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" }) {
		return
	}
	gpus := 0
	for i := range nodes {
		if w.isUsable(fmt.Sprint("node-", i)) {
			gpus += gpusPerNode
		}
	}
	for _, j := range w.workloads {
		if !j.unsupported && j.whole()*j.gpus <= gpus {
			w.t.Fatalf("%s waits beside sound nodes: %+v", j.name, w.latest.Why(w.gangOf(j)))
		}
	}
}

// giveUpPod finishes one deletion that job-controller's shell would, and reports whether there was any.
func (s *service) giveUpPod() bool {
	if s.name != events.Jobs || !s.inSync {
		return false
	}
	for _, live := range s.pods {
		pod := s.state.Pods[live.UID]
		if pod == nil || s.ailing[pod.Node] != silent {
			continue
		}
		if at := jobcontroller.GiveUpAt(s.state, s.settings.RunKinds, pod.Pod); !at.IsZero() && !at.After(s.now) {
			if s.workloadOf(live).kind != volcanoJob || live.DeletionTimestamp == nil {
				s.t.Fatalf("%s is given up, and is another controller's or was not being deleted", pod.Name)
			}
			s.remove(live)
			return true
		}
	}
	return false
}

// faultsStand makes the real shell's last look at the nodes of the members that are to be replaced.
func (w *world) faultsStand(eviction writes.Eviction) bool {
	for uid, replacement := range eviction.Replacements {
		live := w.pod(uid)
		if live == nil {
			continue
		}
		pod, _ := factOf(live).(*events.Pod)
		node, _ := factOf(get[*corev1.Node](w.api, replacement.Node)).(*events.Node)
		if pod == nil || !replacement.Stands(node, pod) {
			return false
		}
	}
	return true
}

// showsFault is the truth: a node that refuses new pods does no harm to those that it has.
func (w *world) showsFault(node string) bool {
	return w.ailing[node] == silent || w.ailing[node] == badCondition
}
