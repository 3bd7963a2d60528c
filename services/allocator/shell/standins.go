package shell

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/demand"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/notices"
	"github.com/muster-scheduler/muster/shared/reason"
)

const (
	// standInDelay saves the writes for a gang that soon finds room.
	standInDelay = 5 * time.Second
	// maxStandIns limits those of each role. Once an autoscaler has added nodes for them, it sees the need for more.
	maxStandIns = 256
)

// standIns are pods that never run. They show autoscalers the promised members of a gang that lacks nodes.
type standIns = cluster.Index[types.NamespacedName, *cluster.Pod]

func (s shell) syncStandIns(pods cluster.Set[*cluster.Pod], retold cluster.Set[*cluster.Gang]) {
	var groups cluster.Set[types.NamespacedName]
	for pod := range pods {
		if key := (types.NamespacedName{Namespace: pod.Namespace, Name: pod.StandInFor}); key.Name != "" {
			groups.Add(key)
			if pod.Stage == cluster.Gone {
				s.standIns.Remove(key, pod)
			} else {
				s.standIns.Add(key, pod)
			}
		}
	}
	for gang := range retold {
		groups.Add(gang.Key)
	}
	for key := range groups {
		s.syncStandInsOf(key)
	}
}

func (s shell) syncStandInsOf(group types.NamespacedName) {
	var missing map[string]*corev1.Pod
	if gang := s.state.Gangs[group]; s.demand.CouldStart(gang) {
		missing = wantedStandIns(gang)
	}
	var surplus, untold sweep
	for pod := range s.standIns[group] {
		switch {
		case missing[pod.Name] == nil:
			surplus = append(surplus, pod.Object)
		case pod.Told == "":
			untold = append(untold, pod.Object)
		}
		delete(missing, pod.Name)
	}
	key, delay := actions.Key{Verb: "stand-ins", Object: types.UID(group.String())}, reasonDelay
	switch {
	case len(missing)+len(surplus)+len(untold) == 0:
		s.actions.Cancel(key)
		return
	case len(surplus)+len(untold) == 0:
		delay = standInDelay
	}
	message := fmt.Sprintf("It stands in for a member of %s that has no pod yet.", group)
	status := waitStatus{Status: demand.Status{Code: corev1.PodReasonUnschedulable, Message: message}, first: true}
	s.actions.Want(actions.Action{Key: key, Namespace: group.Namespace, Delay: delay, Run: func(ctx context.Context) error {
		if err := surplus.do(ctx, s.client.deletePod); err != nil {
			return err
		}
		if err := untold.do(ctx, func(ctx context.Context, pod events.Object) error { return s.client.tell(ctx, pod, status) }); err != nil {
			return err
		}
		return actions.Each(ctx, slices.Collect(maps.Values(missing)), s.client.createStandIn)
	}})
}

func (c *client) createStandIn(ctx context.Context, pod *corev1.Pod) error {
	_, err := c.kube.CoreV1().Pods(pod.Namespace).Create(ctx, pod, metav1.CreateOptions{})
	if err = kube.IgnoreGone(kube.IgnoreExists(err)); !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err) {
		return err
	}
	group := events.Object{UID: pod.OwnerReferences[0].UID, Namespace: pod.Namespace, Name: pod.Annotations[events.StandInAnnotation]}
	c.notices.Post(notices.Warning(notices.PodGroup, group, "FailedCreateStandIn", "Autoscalers cannot see a member that has no pod yet: "+err.Error()).Now())
	return nil
}

// wantedStandIns returns none while the gang's real pods lack room too, since autoscalers act on those.
func wantedStandIns(gang *cluster.Gang) (wanted map[string]*corev1.Pod) {
	if gang == nil || gang.Wait == nil || gang.Wait.Why.Spare || reason.Code(gang.Wait.Why) != corev1.PodReasonUnschedulable {
		return nil
	}
	if lacksQuota(gang) { // a stand-in would take the very quota that the dry run needs
		return nil
	}
	promises, short := gang.Promised(), gang.Wait.Why.Need-gang.Wait.Why.Have
	for _, promise := range promises {
		short -= promise.Count
	}
	if short > 0 {
		return nil
	}
	wanted = map[string]*corev1.Pod{}
	for _, promise := range promises {
		for i := range min(promise.Count, maxStandIns) {
			pod := standIn(gang.Group.Object, &promise.Needs)
			pod.Name = fmt.Sprintf("stand-in-%s-%d", events.Digest(string(gang.Group.UID), promise.Role, string(events.JSON(promise.Needs))), i)
			wanted[pod.Name] = pod
		}
	}
	return wanted
}

// standIn has no labels, so that no Service or controller takes it for one of its own. It passes the restricted pod security standard.
func standIn(group events.Object, needs *events.Needs) *corev1.Pod {
	amounts := needs.Requests.List()
	delete(amounts, corev1.ResourcePods)
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: group.Namespace, Annotations: map[string]string{events.StandInAnnotation: group.Name},
			OwnerReferences: []metav1.OwnerReference{kube.GroupAsOwner(group)},
		},
		Spec: corev1.PodSpec{
			SchedulerName: events.StandInScheduler, AutomountServiceAccountToken: new(false),
			NodeSelector: needs.Rules.Selector, Tolerations: needs.Rules.Tolerations, Affinity: &corev1.Affinity{NodeAffinity: needs.Rules.Affinity},
			Containers: []corev1.Container{{
				Name: "stand-in", Image: "never-pulled", ImagePullPolicy: corev1.PullNever,
				Resources: corev1.ResourceRequirements{Requests: amounts, Limits: amounts},
				SecurityContext: &corev1.SecurityContext{
					RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
					SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
				},
			}},
		},
	}
}
