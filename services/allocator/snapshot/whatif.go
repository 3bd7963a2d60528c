package snapshot

import (
	"slices"

	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// WhatIf changes the snapshot for the length of one call. It may move any number of gangs.
type WhatIf struct {
	snapshot *Snapshot
	// out has the pods that are gone, and says what Remove has freed of each.
	out map[*cluster.Pod]freed
	// hidden has those of them that are out of the census too, and where they were. To save work, only
	// those that repel others are hidden, until an Assume or a problem with rules about other pods sets allHidden.
	hidden    map[*cluster.Pod]placement.Occupant
	allHidden bool
	kept      cluster.Set[*cluster.Pod]
	undo      []func()
}

type freed struct{ node, quota bool }

// WhatIf runs a function, and then undoes all that it did through the argument. It wakes no gang.
func (s *Snapshot) WhatIf(try func(*WhatIf)) {
	s.fleet.Census.Quietly(func() {
		w := &WhatIf{snapshot: s, out: map[*cluster.Pod]freed{}, hidden: map[*cluster.Pod]placement.Occupant{}}
		try(w)
		for _, undo := range slices.Backward(w.undo) {
			undo()
		}
		for pod := range w.out {
			w.Restore(pod)
		}
	})
}

// Remove frees the room of bound pods: on their nodes, in their queues, and for rules about other pods and their volumes.
func (w *WhatIf) Remove(pods ...*cluster.Pod) {
	for _, pod := range pods {
		was, isOut := w.out[pod]
		w.free(pod, freed{node: !isOut, quota: !was.quota}, +1)
		w.takeOut(pod, freed{node: was.node || !isOut, quota: true})
	}
}

// Restore undoes Remove, for any of the pods and in any order.
func (w *WhatIf) Restore(pods ...*cluster.Pod) {
	for _, pod := range pods {
		w.free(pod, w.out[pod], -1)
		delete(w.out, pod)
		if was, hidden := w.hidden[pod]; hidden {
			w.snapshot.locate(pod.UID, was)
			delete(w.hidden, pod)
		}
	}
}

// Keep spares pods that would end by themselves from every later Drain.
func (w *WhatIf) Keep(pods ...*cluster.Pod) {
	for _, pod := range pods {
		w.kept.Add(pod)
		w.undo = append(w.undo, w.snapshot.fleet.Keep(pod.Location(), pod.Needs.Requests))
	}
}

// Drain leaves a node as it will be once its pods have ended, but for those that stay for good or are kept.
// Quota is left alone. It returns how many pods went.
// It sets the node's room outright: drain before any Assume, and do not Restore its pods or Remove those that are kept.
func (w *WhatIf) Drain(node string) (pods int) {
	w.undo = append(w.undo, w.snapshot.fleet.Drain(node))
	for _, pod := range w.snapshot.state.Nodes[node].Members {
		if !pod.Stays() && !w.kept.Has(pod) {
			w.takeOut(pod, w.out[pod])
			pods++
		}
	}
	return pods
}

// Try says where a minimum would go.
func (w *WhatIf) Try(problem *placement.Problem) placement.Result {
	if !w.allHidden && slices.ContainsFunc(problem.Members, func(m placement.Member) bool { return len(m.Claims) > 0 || !m.Needs.Peers.IsZero() }) {
		w.hideAll()
	}
	return w.snapshot.fleet.Try(problem)
}

// Assume is the snapshot's, so that what is tried next sees the gang in place.
func (w *WhatIf) Assume(gang *cluster.Gang, members []Member, problem *placement.Problem, goal Goal) placement.Result {
	w.hideAll() // a pod that moves must not be in two places
	a := w.snapshot.Assume(gang, members, problem, goal)
	w.undo = append(w.undo, func() { w.snapshot.Forget(a) })
	return a.Result
}

func (w *WhatIf) free(pod *cluster.Pod, what freed, sign int) {
	if what.node {
		w.snapshot.fleet.Free(pod.Node, pod.Needs.Requests, sign)
	}
	if what.quota && !w.snapshot.IsSuperseded(pod) {
		w.snapshot.chargePod(pod, -sign)
	}
}

func (w *WhatIf) takeOut(pod *cluster.Pod, what freed) {
	w.out[pod] = what
	if w.allHidden || len(pod.Needs.Peers.AntiAffinity) > 0 {
		w.hide(pod)
	}
}

func (w *WhatIf) hide(pod *cluster.Pod) {
	if _, hidden := w.hidden[pod]; !hidden {
		w.hidden[pod] = w.snapshot.fleet.Census.Get(pod.UID)
		w.snapshot.locate(pod.UID, placement.Occupant{})
	}
}

func (w *WhatIf) hideAll() {
	w.allHidden = true
	for pod := range w.out {
		w.hide(pod)
	}
}
