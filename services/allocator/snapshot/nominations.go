package snapshot

import (
	"cmp"
	"slices"
	"sort"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// nomination is the room that another scheduler has cleared or chosen for a pod which it has yet to bind.
type nomination struct {
	pod  *events.Pod
	room Reserved
}

func newNomination(pod *events.Pod) *nomination {
	return &nomination{pod, Reserved{
		For: pod.Key(), ByNode: map[string]events.Resources{pod.Nominated: pod.Needs.Requests},
		Repelling: []placement.Occupant{{Template: &pod.Template, Namespace: pod.Namespace, Node: pod.Nominated, Nominated: true}},
	}}
}

// nominations are ranked with the highest priority first, so those that bind a gang are always the first so many.
type nominations struct {
	byPod  map[types.UID]*nomination
	ranked []*nomination
	shown  int
	stale  cluster.Set[types.UID]
}

// Nominations counts those of other schedulers that keep their room from a gang. The count holds until the next Refresh.
func (s *Snapshot) Nominations(gang *cluster.Gang) int {
	ranked := s.nominations.ranked
	if len(ranked) == 0 {
		return 0
	}
	priority := s.state.PriorityAgainstNominees(gang)
	return sort.Search(len(ranked), func(i int) bool { return ranked[i].pod.Priority < priority })
}

// ShowNominations makes the room of just so many Nominations count as taken, until the next call.
func (s *Snapshot) ShowNominations(count int) {
	n := &s.nominations
	for ; n.shown < count; n.shown++ {
		s.nominate(n.ranked[n.shown], +1)
	}
	for ; n.shown > count; n.shown-- {
		s.nominate(n.ranked[n.shown-1], -1)
	}
}

func (s *Snapshot) nominate(n *nomination, sign int) {
	s.keep(&n.room, events.Obstacle{Constraint: events.Nominated, Name: n.room.For.String()}, string(n.pod.UID), sign)
}

// refreshNominations makes them agree with the state, while none is shown. It returns the nominees that have come or gone.
func (s *Snapshot) refreshNominations() (moved []*placement.Occupant) {
	n := &s.nominations
	for uid := range n.stale {
		if old := n.byPod[uid]; old != nil {
			at := n.rankOf(old.pod)
			n.ranked = slices.Delete(n.ranked, at, at+1)
			delete(n.byPod, uid)
			moved = append(moved, &old.room.Repelling[0])
		}
		if pod := s.state.Nominated[uid]; pod != nil {
			next := newNomination(pod)
			n.byPod[uid], n.ranked = next, slices.Insert(n.ranked, n.rankOf(next.pod), next)
			moved = append(moved, &next.room.Repelling[0])
		}
	}
	n.stale = nil
	return moved
}

func (n *nominations) rankOf(pod *events.Pod) int {
	at, _ := slices.BinarySearchFunc(n.ranked, pod, func(other *nomination, pod *events.Pod) int {
		return cmp.Or(cmp.Compare(pod.Priority, other.pod.Priority), cmp.Compare(other.pod.UID, pod.UID))
	})
	return at
}
