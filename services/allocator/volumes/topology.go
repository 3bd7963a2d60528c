package volumes

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/muster-scheduler/muster/events"
)

// topology says from which nodes a volume is accessible.
type topology struct {
	required *corev1.NodeSelector
	affinity *nodeaffinity.LazyErrorNodeSelector
	// zones holds the zone and region labels of the volume, which older volumes have in place of an affinity.
	zones map[string]string
}

// zoneLabels maps each label of a volume to the one that a node may have in its place.
var zoneLabels = map[string]string{
	corev1.LabelTopologyZone: corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone: corev1.LabelTopologyZone,
	corev1.LabelTopologyRegion: corev1.LabelTopologyRegion, corev1.LabelFailureDomainBetaRegion: corev1.LabelTopologyRegion,
}

func topologyOf(volume *events.Volume) topology {
	var t topology
	if affinity := volume.Spec.NodeAffinity; affinity != nil && affinity.Required != nil {
		t.required, t.affinity = affinity.Required, nodeaffinity.NewLazyErrorNodeSelector(affinity.Required)
	}
	for key := range zoneLabels {
		if value := volume.Labels[key]; value != "" {
			if t.zones == nil {
				t.zones = map[string]string{}
			}
			t.zones[key] = value
		}
	}
	return t
}

func (t topology) kind() string {
	return string(events.JSON(t.required)) + string(events.JSON(t.zones))
}

func (t topology) includes(node *events.Node) bool {
	if t.affinity != nil {
		// As for the kubelet, the node's labels count and its name does not.
		if matches, _ := t.affinity.Match(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: node.Labels}}); !matches {
			return false
		}
	}
	for key, zones := range t.zones {
		value, has := node.Labels[key]
		if !has {
			value = node.Labels[zoneLabels[key]]
		}
		if !slices.Contains(strings.Split(zones, "__"), value) && hasZone(node) {
			return false
		}
	}
	return true
}

func hasZone(node *events.Node) bool {
	for key := range zoneLabels {
		if _, has := node.Labels[key]; has {
			return true
		}
	}
	return false
}

// pin returns a label that a node must have, with one of the values, to access the volume. The key is empty if there is none.
func (t topology) pin() (key string, values []string) {
	if t.required != nil && len(t.required.NodeSelectorTerms) == 1 {
		for _, expression := range t.required.NodeSelectorTerms[0].MatchExpressions {
			if expression.Operator == corev1.NodeSelectorOpIn {
				return expression.Key, expression.Values
			}
		}
	}
	return "", nil
}

// inTopology reports whether a class's allowed topologies include a node. None means all.
func inTopology(terms []corev1.TopologySelectorTerm, node labels.Set) bool {
	return len(terms) == 0 || slices.ContainsFunc(terms, func(term corev1.TopologySelectorTerm) bool {
		return len(term.MatchLabelExpressions) > 0 && !slices.ContainsFunc(term.MatchLabelExpressions, func(e corev1.TopologySelectorLabelRequirement) bool {
			return !node.Has(e.Key) || !slices.Contains(e.Values, node[e.Key])
		})
	})
}
