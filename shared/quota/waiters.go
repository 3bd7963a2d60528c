package quota

import "github.com/muster-scheduler/muster/shared/cluster"

// Waiters holds the gangs that a queue has stopped, until that queue may let them through.
type Waiters struct {
	state   *cluster.State
	byQueue cluster.Index[string, *cluster.Gang]
	queues  map[*cluster.Gang][]string

	freed     cluster.Set[string]
	newPolicy bool
}

// NewWaiters returns an empty set.
func NewWaiters(state *cluster.State) *Waiters {
	return &Waiters{state: state, byQueue: cluster.Index[string, *cluster.Gang]{}, queues: map[*cluster.Gang][]string{}}
}

// Add makes a gang wait for a queue: its own, or an ancestor. With no name, it waits only for a change of policy.
func (w *Waiters) Add(gang *cluster.Gang, queue string) {
	w.byQueue.Add(queue, gang)
	w.queues[gang] = append(w.queues[gang], queue)
}

// Remove ends all of a gang's waits.
func (w *Waiters) Remove(gang *cluster.Gang) {
	for _, queue := range w.queues[gang] {
		w.byQueue.Remove(queue, gang)
	}
	delete(w.queues, gang)
}

// Observe notes the queues that a message has freed or changed.
func (w *Waiters) Observe(changes *cluster.Changes) {
	w.newPolicy = w.newPolicy || changes.QueuePolicy
	for queue := range changes.FreedQueues {
		w.Freed(queue.Name)
	}
}

// Freed notes that a queue uses less than before.
func (w *Waiters) Freed(queue string) { w.freed.Add(queue) }

// Woken removes and returns the gangs that are worth trying again.
func (w *Waiters) Woken() (woken cluster.Set[*cluster.Gang]) {
	if w.newPolicy {
		for gang := range w.queues {
			woken.Add(gang)
		}
	}
	for name := range w.freed {
		for queue := range w.state.Lineage(name) {
			woken.AddAll(w.byQueue[queue.Name])
		}
	}
	w.freed, w.newPolicy = nil, false
	for gang := range woken {
		w.Remove(gang)
	}
	return woken
}
