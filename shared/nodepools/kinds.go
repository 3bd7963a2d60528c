package nodepools

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// kind is the nodes that no gang can tell apart, but by their names.
type kind struct {
	// sample has only what they have in common, and key is its text.
	sample events.Node
	key    string
	nodes  int
	// capacity leaves out what pods of no gang use.
	capacity events.Resources
}

// isOpen reports whether any pod may use the nodes.
func (k *kind) isOpen() bool {
	nodes := quota.KindOf(&k.sample)
	return nodes.InService && nodes.Access >= quota.ForDevices
}

// kinds sorts the nodes. They are told apart only by the labels that some pod has selected by.
type kinds struct {
	state  *cluster.State
	labels cluster.Set[string]
	byKey  map[string]*kind
	nodes  map[string]sorted
	// epoch rises when a kind comes or goes.
	epoch int
}

// sorted is a node as it was last seen. Its fact is nil if its kind must be found again.
type sorted struct {
	fact     *events.Node
	kind     *kind
	capacity events.Resources
}

func newKinds(state *cluster.State) *kinds {
	return &kinds{state: state, labels: cluster.Set[string]{events.NodeGroupLabel: {}}, byKey: map[string]*kind{}, nodes: map[string]sorted{}, epoch: 1}
}

// of returns nil for a node that does not exist.
func (ks *kinds) of(node string) *kind { return ks.nodes[node].kind }

// learn has nodes told apart by a label from now on. It returns those that must be set again.
func (ks *kinds) learn(label string) (stale []string) {
	if ks.labels.Has(label) {
		return nil
	}
	ks.labels.Add(label)
	for name, node := range ks.nodes {
		if node.fact == nil {
			continue
		}
		if _, has := node.fact.Labels[label]; has {
			node.fact = nil
			ks.nodes[name], stale = node, append(stale, name)
		}
	}
	return stale
}

// set makes a node agree with the state, and reports whether it has changed its kind.
func (ks *kinds) set(name string) (moved bool) {
	old, now := ks.nodes[name], sorted{}
	if node := ks.state.ExistingNode(name); node != nil {
		now = sorted{node.Node, old.kind, node.Allocatable}
		if len(node.Foreign) > 0 {
			now.capacity = slices.DeleteFunc(node.Allocatable.Plus(node.Foreign, -1), func(a events.Amount) bool { return a.Value < 0 })
		}
		if old.fact != now.fact {
			now.kind = ks.kindFor(now.fact)
		}
		ks.nodes[name] = now
	} else {
		delete(ks.nodes, name)
	}
	if old.kind != now.kind || !slices.Equal(old.capacity, now.capacity) {
		ks.count(now, +1)
		ks.count(old, -1)
	}
	return old.kind != now.kind
}

func (ks *kinds) count(node sorted, sign int) {
	k := node.kind
	if k == nil {
		return
	}
	k.capacity = k.capacity.Plus(node.capacity, sign)
	if k.nodes += sign; k.nodes == 0 {
		delete(ks.byKey, k.key)
		ks.epoch++
	}
}

func (ks *kinds) kindFor(node *events.Node) *kind {
	sample := events.Node{Labels: maps.Clone(node.Labels), Cordoned: node.Cordoned, Allocatable: node.Allocatable.Extended(), Features: node.Features}
	sample.Standing.AvoidedFor = node.Standing.AvoidedFor
	maps.DeleteFunc(sample.Labels, func(label, _ string) bool { return !ks.labels.Has(label) })
	for _, taint := range node.Taints {
		if taint.Effect != corev1.TaintEffectPreferNoSchedule {
			sample.Taints = append(sample.Taints, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: taint.Effect})
		}
	}
	key := string(events.JSON(&sample)) + string(sample.Standing.AvoidedFor)
	if ks.byKey[key] == nil {
		ks.byKey[key] = &kind{sample: sample, key: key}
		ks.epoch++
	}
	return ks.byKey[key]
}
