// Package suspects judges nodes: which are avoided, which are tried last, and until when. The log has that as Suspicions.
//
// A symptom (symptoms.go, taints.go) keeps pods off a node while it lasts, and then becomes an incident. A kubelet's refusal
// (refusals.go) is an incident from the start, and only an accusation while the pod itself may be at fault (accusers.go).
// The rest of a Suspicion is a function of its symptoms and incidents (summary.go).
package suspects

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/restraints"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
)

// Judge decides Suspicions, and the back-offs of gangs whose pods are refused.
type Judge struct {
	state         *cluster.State
	badConditions []string
	restraints    *restraints.Book

	// due are the nodes to look at in the next cycle, and mishaps the pods that they have harmed since the last, which may have gone.
	due     cluster.Set[*cluster.Node]
	mishaps map[types.UID]*events.Pod
	alarms  core.Alarms[*cluster.Node]
	// accused are the nodes with an incident that has an Accuser.
	accused cluster.Set[*cluster.Node]
	taints  taints
}

// New returns a judge, which must be told of every change.
func New(state *cluster.State, badConditions []string, book *restraints.Book) *Judge {
	return &Judge{
		state: state, badConditions: badConditions, restraints: book, mishaps: map[types.UID]*events.Pod{},
		taints: taints{claims: cluster.Index[types.UID, *events.DeviceClaim]{}, slices: cluster.Index[pool, *events.DeviceSlice]{}},
	}
}

// Observe notes the nodes that may have to be judged anew.
func (j *Judge) Observe(changes *cluster.Changes) {
	for pod := range changes.Pods {
		if pod.Mishap.Fault != "" && pod.Group != "" {
			j.mishaps[pod.UID] = pod.Pod
		}
	}
	j.due.AddAll(changes.Suspected)
	for node := range changes.Nodes {
		if node.Record != nil || (node.Node != nil && len(j.ownSymptoms(node)) > 0) {
			j.due.Add(node)
		}
	}
	j.observeSilence(changes)
	j.observeTaints(changes)
	j.observeAccusers(changes)
}

// Deadline is when time alone may change a Suspicion, or zero.
func (j *Judge) Deadline() time.Time { return j.alarms.Next() }

// Decide returns the Suspicions that have changed. The back-offs are left in the book.
func (j *Judge) Decide() (decisions []events.Event) {
	j.due.AddAll(j.alarms.Ring(j.state.Now))
	if len(j.due)+len(j.mishaps) == 0 {
		return nil
	}
	cases := docket{}
	for node := range j.due {
		j.alarms.Clear(node)
		if delete(j.accused, node); node.Node != nil {
			j.open(cases, node)
		}
	}
	j.takeMishaps(cases)
	j.due = nil
	for _, node := range slices.SortedFunc(maps.Keys(cases), byName) {
		s := cases[node]
		j.hearOthers(node, s)
		if at := summarise(s, j.state.Now); !at.IsZero() {
			j.alarms.Set(node, at)
		}
		if slices.ContainsFunc(s.Past, isAccusation) {
			j.accused.Add(node)
		}
		if s.Empty() && node.Record != nil {
			decisions = append(decisions, &events.Suspicion{Node: node.Object})
		} else if !s.Empty() && !events.Same(s, node.Record) {
			decisions = append(decisions, s)
		}
	}
	return decisions
}

// docket has one cycle's copies of the Suspicions that may change.
type docket map[*cluster.Node]*events.Suspicion

// open returns the copy of a node's Suspicion, brought up to date with all but new mishaps.
func (j *Judge) open(cases docket, node *cluster.Node) *events.Suspicion {
	if s := cases[node]; s != nil {
		return s
	}
	s := new(ptr.Deref(node.Record, events.Suspicion{Node: node.Object, Cleared: node.Cleared}))
	s.Past = slices.DeleteFunc(slices.Clone(s.Past), func(i events.Incident) bool { return !j.state.Now.Before(forgottenAt(i)) })
	s.Counted = slices.DeleteFunc(slices.Clone(s.Counted), func(pod types.UID) bool { return j.state.Pods[pod] == nil })
	j.followSymptoms(node, s)
	if s.Cleared != node.Cleared {
		s.Cleared, s.Past = node.Cleared, nil
	}
	j.proveAccusations(node, s)
	cases[node] = s
	return s
}

func byName(a, b *cluster.Node) int { return cmp.Compare(a.Name, b.Name) }
