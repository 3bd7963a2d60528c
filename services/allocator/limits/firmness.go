package limits

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// budgets are the PodDisruptionBudgets, by namespace.
type budgets map[string][]budget

type budget struct {
	name      string
	selector  labels.Selector
	allowsAll bool
}

// reread reads those of some namespaces, or of all if that is nil.
func (bs budgets) reread(state *cluster.State, namespaces cluster.Set[string]) {
	for namespace := range namespaces {
		delete(bs, namespace)
	}
	for fact := range cluster.All[*events.DisruptionBudget](state) {
		if namespaces != nil && !namespaces.Has(fact.Namespace) {
			continue
		}
		if selector, err := metav1.LabelSelectorAsSelector(fact.Selector); err == nil {
			bs[fact.Namespace] = append(bs[fact.Namespace], budget{fact.Name, selector, fact.AllowsAll})
		}
	}
}

// keeper names a budget that could keep a pod, if any could. It goes by what they may come to
// allow, and not by what they do now. The API server evicts no pod that has several.
func (bs budgets) keeper(pod *cluster.Pod) (name string) {
	keeps := false
	for _, b := range bs[pod.Namespace] {
		if b.selector.Matches(labels.Set(pod.Labels)) {
			keeps, name = keeps || name != "" || !b.allowsAll, max(name, b.name)
		}
	}
	if !keeps {
		return ""
	}
	return name
}

// editedBudget returns the namespace of a budget that has come or gone, or has changed in more than its count.
func editedBudget(edit cluster.Edit) (namespace string, edited bool) {
	either, isBudget := edit.Either().(*events.DisruptionBudget)
	if !isBudget {
		return "", false
	}
	old, _ := edit.Old.(*events.DisruptionBudget)
	return either.Namespace, old == nil || edit.New == nil || old.AllowsAll != either.AllowsAll || !events.Same(old.Selector, either.Selector)
}

// pins reports whether a member makes its gang firm. A gang that cannot go whole keeps its minimum, whichever members make that.
func (b *Book) pins(pod *cluster.Pod) bool {
	return b.evicts && pod.Gang != nil && pod.Stage <= cluster.Bound && (pod.Protection().Protected || pod.Cooldown > 0 || pod.SlowToStop || b.budgets.keeper(pod) != "")
}

// takesFirmly reports whether the room that a pod has cannot be taken back. One that is leaving is no member, and pins only its own.
func (b *Book) takesFirmly(pod *cluster.Pod) bool {
	return pod.Gang == nil || b.isFirm(pod.Gang) || pod.SlowToStop
}

// slowsDown reports whether a gang that would go promptly is about to get a member that would not.
func (b *Book) slowsDown(gang *cluster.Gang) (slows bool) {
	for _, pod := range gang.Pods {
		if pod.SlowToStop && pod.Node != "" {
			return false
		}
		slows = slows || pod.SlowToStop
	}
	return slows && b.evicts
}

// isFirm leaves out that a gang's queue may be unreclaimable, which depends on who asks.
func (b *Book) isFirm(gang *cluster.Gang) bool {
	return !b.evicts || (b.records != nil && b.pinned[gang] > 0) || (gang.Group == nil && b.state.QuarantineOf(gang) != nil)
}
