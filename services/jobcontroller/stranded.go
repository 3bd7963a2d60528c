package jobcontroller

import (
	"context"
	"log/slog"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/jobkind"
	"github.com/muster-scheduler/muster/shared/kube"
)

// overdue is how long after its grace period, and after its node fell silent, a pod is given up. By then other nodes that fell silent with it are known.
const overdue = 30 * time.Second

// GiveUpAt returns when job-controller finishes the deletion of a pod whose kubelet cannot, or zero. runKinds is the setting.
func GiveUpAt(state *cluster.State, runKinds []events.JobKind, pod *events.Pod) time.Time {
	if pod.Member == nil || !pod.Deleting || !kinds(runKinds).has(pod.Member.Kind) {
		return time.Time{}
	}
	node := state.Nodes[pod.Node]
	if !state.Silent.Has(node) || state.SilentWithMany(node) {
		return time.Time{}
	}
	return slices.MaxFunc([]time.Time{pod.GoneBy, node.SilentSince}, time.Time.Compare).Add(overdue)
}

// syncStranded goes by pods and not by jobs, since a job that has been deleted leaves its pods behind.
func (s *shell) syncStranded(changes *cluster.Changes) {
	for pod := range changes.Pods {
		if _, known := s.leaving[pod]; known || (pod.Member != nil && pod.Deleting) {
			s.followLeaving(pod)
		}
	}
	if changes.NodeFacts {
		for pod := range s.leaving {
			s.followLeaving(pod)
		}
	}
}

func (s *shell) followLeaving(pod *cluster.Pod) {
	key := actions.Key{Verb: verbGiveUp, Object: pod.UID}
	var at time.Time
	if pod.Stage != cluster.Gone {
		at = GiveUpAt(s.State, s.kinds, pod.Pod)
	}
	last, known := s.leaving[pod]
	switch {
	case at.Equal(last):
	case at.IsZero():
		s.Actions.Cancel(key)
	case known && last.IsZero() && at.Before(s.State.Now.Add(overdue)): // an outage is ending, and nodes come back one by one
		s.wantGiveUp(key, pod.Pod, s.State.Now.Add(overdue))
	default:
		s.wantGiveUp(key, pod.Pod, at)
	}
	if s.leaving[pod] = at; pod.Stage == cluster.Gone {
		delete(s.leaving, pod)
	}
}

func (s *shell) wantGiveUp(key actions.Key, pod *events.Pod, at time.Time) {
	job := jobOf(s.State, pod.Member)
	ours := job != nil && s.kinds.include(job)
	s.Actions.Want(actions.Action{Key: key, Namespace: pod.Namespace, NotBefore: at, Run: func(ctx context.Context) error {
		return kube.IgnoreGone(s.giveUp(ctx, pod, ours))
	}})
}

// giveUp deletes a pod with no grace period. Its finalizers stay. Unless its job is known to be ours,
// that must have been deleted: facts do not tell such a job from one that names another controller.
func (s *shell) giveUp(ctx context.Context, pod *events.Pod, ours bool) error {
	pods := s.Kube.CoreV1().Pods(pod.Namespace)
	live, err := pods.Get(ctx, pod.Name, metav1.GetOptions{})
	if err != nil || live.UID != pod.UID || live.DeletionTimestamp == nil {
		return err
	}
	if !ours {
		if orphan, err := s.isOrphan(ctx, live, pod.Member.Kind); !orphan {
			return err
		}
	}
	node, err := s.Kube.CoreV1().Nodes().Get(ctx, pod.Node, metav1.GetOptions{})
	if err != nil || actions.IsCancelled(ctx) || !slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionUnknown
	}) {
		return err
	}
	slog.InfoContext(ctx, "Finishing the deletion of a pod on an unreachable node", "pod", pod.Key(), "node", pod.Node)
	options := kube.DeleteOnly(pod.UID)
	options.GracePeriodSeconds = new(int64(0))
	return pods.Delete(ctx, pod.Name, options)
}

// isOrphan reports whether a pod's controller has gone or is being deleted.
func (s *shell) isOrphan(ctx context.Context, pod *corev1.Pod, kind events.JobKind) (bool, error) {
	owner, resource := metav1.GetControllerOf(pod), jobkind.Named(kind).Resource
	if owner == nil {
		return false, nil
	}
	if owner.APIVersion == batchv1.SchemeGroupVersion.String() {
		resource = batchv1.SchemeGroupVersion.WithResource("jobs")
	}
	live, err := s.Kube.Metadata.Resource(resource).Namespace(pod.Namespace).Get(ctx, owner.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return true, nil
	}
	return err == nil && (live.UID != owner.UID || live.DeletionTimestamp != nil), err
}
