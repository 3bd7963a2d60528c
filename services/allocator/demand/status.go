package demand

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/reason"
)

// Status is what autoscalers read of a waiting pod: its PodScheduled condition, and its nominated node.
type Status struct{ Code, Message, Node string }

// StatusOf returns that of a member which waits for a reason, unless it is not known until the next deal.
//
// One that asks for a node names none. Karpenter leaves a nominated pod out, yet counts the room as free,
// so it would seat the rest of the gang there and add nothing.
func (b *Board) StatusOf(pod *cluster.Pod, why *events.Reason) (status Status, known bool) {
	code := reason.Code(why)
	if code != corev1.PodReasonUnschedulable {
		return Status{code, reason.Message(why), pod.Nominee()}, true
	}
	if b.unread.Has(pod.Gang) {
		return Status{}, false
	}
	if over := b.bids[pod.Gang].overQuota(pod); over != nil {
		return Status{Code: reason.Code(over), Message: reason.NoUseForNodes(over)}, true
	}
	return Status{Code: code, Message: reason.Message(why)}, true
}

// overQuota returns the reason of a pod that could not use a node if it had one, or nil. The bid may be nil.
func (b *bid) overQuota(pod *cluster.Pod) *events.Reason {
	if b == nil {
		return nil
	}
	if place, listed := b.places[pod]; listed && place.index >= place.batch.granted {
		return place.batch.short.reason()
	}
	return nil
}
