package cluster

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/resourcequota"
)

// Kubernetes checks the class of a pod against ResourceQuotas, and nothing checks that of a Volcano PodGroup.
// So a gang has a priority that is guarded, a system class's or one that a quota limits, only if all its pods do.

// highestUserPriority is the most that a class can have unless it is one of Kubernetes' own.
const highestUserPriority = 1_000_000_000

// Priority is the group's own, or that of its class or, if it names none that exists, of its highest member.
// One that the gang is not entitled to is passed over.
func (s *State) Priority(g *Gang) int32 {
	if value, has := s.groupPriority(g); has && s.isEntitled(g, value) {
		return value
	}
	for _, p := range slices.Backward(g.priorities) {
		if s.isEntitled(g, p.value) {
			return p.value
		}
	}
	return 0
}

// IgnoredClass returns the class that the gang's PodGroup names and gains nothing by, if there is one.
func (s *State) IgnoredClass(g *Gang) string {
	if value, has := s.groupPriority(g); g.Group.PriorityClass == events.OwnPriorityClass || (has && len(g.priorities) > 0 && !s.isEntitled(g, value)) {
		return g.Group.PriorityClass
	}
	return ""
}

func (s *State) groupPriority(g *Gang) (value int32, has bool) {
	if g.Group == nil || g.Group.PriorityClass == events.OwnPriorityClass {
		return 0, false
	}
	if g.Group.Priority != nil {
		return *g.Group.Priority, true
	}
	if class := Get[*events.PriorityClass](s, "", g.Group.PriorityClass); class != nil {
		return class.Value, true
	}
	return 0, false
}

// isEntitled takes the word of a group that has no pods yet, which may need its priority to be admitted, unless its pods could hardly have it.
func (s *State) isEntitled(g *Gang, value int32) bool {
	if len(g.priorities) > 0 && value <= g.priorities[0].value {
		return true
	}
	limited, barred := s.limitsOn(g.Key.Namespace, value)
	if len(g.priorities) > 0 {
		return !limited && value <= highestUserPriority
	}
	return !barred && (value <= highestUserPriority || limited || g.Key.Namespace == metav1.NamespaceSystem)
}

// limitsOn reports whether a ResourceQuota of the namespace singles out a class of this value, and whether one allows it no pod.
func (s *State) limitsOn(namespace string, value int32) (limited, barred bool) {
	for _, quota := range s.quotas.of[namespace] {
		if !resourcequota.HasClassScope(quota) {
			continue
		}
		for class := range All[*events.PriorityClass](s) {
			if class.Value == value && resourcequota.CoversClass(quota, class.Name) {
				limited = true
				barred = barred || slices.ContainsFunc(quota.Hard, func(hard events.Amount) bool {
					return hard.Value == 0 && (hard.Name == corev1.ResourcePods || hard.Name == "count/pods")
				})
			}
		}
	}
	return limited, barred
}

// changesClassScope reports whether an edit of a ResourceQuota may change which priorities are guarded.
func changesClassScope(edit Edit) bool {
	old, _ := edit.Old.(*events.ResourceQuota)
	now, _ := edit.New.(*events.ResourceQuota)
	if old != nil && now != nil && slices.Equal(old.Hard, now.Hard) && events.Same(old.Scopes, now.Scopes) {
		return false
	}
	return (old != nil && resourcequota.HasClassScope(old)) || (now != nil && resourcequota.HasClassScope(now))
}

// priority counts a gang's pods of one priority.
type priority struct {
	value int32
	pods  int
}

func (g *Gang) countPriority(value int32, sign int) {
	at, found := slices.BinarySearchFunc(g.priorities, value, func(p priority, value int32) int { return cmp.Compare(p.value, value) })
	if !found {
		g.priorities = slices.Insert(g.priorities, at, priority{value: value})
	}
	if g.priorities[at].pods += sign; g.priorities[at].pods == 0 {
		g.priorities = slices.Delete(g.priorities, at, at+1)
	}
}
