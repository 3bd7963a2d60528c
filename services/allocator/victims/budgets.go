package victims

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// budgets are the PodDisruptionBudgets by namespace. They are read when first needed.
type budgets map[string][]*budget

type budget struct {
	selector labels.Selector
	left     int
}

func (bs *budgets) read(p *Picker) {
	*bs = budgets{}
	for fact := range cluster.All[*events.DisruptionBudget](p.State) {
		if selector, err := metav1.LabelSelectorAsSelector(fact.Selector); err == nil { // the API server, too, skips any other
			(*bs)[fact.Namespace] = append((*bs)[fact.Namespace], &budget{selector, fact.Allowed})
		}
	}
	// Evictions that are planned and not yet made are not in a budget's status.
	for uid := range p.DoomedPods {
		if pod := p.State.Pods[uid]; pod != nil && pod.Stage == cluster.Bound {
			for _, b := range bs.of(pod) {
				b.left--
			}
		}
	}
}

func (bs *budgets) of(pod *cluster.Pod) (matching []*budget) {
	for _, b := range (*bs)[pod.Namespace] {
		if !pod.Held && b.selector.Matches(labels.Set(pod.Labels)) {
			matching = append(matching, b)
		}
	}
	return matching
}

// spend counts the pods against their budgets, all or none. A sign of -1 undoes that.
func (bs *budgets) spend(p *Picker, pods []*cluster.Pod, sign int) (allowed bool) {
	if *bs == nil {
		bs.read(p)
	}
	allowed = true
	for _, pod := range pods {
		matching := bs.of(pod)
		for _, b := range matching {
			// The API server evicts no pod that has several budgets.
			b.left -= sign
			allowed = allowed && b.left >= 0 && len(matching) == 1
		}
	}
	if !allowed && sign > 0 {
		bs.spend(p, pods, -1)
	}
	return allowed
}

// BudgetsAllow reports whether the disruption budgets would let all these pods be evicted.
func (p *Picker) BudgetsAllow(pods []*cluster.Pod) bool {
	allowed := p.budgets.spend(p, pods, +1)
	if allowed {
		p.budgets.spend(p, pods, -1)
	}
	return allowed
}
