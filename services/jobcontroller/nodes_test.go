package jobcontroller

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/jobkind"
)

// editNodes makes the nodes that it names, if need be. A dead one looks as it did, until it is unreachable.
func (w *world) editNodes(state string, names ...string) {
	for _, name := range names {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name)}}
		w.objects[name], w.dead[name] = node, state == "dead" || state == "unreachable"
		switch state {
		case "up", "dead":
		case "unreachable":
			node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, LastTransitionTime: metav1.NewTime(w.now)}}
		case "not-ready":
			node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionFalse}}
		case "gone":
			w.remove(name)
			continue
		default:
			w.append(0, &events.Lead{Service: events.Allocator})
			symptoms := []events.Symptom{{Fault: events.BadCondition, Name: state}}
			w.plans[uint64(len(w.log))] = []events.Event{&events.Suspicion{Node: w.state.Nodes[name].Object, Symptoms: symptoms}}
			continue
		}
		w.report(node)
	}
}

// strike does to a pod what its kubelet would.
func (w *world) strike(verb string, pod *corev1.Pod, code string) {
	status := &pod.Status
	pod.Spec.NodeName = cmp.Or(pod.Spec.NodeName, "x")
	switch verb {
	case "refuse":
		*status = corev1.PodStatus{Phase: corev1.PodFailed, Reason: "UnexpectedAdmissionError", Message: "Pod was rejected: Allocate failed"}
	case "squeeze":
		status.Phase, status.Reason = corev1.PodFailed, "Evicted"
		status.Conditions = []corev1.PodCondition{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: corev1.PodReasonTerminationByKubelet}}
	case "reboot":
		lost := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "Unknown", ExitCode: 255}}
		status.Phase, status.ContainerStatuses = corev1.PodFailed, []corev1.ContainerStatus{{State: lost}}
	case "shut-down":
		status.Conditions = []corev1.PodCondition{{
			Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: corev1.PodReasonTerminationByKubelet, Message: "imminent node shutdown",
		}}
		if status.Phase = corev1.PodFailed; code == "0" {
			status.Phase = corev1.PodSucceeded
		}
	default:
		w.tb.Fatalf("unknown command %q", verb)
	}
}

// deletePod leaves a pod on a dead node terminating.
func (w *world) deletePod(name string) {
	if pod := w.objects[name].(*corev1.Pod); w.dead[pod.Spec.NodeName] {
		pod.DeletionTimestamp = &metav1.Time{Time: w.now.Add(30 * time.Second)}
		w.report(pod)
	} else {
		w.gone = append(w.gone, name)
		w.remove(name)
	}
}

func (w *world) giveUpOne() bool {
	for _, uid := range slices.Sorted(maps.Keys(w.state.Pods)) {
		pod := w.state.Pods[uid].Pod
		if at := GiveUpAt(w.state, jobkind.KubeflowKinds(), pod); !at.IsZero() && !at.After(w.now) {
			w.gone = append(w.gone, pod.Name)
			w.remove(pod.Name)
			return true
		}
	}
	return false
}

// callRoll gets its answer at once, unless a node is dead.
func (w *world) callRoll() bool {
	job := w.entry()
	if job.Run.Doubt.IsZero() || isAnswered(job, job.Run.Doubt) {
		return false
	}
	for node := range witnesses(w.state, job) {
		if w.dead[node] {
			return false
		}
	}
	w.append(0, &events.RollCall{Job: job.Object, Doubt: job.Run.Doubt})
	return true
}
