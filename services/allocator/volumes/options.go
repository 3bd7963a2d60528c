package volumes

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/storage/volume"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// maxCachedOptions bounds Store.optionsBySpec.
const maxCachedOptions = 256

// options are the ways to satisfy an unbound claim with a given spec: existing volumes, and the class's provisioner.
type options struct {
	class *events.StorageClass
	// volumes indexes the available volumes by a node label that their affinity requires, or else by the
	// empty label. Each list is sorted smallest first. keys has the label keys of that index.
	volumes map[nodeLabel][]candidate
	keys    cluster.Set[string]
	// preBound has the volumes whose claimRef names a claim, by that claim. The claim can use no other volume.
	preBound map[events.Object]candidate

	tracksCapacity bool
	capacities     []labels.Selector // of the nodes where a volume of this size can be made
}

type nodeLabel struct{ key, value string }

type candidate struct {
	*events.Volume
	topology topology
}

func smallestFirst(a, b candidate) int {
	return cmp.Or(a.Spec.Capacity.Storage().Cmp(*b.Spec.Capacity.Storage()), cmp.Compare(a.Name, b.Name))
}

func (s *Store) optionsFor(claim *events.VolumeClaim, class *events.StorageClass) *options {
	key := string(events.JSON(claim.Spec))
	if s.optionsBySpec[key] != nil {
		return s.optionsBySpec[key]
	}
	if len(s.optionsBySpec) >= maxCachedOptions {
		clear(s.optionsBySpec)
	}
	o := &options{class: class, volumes: map[nodeLabel][]candidate{}, preBound: map[events.Object]candidate{}}
	for fact := range cluster.All[*events.Volume](s.state) {
		if fact.Spec.StorageClassName == class.Name {
			o.consider(claim, fact)
		}
	}
	for _, candidates := range o.volumes {
		slices.SortFunc(candidates, smallestFirst)
	}
	size, sized := claim.Spec.Resources.Requests[corev1.ResourceStorage]
	if driver := cluster.Get[*events.CSIDriver](s.state, "", class.Driver); driver != nil && driver.TracksCapacity && sized {
		o.tracksCapacity = true
		for capacity := range cluster.All[*events.StorageCapacity](s.state) {
			if nodes, err := metav1.LabelSelectorAsSelector(capacity.Nodes); err == nil && capacity.Class == class.Name && size.CmpInt64(capacity.Largest) <= 0 {
				o.capacities = append(o.capacities, nodes)
			}
		}
	}
	s.optionsBySpec[key] = o
	return o
}

// consider adds a volume if it matches the claim. Kubernetes' own matching decides that, except for
// the node affinity and the claimRef, which are checked later for each node and claim.
func (o *options) consider(claim *events.VolumeClaim, fact *events.Volume) {
	pv := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Labels: fact.Labels}, Spec: fact.Spec}
	pv.Spec.NodeAffinity, pv.Status.Phase = nil, corev1.VolumeAvailable
	pvc := &corev1.PersistentVolumeClaim{Spec: claim.Spec}
	if owner := fact.Spec.ClaimRef; owner != nil { // a claim's selector and access modes do not apply to a volume that names it
		pvc.Namespace, pvc.Name, pvc.UID = owner.Namespace, owner.Name, owner.UID
	}
	match, _ := volume.FindMatchingVolume(pvc, []*corev1.PersistentVolume{pv}, &corev1.Node{}, nil, true, true)
	if match == nil {
		return
	}
	c := candidate{fact, topologyOf(fact)}
	if owner := fact.Spec.ClaimRef; owner != nil {
		key := events.Object{UID: owner.UID, Namespace: owner.Namespace, Name: owner.Name}
		if other, contested := o.preBound[key]; !contested || smallestFirst(c, other) < 0 {
			o.preBound[key] = c
		}
		return
	}
	if !fact.Available {
		return
	}
	key, values := c.topology.pin()
	if key == "" {
		values = []string{""}
	}
	o.keys.Add(key)
	for _, value := range values {
		o.volumes[nodeLabel{key, value}] = append(o.volumes[nodeLabel{key, value}], c)
	}
}

func (o *options) preBoundTo(claim events.Object) (candidate, bool) {
	if c, found := o.preBound[claim]; found {
		return c, true
	}
	c, found := o.preBound[events.Object{Namespace: claim.Namespace, Name: claim.Name}]
	return c, found
}

// smallestOn returns the smallest volume that is accessible from a node and not taken, or nil.
func (o *options) smallestOn(node *events.Node, taken cluster.Set[string]) *events.Volume {
	var best candidate
	for key := range o.keys {
		candidates := o.volumes[nodeLabel{key, node.Labels[key]}]
		i := slices.IndexFunc(candidates, func(c candidate) bool { return !taken.Has(c.Name) && c.topology.includes(node) })
		if i >= 0 && (best.Volume == nil || smallestFirst(candidates[i], best) < 0) {
			best = candidates[i]
		}
	}
	return best.Volume
}

func (o *options) provisionsOn(node *events.Node) bool {
	return o.class.Driver != "" && inTopology(o.class.Topologies, node.Labels) &&
		(!o.tracksCapacity || slices.ContainsFunc(o.capacities, func(nodes labels.Selector) bool { return nodes.Matches(labels.Set(node.Labels)) }))
}
