package plan

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/reason"
)

// budgets answer a drain's evictions as the API server would, and follow the pods as the disruption controller would.
type budgets struct {
	byNamespace map[string][]*budget
	// owed has the budgets that count a pod as missing: one that has gone, or then its replacement until that has a node.
	owed map[types.UID][]*budget
}

type budget struct {
	*events.DisruptionBudget
	selector labels.Selector
	missing  int
}

func readBudgets(state *cluster.State) *budgets {
	bs := &budgets{byNamespace: map[string][]*budget{}, owed: map[types.UID][]*budget{}}
	for fact := range cluster.All[*events.DisruptionBudget](state) {
		if selector, err := metav1.LabelSelectorAsSelector(fact.Selector); err == nil {
			bs.byNamespace[fact.Namespace] = append(bs.byNamespace[fact.Namespace], &budget{DisruptionBudget: fact, selector: selector})
		}
	}
	return bs
}

func (bs *budgets) of(pod *events.Pod) []*budget {
	return cluster.Where(slices.Values(bs.byNamespace[pod.Namespace]), func(b *budget) bool { return b.selector.Matches(labels.Set(pod.Labels)) })
}

// isHealthy assumes the best of a pod of no gang, whose readiness is not in the log.
func isHealthy(pod *cluster.Pod) bool { return pod.Ready || pod.Gang == nil }

func (bs *budgets) allow(pod *cluster.Pod) bool {
	if pod.Stage != cluster.Bound || pod.Phase == corev1.PodPending {
		return true
	}
	switch matching := bs.of(pod.Pod); len(matching) {
	case 0:
		return true
	case 1:
		return matching[0].missing < matching[0].Allowed || (matching[0].AllowsUnready && !isHealthy(pod))
	}
	return false
}

// spend counts a pod that goes, whether by eviction or not, and only once.
func (bs *budgets) spend(pod *cluster.Pod) {
	if bs.owed[pod.UID] != nil || pod.Stage != cluster.Bound || !isHealthy(pod) {
		return
	}
	for _, b := range bs.of(pod.Pod) {
		b.missing++
		bs.owed[pod.UID] = append(bs.owed[pod.UID], b)
	}
}

func (bs *budgets) await(old, replacement types.UID) {
	if owed := bs.owed[old]; owed != nil {
		bs.owed[replacement] = owed
		delete(bs.owed, old)
	}
}

func (bs *budgets) refund(pod types.UID) {
	for _, b := range bs.owed[pod] {
		b.missing--
	}
	delete(bs.owed, pod)
}

// recover refunds the replacements that have nodes.
func (bs *budgets) recover(state *cluster.State) {
	for uid := range bs.owed {
		if pod := state.Pods[uid]; pod != nil && pod.Location() != "" {
			bs.refund(uid)
		}
	}
}

// explain is for a pod that is not allowed to go.
func (bs *budgets) explain(pod *events.Pod) (names []string, why string) {
	matching := bs.of(pod)
	for _, b := range matching {
		names = append(names, b.Name)
	}
	switch slices.Sort(names); {
	case len(matching) > 1:
		return names, fmt.Sprintf("Kubernetes evicts no pod that has several PodDisruptionBudgets: %s.", screen.Some(names))
	case matching[0].Allowed > 0:
		return names, fmt.Sprintf("The PodDisruptionBudget %s lets %s go, and then waits for replacements that would not start.", names[0], reason.Count(matching[0].Allowed, "pod"))
	}
	return names, fmt.Sprintf("The PodDisruptionBudget %s allows no disruption.", names[0])
}
