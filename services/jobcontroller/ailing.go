package jobcontroller

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// ailing knows the nodes that may harm their pods. It only indexes the state.
type ailing struct {
	state *cluster.State
	nodes map[string]*cluster.Node
	// pods has the jobs' pods by node. A node itself lists only those of gangs, and only while they take room.
	pods cluster.Index[string, *cluster.Pod]
	// changed has those with news that their jobs have yet to get.
	changed cluster.Set[string]
}

func newAiling(state *cluster.State) ailing {
	return ailing{state: state, nodes: map[string]*cluster.Node{}, pods: cluster.Index[string, *cluster.Pod]{}}
}

func (a *ailing) observe(changes *cluster.Changes) {
	for pod := range changes.Pods {
		if pod.Member != nil && pod.Node != "" && pod.Stage != cluster.Gone {
			a.pods.Add(pod.Node, pod)
		} else {
			a.pods.Remove(pod.Node, pod)
		}
	}
	for _, nodes := range []cluster.Set[*cluster.Node]{changes.Nodes, changes.Suspected} {
		for node := range nodes {
			was, is := a.nodes[node.Name] != nil, a.state.Nodes[node.Name] == node && ails(node)
			if was != is || (is && (changes.NodeFacts || changes.Suspected.Has(node))) {
				a.changed.Add(node.Name)
			}
			if delete(a.nodes, node.Name); is {
				a.nodes[node.Name] = node
			}
		}
	}
}

func ails(node *cluster.Node) bool {
	return faultOfAll(node).Fault != "" || (node.Suspicion != nil && len(node.Suspicion.Symptoms) > 0)
}

// faultOfAll goes by the node's own fact, so it waits for no word of the allocator. A cloud deletes the Node of a machine that it has taken back.
func faultOfAll(node *cluster.Node) events.Mishap {
	switch {
	case node.Node == nil:
		return events.Mishap{Fault: events.ShutDown}
	case node.Unreachable:
		return events.Mishap{Fault: events.Unreachable}
	case slices.Contains(node.Conditions, string(corev1.NodeReady)):
		return events.Mishap{Fault: events.BadCondition, Name: "NotReady"}
	}
	return events.Mishap{}
}

// take returns the jobs that have pods on the nodes with news.
func (a *ailing) take() (jobs cluster.Set[*cluster.Job]) {
	for node := range a.changed {
		for pod := range a.pods[node] {
			if job := jobOf(a.state, pod.Member); job != nil {
				jobs.Add(job)
			}
		}
	}
	a.changed = nil
	return jobs
}

// mishapOf returns what its node has done or is doing to a pod, if anything.
func (a *ailing) mishapOf(pod *events.Pod) events.Mishap {
	node := a.nodes[pod.Node]
	if pod.Mishap.Fault != "" || node == nil {
		return pod.Mishap
	}
	if symptom := node.Suspicion.Afflicting(pod); symptom != nil {
		return events.Mishap{Fault: symptom.Fault, Name: symptom.Name}
	}
	return faultOfAll(node)
}
