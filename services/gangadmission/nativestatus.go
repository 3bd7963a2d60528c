package gangadmission

import (
	"context"
	"slices"

	native "k8s.io/api/scheduling/v1beta1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/reason"
)

// nativeScheduledReason is kube-scheduler's. The API has no constant for it.
const nativeScheduledReason = "Scheduled"

// syncNativeStatus writes PodGroupInitiallyScheduled, which is all the status that a scheduler gives to Kubernetes' own PodGroup.
func (s shell) syncNativeStatus(gang *cluster.Gang, key actions.Key) {
	group, why := gang.Group, s.State.Why(gang)
	condition := metav1.Condition{Type: native.PodGroupInitiallyScheduled}
	switch {
	case group.Status.Phase == scheduling.PodGroupRunning: // it is True, for good
		s.Actions.Cancel(key)
		return
	case (gang.InPhase(scheduling.PodGroupRunning) || gang.InPhase(scheduling.PodGroupCompleted)) && (hasRun(gang) || gang.Tally.Placed() > 0):
		condition.Status, condition.Reason, condition.Message = metav1.ConditionTrue, nativeScheduledReason, "The group's minimum has been bound."
	case why != nil && !why.Spare && gang.Tally.Unbound() > 0:
		condition.Status, condition.Reason, condition.Message = metav1.ConditionFalse, native.PodGroupReasonUnschedulable, reason.Message(why)
	default:
		return
	}
	if slices.ContainsFunc(group.Status.Conditions, func(old scheduling.PodGroupCondition) bool { return old.Message == condition.Message }) {
		s.Actions.Cancel(key)
		return
	}
	s.Actions.Want(actions.Action{Key: key, Namespace: group.Namespace, Delay: phaseDelay, Run: func(ctx context.Context) error {
		return kube.IgnoreGone(s.setNativeCondition(ctx, group.Object, condition))
	}})
}

// setNativeCondition goes by the live object and names its version: facts may lag, and True must never be taken back.
func (s shell) setNativeCondition(ctx context.Context, group events.Object, condition metav1.Condition) error {
	name, _ := events.GroupNameInAPI(group.Name)
	groups := s.Kube.SchedulingV1beta1().PodGroups(group.Namespace)
	live, err := groups.Get(ctx, name, metav1.GetOptions{})
	if err != nil || live.UID != group.UID || meta.IsStatusConditionTrue(live.Status.Conditions, condition.Type) {
		return err
	}
	condition.ObservedGeneration = live.Generation
	if !meta.SetStatusCondition(&live.Status.Conditions, condition) {
		return nil
	}
	patch := struct {
		Metadata metav1.ObjectMeta     `json:"metadata"`
		Status   native.PodGroupStatus `json:"status"`
	}{metav1.ObjectMeta{ResourceVersion: live.ResourceVersion}, native.PodGroupStatus{Conditions: live.Status.Conditions}}
	_, err = groups.Patch(ctx, name, types.MergePatchType, events.JSON(patch), metav1.PatchOptions{}, "status")
	return err
}
