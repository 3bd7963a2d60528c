package quota

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Pool is the most that a queue could have: what the nodes have for gangs, within the capabilities above it. Nil stands for the cluster.
func Pool(state *cluster.State, queue *cluster.Queue) events.Resources {
	pool := slices.DeleteFunc(state.Capacity.Plus(state.Foreign, -1), func(amount events.Amount) bool { return amount.Value < 0 })
	for ; queue != nil && queue.Queue != nil; queue = queue.Up {
		for i := range pool {
			pool[i].Value = min(pool[i].Value, capability(queue, pool[i].Name))
		}
	}
	return pool
}

// Contended returns the resources of a queue's pool that are asked for beyond what it has.
func Contended(state *cluster.State, queue *cluster.Queue) (contended events.Resources) {
	if queue == nil {
		return nil
	}
	for _, amount := range Pool(state, queue) {
		if amount.Value > 0 && queue.Total.Used.Get(amount.Name)+queue.Total.Asked.Get(amount.Name) > amount.Value {
			contended = append(contended, amount)
		}
	}
	return contended
}
