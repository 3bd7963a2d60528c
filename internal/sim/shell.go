package sim

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/writes"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// refusalTime is what the tries of a refused bind add to the clock.
const refusalTime = time.Second

// sync notes what act has to do.
func (s *Sim) sync(changes *cluster.Changes) {
	binds, calledOff := writes.Binds(maps.Keys(changes.Assigned))
	for _, pod := range calledOff {
		delete(s.binds, pod)
	}
	for _, bind := range binds {
		s.binds[bind.Pod.UID] = bind
	}
	s.changed.AddAll(changes.Gangs)
	s.replanned.AddAll(changes.Replanned)
}

// act stands in for the allocator's shell and for the kubelets: it binds pods,
// which run at once, rolls back and evicts. Claims and launchers are left to the test.
// The state is never behind the pretend API server here, so preconditions are left to the storm.
// It reports whether it added to the log.
func (s *Sim) act() bool {
	if s.Paused {
		return false
	}
	s.bind()
	for _, gang := range cluster.Sorted(s.changed) {
		for _, pod := range writes.RollbackOf(gang).Pods {
			s.remove(s.livePod(pod))
		}
		if s.replanned.Has(gang) {
			s.evict(writes.EvictionFor(s.State, gang))
		}
	}
	s.changed, s.replanned = nil, nil
	return len(s.unread) > 0
}

func (s *Sim) bind() {
	var bound []metav1.Object
	var refusals []events.Event
	for _, uid := range slices.Sorted(maps.Keys(s.binds)) {
		switch bind, pod := s.binds[uid], s.State.Pods[uid]; {
		case bind.Assignment.Preparing || (pod != nil && pod.Node != ""):
		case pod == nil || pod.Stage != cluster.Assigned || s.refuses(pod.Object, bind.Assignment.Node):
			refusals = append(refusals, &events.Refusal{Group: bind.Group, Assignment: bind.Assignment, Error: "refused"})
		default:
			live := s.livePod(pod.Object)
			if live.Annotations == nil {
				live.Annotations = map[string]string{}
			}
			live.Spec.NodeName, live.Status.Phase = bind.Assignment.Node, corev1.PodRunning
			maps.Copy(live.Annotations, bind.Charge.Annotations())
			live.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(s.now)}}
			bound = append(bound, live)
		}
	}
	clear(s.binds)
	s.store(bound...)
	if len(refusals) > 0 {
		s.now = s.now.Add(refusalTime)
		s.append(0, refusals...)
	}
}

// gracePeriod is that of an evicted pod. It stays until the test deletes it.
const gracePeriod = 30 * time.Second

func (s *Sim) evict(eviction writes.Eviction) {
	refused := func(pod events.Object) bool {
		return s.refuses(pod, s.State.Pods[pod.UID].Node)
	}
	if at := slices.IndexFunc(eviction.Pods, refused); at >= 0 {
		s.append(0, &events.Refusal{Group: eviction.Group, Assignment: events.Assignment{Pod: eviction.Pods[at].UID}, Error: "refused"})
		eviction.Pods = slices.DeleteFunc(eviction.Regardless, refused)
	}
	var evicted []metav1.Object
	for _, victim := range eviction.Pods {
		pod := s.livePod(victim)
		if eviction.Replacements[victim.UID].AtOnce {
			s.remove(pod)
			continue
		}
		grace := gracePeriod
		if seconds := pod.Spec.TerminationGracePeriodSeconds; seconds != nil {
			grace = time.Duration(*seconds) * time.Second
		}
		pod.DeletionTimestamp = new(metav1.NewTime(s.now.Add(grace)))
		evicted = append(evicted, pod)
	}
	s.store(evicted...)
}

func (s *Sim) refuses(pod events.Object, node string) bool {
	return s.Refuse != nil && s.Refuse(s.livePod(pod), node)
}

// livePod returns a copy of a stored pod.
func (s *Sim) livePod(pod events.Object) *corev1.Pod {
	return Get(s, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}).DeepCopy()
}
