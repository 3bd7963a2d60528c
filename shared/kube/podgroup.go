package kube

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
)

// PodGroups is Volcano's resource. Its CRD admits values that its Go type refuses, so shells never decode one whole.
var PodGroups = scheduling.SchemeGroupVersion.WithResource("podgroups")

// ConfirmGroup returns ErrOvertaken if this very PodGroup has gone, is being deleted, or has a minMember above the limit.
func (c *Clients) ConfirmGroup(ctx context.Context, group events.Object, maxMinMember int) error {
	live, err := c.Dynamic.Resource(PodGroups).Namespace(group.Namespace).Get(ctx, group.Name, metav1.GetOptions{})
	if IgnoreGone(err) != nil {
		return fmt.Errorf("confirming the PodGroup: %w", err)
	}
	if err == nil && live.GetUID() == group.UID && live.GetDeletionTimestamp() == nil {
		if minMember, _, err := unstructured.NestedNumberAsFloat64(live.Object, "spec", "minMember"); err == nil && minMember <= float64(maxMinMember) {
			return nil
		}
	}
	return fmt.Errorf("%w: the PodGroup was deleted or changed", ErrOvertaken)
}
