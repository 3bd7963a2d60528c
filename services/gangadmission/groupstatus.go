package gangadmission

import (
	"context"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/notices"
	"github.com/muster-scheduler/muster/shared/reason"
)

// Status writes wait a little, so that the steps of a gang that starts at once make one write.
const (
	phaseDelay  = 100 * time.Millisecond
	detailDelay = time.Second
)

// scheduledReason is Volcano's, which its clients may look for.
const scheduledReason = "tasks in gang are ready to be scheduled"

func (s shell) syncGroupStatus(gang *cluster.Gang) {
	s.syncUnschedulable(gang)
	if gang.Phase == nil {
		return
	}
	group := gang.Group
	key := actions.Key{Verb: "podgroup-status", Object: group.UID}
	if events.IsNativeGroup(group.Name) {
		s.syncNativeStatus(gang, key)
		return
	}
	status := scheduling.PodGroupStatus{
		Phase: gang.Phase.Phase, Conditions: s.conditions(gang), Running: int32(gang.Running),
		Succeeded: int32(gang.Tally[cluster.Succeeded]), Failed: int32(gang.Tally[cluster.Failed]),
	}
	old := group.Status
	var delay time.Duration
	switch {
	case status.Phase != old.Phase && gang.Admitted() && gang.Tally.Unbound()+gang.Tally.Placed() == 0 && (gang.Job == nil || gang.Job.Run == nil):
		delay = 0 // an operator may be waiting for this to create the pods
	case status.Phase != old.Phase || !slices.Equal(status.Conditions, old.Conditions):
		delay = phaseDelay
	case status.Running != old.Running || status.Succeeded != old.Succeeded || status.Failed != old.Failed || group.StatusUnreadable:
		delay = detailDelay
	default:
		s.Actions.Cancel(key)
		return
	}
	s.Actions.Want(actions.Action{Key: key, Namespace: group.Namespace, Delay: delay, Run: func(ctx context.Context) error {
		// A patch, because the status is no subresource, and an update would fight the operator's.
		_, err := s.Kube.Metadata.Resource(kube.PodGroups).Namespace(group.Namespace).Patch(ctx, group.Name, types.JSONPatchType,
			kube.SetField(group.Object, "/status", status), metav1.PatchOptions{})
		return kube.IgnoreGone(err)
	}})
}

// syncUnschedulable posts the condition of that name as an Event too, as Volcano does.
func (s shell) syncUnschedulable(gang *cluster.Gang) {
	const unschedulable = string(scheduling.PodGroupUnschedulableType)
	var object events.Object
	var why *events.Reason
	if gang.Phase != nil {
		object, why = gang.Group.Object, s.State.Why(gang)
	} else if quarantine := s.State.QuarantineOf(gang); quarantine != nil {
		object, why = quarantine.Object, s.State.Why(gang)
	}
	// A native group is Muster's to speak of only while Muster's pods wait in it.
	isStuck := why != nil && !why.Spare && (gang.Tally.Unbound() > 0 || !events.IsNativeGroup(object.Name))
	if group, was := s.stuck[gang]; was && (!isStuck || group != object.UID) {
		s.notices.Withdraw(group, unschedulable)
		delete(s.stuck, gang)
	}
	if isStuck {
		s.stuck[gang] = object.UID
		s.notices.Post(notices.Waiting(notices.PodGroup, object, unschedulable, reason.Message(why)))
	}
}

// conditions keeps those of other writers, and of Muster's two the one that holds now.
func (s shell) conditions(gang *cluster.Gang) []scheduling.PodGroupCondition {
	current := scheduling.PodGroupCondition{
		Status: corev1.ConditionTrue, TransitionID: strconv.FormatUint(s.State.Sequence, 10), LastTransitionTime: metav1.NewTime(s.State.Now),
	}
	why := s.State.Why(gang)
	if why != nil {
		current.Message = reason.Message(why)
	}
	switch {
	case why != nil && !why.Spare:
		current.Type, current.Reason = scheduling.PodGroupUnschedulableType, scheduling.NotEnoughResourcesReason
	case gang.Tally.Placed() > 0 && gang.Started():
		current.Type, current.Reason = scheduling.PodGroupScheduled, scheduledReason
	}
	var conditions []scheduling.PodGroupCondition
	for _, old := range gang.Group.Status.Conditions {
		switch {
		case old.Type == current.Type && old.Status == current.Status:
			current.TransitionID, current.LastTransitionTime = old.TransitionID, old.LastTransitionTime
		case old.Type == scheduling.PodGroupUnschedulableType:
		case old.Type != scheduling.PodGroupScheduled || current.Type == "":
			conditions = append(conditions, old)
		}
	}
	if current.Type != "" {
		conditions = append(conditions, current)
	}
	return conditions
}
