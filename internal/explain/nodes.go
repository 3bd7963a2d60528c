package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/internal/trial"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/reason"
)

// NewNodes are copies of the node Like or, if none suits, any that have the amounts and labels.
type NewNodes struct {
	Count  int               `json:"count"`
	Like   string            `json:"like,omitempty"`
	Has    events.Resources  `json:"has"`
	Labels map[string]string `json:"labels,omitempty"`
}

func (s *search) uncordon(v *survey) remedy {
	uncordoned := func(node *events.Node) *events.Node {
		open := *node
		open.Cordoned, open.Taints = false, slices.DeleteFunc(slices.Clone(node.Taints), func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeUnschedulable })
		return &open
	}
	nodes := slices.DeleteFunc(slices.Clone(v.nodes), func(node *events.Node) bool { return !node.Cordoned || !v.suits(uncordoned(node)) })
	scarce := v.scarce()
	slices.SortStableFunc(nodes, func(a, b *events.Node) int { return cmp.Compare(v.free(b, scarce), v.free(a, scarce)) })
	return listed(nodes, func(nodes []*events.Node) Change {
		command := []string{"kubectl", "uncordon"}
		var facts []events.Event
		for _, node := range nodes {
			command = append(command, node.Name)
			facts = append(facts, uncordoned(node))
		}
		return Change{Text: "uncordon " + screen.Some(command[2:]), Commands: [][]string{command}, apply: func() { s.Apply(facts...) }}
	})
}

func (s *search) addNodes(v *survey) remedy {
	model, waiting := v.model(), 0
	for _, gang := range s.Gangs {
		waiting += gang.Tally.Unbound() + nodesForAnnounced(s.State, gang, model)
		for _, promise := range gang.Promised() {
			waiting += promise.Count
		}
	}
	kind := fmt.Sprint(model.Name, model.Allocatable, model.Labels)
	return remedy{adds: kind, first: v.why.Need - v.why.Have, most: min(waiting, trial.MaxNewNodes), sized: func(count int) Change {
		added := &NewNodes{Count: count, Like: model.Name, Has: model.Allocatable}
		text := fmt.Sprintf("add %s like %s (%s)", reason.Count(count, "node"), model.Name, screen.Amounts(model.Allocatable))
		if model.Name == "" {
			added.Labels, text = model.Labels, fmt.Sprintf("add %s with %s", reason.Count(count, "node"), screen.Amounts(model.Allocatable))
			if len(model.Labels) > 0 {
				text += " and the labels " + labels.Set(model.Labels).String()
			}
		}
		return Change{Text: text, NewNodes: added, apply: func() { s.AddNodes(model, count) }}
	}}
}

// model returns a node of the most common size that suits the member, or else makes one up.
func (v *survey) model() *events.Node {
	var equipped cluster.Set[string]
	if len(podsOf(v.gang, func(pod *cluster.Pod) bool { return len(pod.Devices) > 0 })) > 0 {
		for slice := range cluster.All[*events.DeviceSlice](v.State) {
			if slice.Spec.NodeName != nil {
				equipped.Add(*slice.Spec.NodeName)
			}
		}
	}
	suits := func(node *events.Node) bool {
		return (equipped == nil || equipped.Has(node.Name)) && v.suits(trial.Healthy(node))
	}
	if model := v.commonest(suits); model != nil {
		return model
	}
	return madeUpFor(v.stuck.Needs, cmp.Or(v.commonest(func(*events.Node) bool { return true }), &events.Node{}))
}

// commonest passes over the nodes that exist only in a trial, which the user could not find.
func (v *survey) commonest(wanted func(*events.Node) bool) *events.Node {
	var best *events.Node
	first, counts, most := map[string]*events.Node{}, map[string]int{}, 0
	// A suspect node is the model only for want of another.
	sound := cluster.Where(slices.Values(v.nodes), func(node *events.Node) bool { return !node.Standing.TriedLast })
	suspects := cluster.Where(slices.Values(v.nodes), func(node *events.Node) bool { return node.Standing.TriedLast })
	for _, node := range slices.Concat(sound, suspects) {
		if trial.IsMadeUp(node.Object) || !wanted(node) {
			continue
		}
		size := fmt.Sprint(node.Allocatable)
		first[size] = cmp.Or(first[size], node)
		if counts[size]++; counts[size] > most {
			best, most = first[size], counts[size]
		}
	}
	return best
}

// madeUpFor returns a node with no name that is as large as a usual one, so that rivals want it as they would a real one.
func madeUpFor(needs events.Needs, usual *events.Node) *events.Node {
	rules := needs.Rules
	least := &events.Node{Allocatable: usual.Allocatable, Features: rules.Features, Labels: map[string]string{}}
	for _, asked := range needs.Requests {
		asked.Value = max(0, asked.Value-usual.Allocatable.Get(asked.Name))
		least.Allocatable = least.Allocatable.Plus(events.Resources{asked}, 1)
	}
	maps.Copy(least.Labels, rules.Selector)
	if affinity := rules.Affinity; affinity != nil && affinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		for _, term := range affinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
			for _, wanted := range term.MatchExpressions {
				if wanted.Operator == corev1.NodeSelectorOpIn && len(wanted.Values) > 0 {
					least.Labels[wanted.Key] = cmp.Or(least.Labels[wanted.Key], wanted.Values[0])
				}
			}
		}
	}
	return least
}

// tolerate picks the taint that costs the most nodes. It never advises a place on the control plane, or on a node that is unwell.
func (s *search) tolerate(v *survey) remedy {
	var worst events.Obstacle
	for _, o := range v.why.Obstacles {
		if o.Constraint == events.Tainted && o.Nodes > worst.Nodes && !trial.IsCondition(o.Name) && o.Name != "node-role.kubernetes.io/control-plane" {
			worst = o
		}
	}
	if worst.Nodes == 0 {
		return remedy{}
	}
	tolerant := func(pod *events.Pod) []corev1.Toleration {
		return append(slices.Clone(pod.Needs.Rules.Tolerations), corev1.Toleration{Key: worst.Name, Operator: corev1.TolerationOpExists})
	}
	return single(Change{Text: "let its pods tolerate the taint " + worst.Name, apply: func() {
		s.editPods(podsOf(s.gang(), isUnbound), func(pod *events.Pod) { pod.Needs.Rules.Tolerations = tolerant(pod) })
	}})
}
