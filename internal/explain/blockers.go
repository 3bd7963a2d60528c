package explain

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/ref"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/internal/trial"
	"github.com/muster-scheduler/muster/services/allocator/victims"
	"github.com/muster-scheduler/muster/shared/cluster"
)

const maxBlockers = 8

// Blocker is a gang or a pod that is in the way.
type Blocker struct {
	Job       ref.Ref `json:"job"`
	Namespace string  `json:"namespace"`
	Queue     string  `json:"queue,omitempty"`
	// How it is in the way continues its name, and is followed by Amounts.
	How     string           `json:"how"`
	Amounts events.Resources `json:"amounts,omitempty"`
	Nodes   []string         `json:"nodes,omitempty"`
	// Held is the part of Amounts that is taken for members with no pod yet, and Reserved the part that a gang which also has room waits for.
	Held     events.Resources `json:"held,omitempty"`
	Reserved events.Resources `json:"reserved,omitempty"`
	// HeldUntil and ReservedUntil are when those lapse, if the gang gets no further. GoneBy is when a victim's grace period ends.
	HeldUntil     time.Time `json:"heldUntil,omitzero"`
	ReservedUntil time.Time `json:"reservedUntil,omitzero"`
	GoneBy        time.Time `json:"goneBy,omitzero"`
	// NoGroup is set for a gang whose PodGroup is gone.
	NoGroup bool `json:"noPodGroup,omitempty"`
	// Verdict says whether it could be evicted for the gang.
	Verdict victims.Verdict `json:"verdict,omitempty"`

	// It has one of these.
	gang types.NamespacedName
	pod  types.UID
}

const (
	uses           = "uses"
	hasReserved    = "has reserved"
	hasAnnounced   = "has announced pods that take"
	isNominated    = "is nominated by another scheduler for"
	wasAdmittedFor = "was admitted for"
	isAhead        = "is ahead in the queue"
	isEvicted      = "is being evicted"
)

func blocker(gang *cluster.Gang, how string, amounts ...events.Amount) Blocker {
	return Blocker{Job: ref.Of(gang), Namespace: gang.Key.Namespace, Queue: gang.Queue(), NoGroup: gang.Group == nil, How: how, Amounts: amounts, gang: gang.Key}
}

func podBlocker(pod *events.Pod, how string) Blocker {
	return Blocker{Job: ref.Ref{Kind: ref.Pod, Name: pod.Name}, Namespace: pod.Namespace, How: how, pod: pod.UID}
}

func (b Blocker) size() int64 {
	if len(b.Amounts) == 0 {
		return 0
	}
	return b.Amounts[0].Value
}

func largestFirst(a, b Blocker) int {
	return cmp.Or(cmp.Compare(b.size(), a.size()), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Job.Name, b.Job.Name), cmp.Compare(a.Job.Kind, b.Job.Kind))
}

// namedFirst puts ahead the gangs that a reason names, which keep room that looks free.
func namedFirst(why *events.Reason) func(a, b Blocker) int {
	named := cluster.Set[string]{}
	named.Add(why.Detail)
	for _, obstacle := range why.Obstacles {
		named.Add(obstacle.Name)
	}
	rank := func(b Blocker) int {
		if named.Has(b.gang.String()) {
			return 0
		}
		return 1
	}
	return func(a, b Blocker) int { return rank(a) - rank(b) }
}

// obstaclesOf lists who is in the way, those first whose going would help most.
func obstaclesOf(c *trial.Cluster, gang *cluster.Gang, why *events.Reason) (room *Room, blockers []Blocker) {
	switch why.Cause {
	case events.OverQuota:
		if why.NodeGroup != "" {
			return nil, ceilingHolders(c, gang, why)
		}
		blockers = quotaHolders(c, gang, why)
	case events.Guaranteed:
		blockers = ceilingHolders(c, gang, why)
	case events.OverResourceQuota:
		blockers = resourceQuotaHolders(c.State, gang, why)
	case events.NotMoved:
		blockers = moveBlockers(c, gang)
	case events.NotFirst, events.Backlog:
		waiting := waitingIn(c, gang)
		for _, ahead := range waiting[:max(0, slices.Index(waiting, gang))] {
			blockers = append(blockers, blocker(ahead, isAhead))
		}
	case events.NoRoom, events.SearchRanOut:
		if s := newSurvey(c, gang, why); s != nil {
			return s.room(), s.occupants()
		}
	case events.OthersAnnounced:
		var s *survey
		if s, blockers = announcedObstacles(c, gang, why); s != nil {
			room = s.room()
		}
	case events.Preempting:
		for _, victim := range gang.Victims() {
			if evicted := c.Gangs[victim.Group.Key()]; evicted != nil {
				b := blocker(evicted, isEvicted)
				for _, uid := range victim.Pods {
					if pod := evicted.Pods[uid]; pod != nil && pod.GoneBy.After(b.GoneBy) {
						b.GoneBy = pod.GoneBy
					}
				}
				blockers = append(blockers, b)
			}
		}
	case events.WorkersNotReady:
		blockers = notReady(podsOf(gang, isUnreadyWorker))
	case events.NoProgress:
		blockers = notReady(podsOf(gang, func(pod *cluster.Pod) bool { return pod.Stage == cluster.Bound && !pod.Ready }))
	default:
	}
	return room, blockers
}

func notReady(pods []*cluster.Pod) (blockers []Blocker) {
	for _, pod := range pods {
		b := podBlocker(pod.Pod, "is "+string(cmp.Or(pod.Phase, corev1.PodPending))+" and not Ready")
		b.Nodes = []string{pod.Node}
		blockers = append(blockers, b)
	}
	return blockers
}

func isUnreadyWorker(pod *cluster.Pod) bool {
	return pod.WorkerOf != "" && pod.Stage == cluster.Bound && !pod.Ready
}

func isUnbound(pod *cluster.Pod) bool { return pod.Stage < cluster.Assigned }

// podsOf lists some of a gang's pods, by name.
func podsOf(gang *cluster.Gang, wanted func(*cluster.Pod) bool) []*cluster.Pod {
	pods := cluster.Where(maps.Values(gang.Pods), wanted)
	slices.SortFunc(pods, func(a, b *cluster.Pod) int { return screen.CompareNames(a.Name, b.Name) })
	return pods
}
