package shell

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/notices"
	"github.com/muster-scheduler/muster/shared/reason"
)

const avoidedReason = "NodeAvoided"

var nodeKind = corev1.SchemeGroupVersion.WithKind("Node")

// avoided has, by name, the nodes whose Event says that they are.
type avoided map[string]events.Object

// syncAvoidance keeps an Event on a node for as long as it is avoided, and then has the Event say that this is over. A lost race gets none.
func (s shell) syncAvoidance(node *cluster.Node) {
	symptom := node.Suspicion.Avoided()
	if symptom != nil && len(node.Suspicion.Symptoms)+node.Suspicion.Faults == 0 {
		symptom = nil
	}
	if old, was := s.avoided[node.Name]; was && (symptom == nil || old != node.Object) {
		delete(s.avoided, node.Name)
		s.client.notices.Retract(notices.Notice{Kind: nodeKind, Object: old, Type: corev1.EventTypeNormal, Reason: avoidedReason, Message: "New pods may use the node again."})
	}
	if symptom == nil {
		return
	}
	until := ""
	if len(node.Suspicion.Symptoms) == 0 {
		until = " until " + node.Suspicion.AvoidedUntil.UTC().Format(time.RFC3339)
	}
	s.avoided[node.Name] = node.Object
	s.client.notices.Post(notices.Waiting(nodeKind, node.Object, avoidedReason, fmt.Sprintf("New pods avoid the node%s, because it %s.", until, reason.Symptom(symptom))))
}
