package sim

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// refusalTime is what the tries of a refused bind add to the clock.
const refusalTime = time.Second

// act stands in for the allocator's shell and for the kubelets: it binds pods,
// which run at once, rolls back and evicts. Claims and launchers are left to the test.
// It reports whether it added to the log.
func (s *Sim) act() bool {
	if s.Paused {
		return false
	}
	var bound []metav1.Object
	var refusals []events.Event
	for _, pod := range slices.SortedFunc(maps.Keys(s.assigned), func(a, b *cluster.Pod) int { return cmp.Compare(a.UID, b.UID) }) {
		if pod.Assignment.Node == "" || pod.Assignment.Preparing || pod.Node != "" || pod.Gang.Placement == nil {
			continue
		}
		object := s.objectOf(pod)
		if pod.Stage != cluster.Assigned || (s.Refuse != nil && s.Refuse(object, pod.Assignment.Node)) {
			refusals = append(refusals, &events.Refusal{Group: pod.Gang.Placement.Group, Assignment: pod.Assignment, Error: "refused"})
			continue
		}
		object = object.DeepCopy()
		object.Spec.NodeName, object.Status.Phase = pod.Assignment.Node, corev1.PodRunning
		object.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(s.now)}}
		bound = append(bound, object)
	}
	s.assigned = nil
	s.store(bound...)
	if len(refusals) > 0 {
		s.now = s.now.Add(refusalTime)
		s.append(0, refusals...)
	}
	for _, gang := range cluster.Sorted(s.replanned) {
		s.rollBack(gang)
		s.evict(gang)
	}
	s.replanned = nil
	return len(s.unread) > 0
}

func (s *Sim) rollBack(gang *cluster.Gang) {
	plan := gang.Placement
	if !plan.RollingBack() {
		return
	}
	for _, member := range plan.Members {
		if pod := gang.Pods[member.Pod]; pod != nil && pod.Stage == cluster.Bound {
			s.remove(s.objectOf(pod))
		}
	}
}

// gracePeriod is that of an evicted pod. It stays until the test deletes it.
const gracePeriod = 30 * time.Second

func (s *Sim) evict(taker *cluster.Gang) {
	var evicted []metav1.Object
	for _, victim := range taker.Victims() {
		for _, uid := range victim.Pods {
			pod := s.State.Pods[uid]
			if pod == nil || pod.Stage != cluster.Bound {
				continue
			}
			object := s.objectOf(pod).DeepCopy()
			if s.Refuse != nil && s.Refuse(object, pod.Node) {
				s.append(0, &events.Refusal{Group: taker.Placement.Group, Assignment: events.Assignment{Pod: uid}, Error: "refused"})
				return
			}
			object.DeletionTimestamp = new(metav1.NewTime(s.now.Add(gracePeriod)))
			evicted = append(evicted, object)
		}
	}
	s.store(evicted...)
}

func (s *Sim) objectOf(pod *cluster.Pod) *corev1.Pod {
	return Get(s, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}})
}
