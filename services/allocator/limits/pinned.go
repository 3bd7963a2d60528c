package limits

import (
	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Budget names, with its namespace, a PodDisruptionBudget of pods that have room which a gang is guaranteed if it takes so much.
// Such a budget has come after its pods were placed, or before the guarantee. It returns nothing if there is none.
func (b *Book) Budget(gang *cluster.Gang, amounts events.Resources) (name string) {
	for _, t := range b.guarantees.trees {
		mine := t.nearest(b.state.ExistingQueue(gang.Queue()))
		if t.nodes == nil || mine == nil || t.root.sums[now].inner <= t.room {
			continue
		}
		if asks := amounts.Get(t.resource); asks == 0 || mine.beyond()+asks > 0 {
			continue
		}
		for other := range b.pinned {
			if theirs := t.nearest(b.state.ExistingQueue(other.Queue())); theirs == nil || theirs.beyond() <= 0 {
				continue
			}
			for _, pod := range other.Pods {
				if pod.Stage != cluster.Bound || pod.Needs.Requests.Get(t.resource) == 0 || !t.nodes.Has(b.kindOf(pod.Node)) {
					continue
				}
				if keeper := b.budgets.keeper(pod); keeper != "" {
					name = max(name, pod.Namespace+"/"+keeper)
				}
			}
		}
	}
	return name
}

// beyond returns how much more the queue uses than it is guaranteed.
func (a *account) beyond() int64 { return a.sums[now].used + a.sums[now].away - a.guarantee }
