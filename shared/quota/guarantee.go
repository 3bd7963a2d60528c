package quota

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/shared/cluster"
)

// Guarantee returns a queue's, or 0 if it must be a mistake: if it is above a capability of the queue's ancestors, or
// more than twice what the nodes have and more than they have lately had. Any other outlasts the loss of nodes.
func Guarantee(state *cluster.State, queue *cluster.Queue, name corev1.ResourceName) int64 {
	guarantee, size := queue.Guarantee.Get(name), state.Capacity.Get(name)
	if guarantee-size > size && guarantee > state.Peak().Get(name) {
		return 0
	}
	for above := queue.Up; guarantee > 0 && above != nil && above.Queue != nil; above = above.Up {
		if guarantee > capability(above, name) {
			return 0
		}
	}
	return guarantee
}

// figure returns as much of a queue's figure as counts, if its parent can have at most so much.
func figure(state *cluster.State, queue *cluster.Queue, name corev1.ResourceName, tier Tier, most int64) int64 {
	if tier == UnderGuarantee {
		return min(most, Guarantee(state, queue, name))
	}
	if deserved := queue.Deserved.Get(name); deserved <= most {
		return deserved
	}
	return 0
}
