package kube

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
)

// PodGroups is Volcano's resource. Its CRD admits values that its Go type refuses, so shells never decode one whole.
var PodGroups = scheduling.SchemeGroupVersion.WithResource("podgroups")

// LiveGroup is as much of a PodGroup as a live check needs.
type LiveGroup struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		MinMember float64 `json:"minMember"`
	} `json:"spec"`
}

// ReadGroup returns this very PodGroup, or nil if it has gone or is being deleted.
func (c *Clients) ReadGroup(ctx context.Context, group events.Object) (*LiveGroup, error) {
	result := c.Volcano.RESTClient().Get().Namespace(group.Namespace).Resource(PodGroups.Resource).Name(group.Name).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, IgnoreGone(err)
	}
	body, _ := result.Raw()
	var live LiveGroup
	if err := json.Unmarshal(body, &live); err != nil || live.UID != group.UID || live.DeletionTimestamp != nil {
		return nil, err
	}
	return &live, nil
}
