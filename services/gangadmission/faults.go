package gangadmission

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"
	topology "volcano.sh/apis/pkg/apis/topology/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/notices"
	"github.com/muster-scheduler/muster/shared/quota"
)

var (
	queueKind     = scheduling.SchemeGroupVersion.WithKind("Queue")
	hyperNodeKind = topology.SchemeGroupVersion.WithKind("HyperNode")
)

// flagged has the reason of each object's Event while it is at fault.
type flagged map[types.UID]string

// syncFaults looks at all objects of a kind when any changes, since one can be at fault for another's sake.
func (s shell) syncFaults(changes *cluster.Changes) {
	queues, network := changes.QueuePolicy || changes.NodeFacts, slices.ContainsFunc(changes.Edits, isHyperNode)
	if network || changes.NodeFacts {
		network = s.claims.Update(s.State) || network
	}
	if !queues && !network {
		return
	}
	for uid, cause := range s.flagged {
		if s.State.Fact(uid) == nil {
			s.notices.Withdraw(uid, cause)
			delete(s.flagged, uid)
		}
	}
	if queues {
		check := quota.NewCheck(s.State)
		for _, queue := range s.State.Queues {
			if queue.Queue != nil {
				s.flag(queueKind, queue.Object, check.Fault(queue))
			}
		}
	}
	if network {
		for node := range cluster.All[*events.HyperNode](s.State) {
			s.flag(hyperNodeKind, node.Object, s.claims.Fault(s.State, node))
		}
	}
}

func isHyperNode(edit cluster.Edit) bool {
	_, is := edit.Either().(*events.HyperNode)
	return is
}

// flag keeps an Event on an object for as long as it has a fault, and then has the Event say so.
func (s shell) flag(kind schema.GroupVersionKind, object events.Object, fault string) {
	if fault != "" {
		s.flagged[object.UID] = "Invalid" + kind.Kind
		s.notices.Post(notices.Waiting(kind, object, s.flagged[object.UID], fault))
	} else if cause, was := s.flagged[object.UID]; was {
		delete(s.flagged, object.UID)
		s.notices.Retract(notices.Notice{Kind: kind, Object: object, Type: corev1.EventTypeNormal, Reason: cause, Message: "It has been mended."})
	}
}
