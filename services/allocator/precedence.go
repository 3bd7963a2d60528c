package allocator

import (
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// binds reports whether a reservation keeps its room from a gang.
func (r *round) binds(res *reservation, p *place) bool {
	switch {
	case p.Gang == res.Gang || r.waiting.partial.Has(p) || slices.Contains(p.Note.entitled, res):
		return false
	case res.Preempting:
		// A higher priority may take the room that it could have evicted for, but only to start.
		return p.Queue != res.Queue || p.Priority <= res.Priority || p.Note.foreseeing
	case p.Note.preempting:
		return false
	case !r.matured(res.Arrived) && (p.Priority >= res.Priority || r.compareQueues(p, res).full < 0):
		return false
	}
	return !r.outranks(p, res) && (p.Note.deadline == 0 || r.state.Now.Add(p.Note.deadline).After(r.usableAt(res)))
}

func (t *turn) givesWayToStarving() bool {
	for _, res := range t.reservations.of {
		if !res.Preempting && t.binds(res, t.place) {
			return true
		}
	}
	return false
}

// outranks reports whether a gang comes before a starving one, however long that has waited. A
// priority counts against another queue only from a queue that is no better off, so that it cannot buy a larger share.
func (r *round) outranks(p *place, res *reservation) bool {
	queues := r.compareQueues(p, res)
	return queues.rank < 0 || (p.Priority > res.Priority && queues.full <= 0)
}

// replaces reports whether a gang may take over a starving one's reservation. Queues
// that are level do not count, since three gangs could then take it from each other in a ring.
func (r *round) replaces(p *place, res *reservation) bool {
	return r.outranks(p, res) && (p.Queue == res.Queue || r.compareQueues(p, res).full < 0)
}

func (r *round) matured(arrived time.Time) bool {
	return r.state.Now.Sub(arrived) >= r.settings.HoldAfter
}

// comparison is negative where a queue comes before a reservation's: by rank alone, and by its use too.
type comparison struct {
	queue      string
	rank, full int
}

func (r *round) compareQueues(p *place, res *reservation) comparison {
	if p.Queue == res.Queue {
		return comparison{}
	}
	r.refreshReservation(res)
	if res.compared.queue != p.Queue {
		mine, theirs := r.scales.AtFork(r.state.Queues[p.Queue], r.state.Queues[res.Queue])
		res.compared = comparison{p.Queue, mine.CompareRank(theirs), mine.Compare(theirs)}
	}
	return res.compared
}

// refreshReservation drops what is known of a reservation if room has been taken since.
func (r *round) refreshReservation(res *reservation) {
	if res.version != r.version {
		res.version, res.compared, res.usable = r.version, comparison{}, nil
	}
}

// quotaKeptFrom returns how much of a limit is reserved for others, and for one of them.
func (r *round) quotaKeptFrom(p *place, limit quota.Limit) (kept int64, keeper *cluster.Gang) {
	for _, res := range r.reservations.byQueue[limit.Queue] {
		if amount := res.Amounts.Get(limit.Resource); amount > 0 && r.binds(res, p) {
			kept, keeper = kept+amount, res.Gang
		}
	}
	return kept, keeper
}

// deadlineOf returns the longest that a gang's waiting pods can run, or 0 if any has no limit.
func deadlineOf(gang *cluster.Gang) (longest time.Duration) {
	if len(gang.Promised()) > 0 {
		return 0
	}
	for _, pod := range gang.Pods {
		if pod.Stage != cluster.Waiting {
			continue
		}
		if pod.Lifetime() == 0 {
			return 0
		}
		longest = max(longest, pod.Lifetime())
	}
	return longest
}

// usableAt is when a reservation can be expected to have all its room, if each pod runs to its deadline. One with none may end at once.
func (r *round) usableAt(res *reservation) time.Time {
	r.refreshReservation(res)
	if res.usable != nil {
		return *res.usable
	}
	var at time.Time
	if res.Limit != "" {
		left := events.Resources{{Name: res.Amounts[0].Name, Value: r.ledger.Left(quota.Limit{Queue: res.Limit, Resource: res.Amounts[0].Name})}}
		at = whenFree(membersUnder(r.state.Queues[res.Limit]), left, res.Amounts)
	}
	for name, amounts := range res.rooms {
		if node := r.state.ExistingNode(name); node != nil {
			if free := whenFree(slices.Clone(node.Members), node.Allocatable.Plus(node.Used, -1), amounts); free.After(at) {
				at = free
			}
		}
	}
	res.usable = &at
	return at
}

func whenFree(pods []*cluster.Pod, free, wanted events.Resources) (at time.Time) {
	pods = slices.DeleteFunc(pods, (*cluster.Pod).Stays)
	slices.SortFunc(pods, func(a, b *cluster.Pod) int { return endOf(a).Compare(endOf(b)) })
	for i := 0; i < len(pods) && !free.Covers(wanted); i++ {
		free, at = free.Plus(pods[i].Needs.Requests, 1), endOf(pods[i])
	}
	return at
}

func endOf(pod *cluster.Pod) time.Time {
	if pod.Deleting || pod.Lifetime() == 0 || pod.Since.IsZero() {
		return time.Time{}
	}
	return pod.Since.Add(pod.Lifetime())
}

// membersUnder returns, in no order, the pods that take room in a queue and its descendants.
func membersUnder(queue *cluster.Queue) (pods []*cluster.Pod) {
	for _, gang := range queue.Family() {
		for _, pod := range gang.Pods {
			if pod.Location() != "" {
				pods = append(pods, pod)
			}
		}
	}
	return pods
}
