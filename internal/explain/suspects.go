package explain

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/internal/suspect"
	"github.com/muster-scheduler/muster/internal/trial"
	"github.com/muster-scheduler/muster/services/allocator/casualties"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/reason"
)

// Affliction is a member on a node with a fault that harms it.
type Affliction struct {
	Pod   string           `json:"pod"`
	Node  string           `json:"node"`
	Fault events.NodeFault `json:"fault"`
	// Why continues the node's name, and Next says what will happen. At is when, if that is known.
	Why  string    `json:"why"`
	Next string    `json:"next"`
	At   time.Time `json:"at,omitzero"`
}

// Afflicted lists a gang's bound members that a fault of their node harms, by name.
func Afflicted(state *cluster.State, gang *cluster.Gang) []*cluster.Pod {
	return podsOf(gang, func(pod *cluster.Pod) bool { return pod.Stage == cluster.Bound && symptomOf(state, pod) != nil })
}

func symptomOf(state *cluster.State, pod *cluster.Pod) *events.Symptom {
	return state.Nodes[pod.Node].Suspicion.Afflicting(pod.Pod)
}

func afflictionsOf(state *cluster.State, gang *cluster.Gang, settings events.Settings) (first []Affliction, count int) {
	pods := Afflicted(state, gang)
	shown := pods[:min(len(pods), maxBlockers)]
	due := replacementTimes(state, gang, shown, settings)
	for _, pod := range shown {
		symptom := symptomOf(state, pod)
		a := Affliction{Pod: pod.Name, Node: pod.Node, Fault: symptom.Fault, Why: reason.Symptom(symptom)}
		a.Next, a.At = nextFor(state, pod, due[pod], settings)
		first = append(first, a)
	}
	return first, len(pods)
}

// replacementTimes asks the allocator's own rule when each of some members is due to be replaced, if ever.
func replacementTimes(state *cluster.State, gang *cluster.Gang, pods []*cluster.Pod, settings events.Settings) map[*cluster.Pod]time.Time {
	var changes cluster.Changes
	changes.Pods.Add(pods...)
	index, due := casualties.New(state, settings), map[*cluster.Pod]time.Time{}
	index.Observe(&changes)
	for _, c := range index.Of(gang) {
		if c.Symptom != nil {
			due[c.Pod] = c.Symptom.Since.Add(c.Patience)
		}
	}
	return due
}

func nextFor(state *cluster.State, pod *cluster.Pod, due time.Time, settings events.Settings) (string, time.Time) {
	node := state.Nodes[pod.Node]
	switch {
	case state.SilentWithMany(node):
		return "It may well be running, and Muster leaves it alone.", time.Time{}
	case !due.IsZero() && pod.Gang.Restraint != nil && pod.Gang.Restraint.Unevictable[pod.UID].After(state.Now):
		again := pod.Gang.Restraint.Unevictable[pod.UID]
		return "A disruption budget or a webhook has refused its eviction. Muster asks again at " + screen.Clock(again) + ".", again
	case !due.IsZero():
		return "Muster replaces it from " + screen.Clock(due) + ", if that lasts and another has room.", due
	case node.Unreachable && pod.OutstaysSilence:
		return "It tolerates that for ever, and stays until it is deleted.", time.Time{}
	case node.Unreachable:
		at := node.SilentSince.Add(ptr.Deref(pod.Toleration, events.DefaultToleration))
		return "Kubernetes deletes it when its toleration runs out, at about " + screen.Clock(at) + ".", time.Time{}
	case settings.Evict && settings.ReplaceAfter > 0:
		return "It stays until it fails or is deleted: it is protected from eviction, or nothing would make it again, or its job would end with it.", time.Time{}
	}
	return "It stays until it fails or is deleted: Muster replaces members only with --evict and --replace-after.", time.Time{}
}

// avoided lists the nodes that are avoided, and could take the member if they were well.
func (s *survey) avoided() (nodes []suspect.Node) {
	for _, node := range s.Suspects() {
		if node.Suspicion.Avoided() != nil && s.suits(trial.Healthy(node.Node)) {
			nodes = append(nodes, suspect.Of(node.Suspicion))
		}
	}
	return nodes
}

func avoidedBy(c *trial.Cluster, gang *cluster.Gang, why *events.Reason) (first []suspect.Node, count int) {
	if why.Cause != events.NoRoom && why.Cause != events.SearchRanOut {
		return nil, 0
	}
	if v := newSurvey(c, gang, why); v != nil {
		first = v.avoided()
	}
	return first[:min(len(first), maxBlockers)], len(first)
}

// clearFaults is for the nodes that are only avoided for their past. Those that would be tried again soonest come first.
func (s *search) clearFaults(v *survey) remedy {
	nodes := slices.DeleteFunc(v.avoided(), func(node suspect.Node) bool { return !node.Clearable() })
	slices.SortStableFunc(nodes, func(a, b suspect.Node) int { return a.Until.Compare(b.Until) })
	return listed(nodes, func(nodes []suspect.Node) Change {
		names := namesOf(nodes)
		return Change{
			Text:     fmt.Sprintf("wait until %s, or clear the faults of %s once mended", screen.Clock(nodes[len(nodes)-1].Until), screen.Some(names)),
			Commands: [][]string{append([]string{"muster", suspect.ClearCommand}, names...)},
			apply:    func() { s.forgive(names, func(node *events.Node) *events.Node { return node }) },
		}
	})
}

// repair is for the nodes whose symptoms last, where clearing would change nothing.
func (s *search) repair(v *survey) remedy {
	nodes, scarce := slices.DeleteFunc(v.avoided(), suspect.Node.Clearable), v.scarce()
	slices.SortStableFunc(nodes, func(a, b suspect.Node) int {
		return cmp.Compare(v.free(s.Nodes[b.Name].Node, scarce), v.free(s.Nodes[a.Name].Node, scarce))
	})
	return listed(nodes, func(nodes []suspect.Node) Change {
		names := namesOf(nodes)
		return Change{Text: "bring " + screen.Some(names) + " back to health and into service", apply: func() { s.forgive(names, trial.Healthy) }}
	})
}

func (s *search) forgive(names []string, mend func(*events.Node) *events.Node) {
	var all []events.Event
	for _, name := range names {
		node := s.Nodes[name].Node
		all = append(all, mend(node), &events.Suspicion{Node: node.Object})
	}
	s.Apply(all...)
}

func namesOf(nodes []suspect.Node) (names []string) {
	for _, node := range nodes {
		names = append(names, node.Name)
	}
	return names
}

// faultRows gives each node's trouble to add, and counts those that are left out.
func (e *Explanation) faultRows(add func(label, value string)) {
	for _, a := range e.Afflicted {
		add("At risk", fmt.Sprintf("%s is on %s, which %s. %s", a.Pod, a.Node, a.Why, a.Next))
	}
	if more := e.AfflictedPods - len(e.Afflicted); more > 0 {
		add("At risk", "and "+reason.Count(more, "more pod"))
	}
	for _, node := range e.Avoided {
		add("Suspect", node.Name+" "+node.Sentence())
	}
	if more := e.AvoidedNodes - len(e.Avoided); more > 0 {
		add("Suspect", "and "+reason.Count(more, "more node"))
	}
}
