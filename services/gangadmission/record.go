package gangadmission

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
)

// syncRecord writes a pod's charge where its Binding has not: for a pod that has moved, has been edited, or was bound by another.
func (s shell) syncRecord(pod *cluster.Pod) {
	fact, key := pod.Pod, actions.Key{Verb: "record-charge", Object: pod.UID}
	if !fact.Unrecorded || pod.Stage != cluster.Bound {
		s.Actions.Cancel(key)
		return
	}
	s.Actions.Want(actions.Action{Key: key, Namespace: fact.Namespace, Delay: phaseDelay, Run: func(ctx context.Context) error {
		return s.annotate(ctx, fact.Object, fact.Charge.Annotations())
	}})
}

func (s shell) annotate(ctx context.Context, pod events.Object, annotations map[string]string) error {
	patch := struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
	}{metav1.ObjectMeta{UID: pod.UID, Annotations: annotations}}
	_, err := s.Kube.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, events.JSON(patch), metav1.PatchOptions{})
	return kube.IgnoreGone(err)
}
