package quota

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Pool is a set of nodes within which queues are compared.
type Pool interface {
	// Capacity is what the nodes have for gangs.
	Capacity() events.Resources
	// Used is what the state shows a branch to use of them, and Charged what has been added since.
	Used(Branch) events.Resources
	Charged(Branch) events.Resources
	// Asked is what a branch's waiting pods ask of them.
	Asked(Branch) events.Resources
}

// Everywhere returns the pool of all nodes, whether or not a pod can use them.
func (l *Ledger) Everywhere() Pool { return everywhere{l} }

type everywhere struct{ *Ledger }

func (e everywhere) Capacity() events.Resources        { return Most(e.state, nil) }
func (everywhere) Used(b Branch) events.Resources      { return b.recorded() }
func (e everywhere) Charged(b Branch) events.Resources { return e.charges[b] }

func (everywhere) Asked(b Branch) events.Resources {
	if b.Own {
		return b.Queue.Asked
	}
	return b.Queue.Total.Asked
}

// Most is the most that a queue could have: what the nodes have for gangs, within the capabilities above it. Nil stands for the cluster.
func Most(state *cluster.State, queue *cluster.Queue) events.Resources {
	most := slices.DeleteFunc(state.Capacity.Plus(state.Foreign, -1), func(amount events.Amount) bool { return amount.Value < 0 })
	for ; queue != nil && queue.Queue != nil; queue = queue.Up {
		for i := range most {
			most[i].Value = min(most[i].Value, capability(queue, most[i].Name))
		}
	}
	return most
}

// mostIn is Most for a pool.
func mostIn(pool Pool, queue *cluster.Queue) events.Resources {
	most := slices.Clone(pool.Capacity())
	for ; queue != nil && queue.Queue != nil; queue = queue.Up {
		for i := range most {
			most[i].Value = min(most[i].Value, leftFor(pool, queue, most[i].Name, capability(queue, most[i].Name)))
		}
	}
	return most
}

// leftFor returns what a queue's use of other nodes leaves of one of its figures, which are for the whole cluster.
func leftFor(pool Pool, queue *cluster.Queue, name corev1.ResourceName, figure int64) int64 {
	if figure == 0 || figure == unlimited {
		return figure
	}
	return max(0, figure-(queue.Total.Used.Get(name)-pool.Used(Branch{Queue: queue}).Get(name)))
}

// Contended returns the resources of which a queue asks for more than it could have of a pool.
func Contended(pool Pool, queue *cluster.Queue) (contended events.Resources) {
	if queue == nil {
		return nil
	}
	used, asked := pool.Used(Branch{Queue: queue}), pool.Asked(Branch{Queue: queue})
	for _, amount := range mostIn(pool, queue) {
		if amount.Value > 0 && used.Get(amount.Name)+asked.Get(amount.Name) > amount.Value {
			contended = append(contended, amount)
		}
	}
	return contended
}
