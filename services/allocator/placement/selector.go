package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// term is a parsed PodAffinityTerm: it selects pods by label and namespace, and has a topology key.
type term struct {
	// id is equal for terms that mean the same.
	id, key    string
	selector   labels.Selector
	namespaces []string
	// namespaceSelector is nil if only the namespaces listed count.
	namespaceSelector labels.Selector
	state             *cluster.State
}

func termID(given corev1.PodAffinityTerm, namespace string) string {
	return namespace + string(events.JSON(given))
}

// parseTerm reads a term of a pod in the given namespace.
func (c *Census) parseTerm(given corev1.PodAffinityTerm, namespace string) *term {
	t := &term{id: termID(given, namespace), key: given.TopologyKey, selector: parseSelector(given.LabelSelector), namespaces: given.Namespaces, state: c.state}
	if given.NamespaceSelector != nil {
		t.namespaceSelector = parseSelector(given.NamespaceSelector)
	} else if len(t.namespaces) == 0 {
		t.namespaces = []string{namespace}
	}
	return t
}

// parseSelector returns a selector that matches nothing if the given one is invalid. The API server admits no pod with such a selector.
func parseSelector(given *metav1.LabelSelector) labels.Selector {
	selector, err := metav1.LabelSelectorAsSelector(given)
	if err != nil {
		return labels.Nothing()
	}
	return selector
}

func (t *term) matches(namespace string, podLabels map[string]string) bool {
	return t.covers(namespace) && t.selector.Matches(labels.Set(podLabels))
}

func (t *term) covers(namespace string) bool {
	if listed := slices.Contains(t.namespaces, namespace); listed || t.namespaceSelector == nil {
		return listed
	}
	var namespaceLabels labels.Set
	if fact := cluster.Get[*events.Namespace](t.state, "", namespace); fact != nil {
		namespaceLabels = fact.Labels
	}
	return t.namespaceSelector.Matches(namespaceLabels)
}

// label is one key and value.
type label struct{ key, value string }

// alternatives returns a list of labels for each In or Equals requirement, for use with an index.
// A pod that the term matches has one label from every list.
func (t *term) alternatives() (lists [][]label) {
	requirements, _ := t.selector.Requirements()
	for _, r := range requirements {
		if r.Operator() != selection.In && r.Operator() != selection.Equals {
			continue
		}
		var list []label
		for _, value := range r.Values().List() {
			list = append(list, label{r.Key(), value})
		}
		lists = append(lists, list)
	}
	return lists
}
