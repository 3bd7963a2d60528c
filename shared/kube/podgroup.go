package kube

import (
	"context"
	"fmt"

	native "k8s.io/api/scheduling/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
)

// PodGroups is Volcano's resource. Its CRD admits values that its Go type refuses, so shells never decode one whole.
var PodGroups = scheduling.SchemeGroupVersion.WithResource("podgroups")

// GroupAsOwner refers to a PodGroup of the log in its own API. The garbage collector deletes whatever names the wrong one.
func GroupAsOwner(group events.Object) metav1.OwnerReference {
	api := scheduling.SchemeGroupVersion
	name, isNative := events.GroupNameInAPI(group.Name)
	if isNative {
		api = native.SchemeGroupVersion
	}
	return metav1.OwnerReference{APIVersion: api.String(), Kind: "PodGroup", Name: name, UID: group.UID}
}

// ConfirmGroup returns ErrOvertaken if this very PodGroup has gone, or has a minimum above the limit.
func (c *Clients) ConfirmGroup(ctx context.Context, group events.Object, maxMinMember int) error {
	confirm := c.confirmVolcanoGroup
	if name, isNative := events.GroupNameInAPI(group.Name); isNative {
		group.Name, confirm = name, c.confirmNativeGroup
	}
	holds, err := confirm(ctx, group, maxMinMember)
	if IgnoreGone(err) != nil {
		return fmt.Errorf("confirming the PodGroup: %w", err)
	}
	if !holds {
		return fmt.Errorf("%w: the PodGroup was deleted or changed", ErrOvertaken)
	}
	return nil
}

func (c *Clients) confirmVolcanoGroup(ctx context.Context, group events.Object, maxMinMember int) (bool, error) {
	live, err := c.Dynamic.Resource(PodGroups).Namespace(group.Namespace).Get(ctx, group.Name, metav1.GetOptions{})
	if err != nil || live.GetUID() != group.UID || live.GetDeletionTimestamp() != nil {
		return false, err
	}
	minMember, _, unreadable := unstructured.NestedNumberAsFloat64(live.Object, "spec", "minMember")
	return unreadable == nil && minMember <= float64(maxMinMember), nil
}

// confirmNativeGroup takes one that is being deleted, since Kubernetes keeps it for as long as it has pods.
func (c *Clients) confirmNativeGroup(ctx context.Context, group events.Object, maxMinMember int) (bool, error) {
	live, err := c.SchedulingV1beta1().PodGroups(group.Namespace).Get(ctx, group.Name, metav1.GetOptions{})
	if err != nil || live.UID != group.UID {
		return false, err
	}
	gang := live.Spec.SchedulingPolicy.Gang
	return gang == nil || int(gang.MinCount) <= maxMinMember, nil
}
