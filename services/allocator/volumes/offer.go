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

// maxOffers bounds the cache of offers.
const maxOffers = 256

// offer is what could serve unbound claims of one spec: existing volumes, and the class's provisioner.
type offer struct {
	class *events.StorageClass
	// volumes are filed under the node label that they are pinned to, or else under none; each list is smallest first.
	volumes map[nodeLabel][]candidate
	keys    cluster.Set[string]
	// reserved are the volumes that name a claim already. Such a claim can have no other.
	reserved map[events.Object]candidate

	tracksCapacity bool
	capacities     []labels.Selector // of the nodes where a volume of this size can be made
}

type nodeLabel struct{ key, value string }

type candidate struct {
	*events.Volume
	reach reach
}

func smallestFirst(a, b candidate) int {
	return cmp.Or(a.Spec.Capacity.Storage().Cmp(*b.Spec.Capacity.Storage()), cmp.Compare(a.Name, b.Name))
}

func (s *Store) offerFor(claim *events.VolumeClaim, class *events.StorageClass) *offer {
	key := string(events.JSON(claim.Spec))
	if s.offers[key] != nil {
		return s.offers[key]
	}
	if len(s.offers) >= maxOffers {
		clear(s.offers)
	}
	o := &offer{class: class, volumes: map[nodeLabel][]candidate{}, reserved: map[events.Object]candidate{}}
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
	s.offers[key] = o
	return o
}

// consider lets Kubernetes' own matching judge a volume in all but its place and its owner.
func (o *offer) consider(claim *events.VolumeClaim, fact *events.Volume) {
	pv := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Labels: fact.Labels}, Spec: fact.Spec}
	pv.Spec.NodeAffinity, pv.Status.Phase = nil, corev1.VolumeAvailable
	asker := &corev1.PersistentVolumeClaim{Spec: claim.Spec}
	if owner := fact.Spec.ClaimRef; owner != nil { // a claim's selector and access modes do not apply to a volume that names it
		asker.Namespace, asker.Name, asker.UID = owner.Namespace, owner.Name, owner.UID
	}
	match, _ := volume.FindMatchingVolume(asker, []*corev1.PersistentVolume{pv}, &corev1.Node{}, nil, true, true)
	if match == nil {
		return
	}
	c := candidate{fact, reachOf(fact)}
	if owner := fact.Spec.ClaimRef; owner != nil {
		key := events.Object{UID: owner.UID, Namespace: owner.Namespace, Name: owner.Name}
		if other, contested := o.reserved[key]; !contested || smallestFirst(c, other) < 0 {
			o.reserved[key] = c
		}
		return
	}
	if !fact.Available {
		return
	}
	key, values := c.reach.pin()
	if key == "" {
		values = []string{""}
	}
	o.keys.Add(key)
	for _, value := range values {
		o.volumes[nodeLabel{key, value}] = append(o.volumes[nodeLabel{key, value}], c)
	}
}

func (o *offer) reservedFor(claim events.Object) (candidate, bool) {
	if c, found := o.reserved[claim]; found {
		return c, true
	}
	c, found := o.reserved[events.Object{Namespace: claim.Namespace, Name: claim.Name}]
	return c, found
}

// smallestOn returns the best volume that a node can reach, or nil.
func (o *offer) smallestOn(node *events.Node, taken cluster.Set[string]) *events.Volume {
	var best candidate
	for key := range o.keys {
		candidates := o.volumes[nodeLabel{key, node.Labels[key]}]
		i := slices.IndexFunc(candidates, func(c candidate) bool { return !taken.Has(c.Name) && c.reach.includes(node) })
		if i >= 0 && (best.Volume == nil || smallestFirst(candidates[i], best) < 0) {
			best = candidates[i]
		}
	}
	return best.Volume
}

func (o *offer) provisionsOn(node *events.Node) bool {
	return o.class.Driver != "" && inTopology(o.class.Topologies, node.Labels) &&
		(!o.tracksCapacity || slices.ContainsFunc(o.capacities, func(nodes labels.Selector) bool { return nodes.Matches(labels.Set(node.Labels)) }))
}
