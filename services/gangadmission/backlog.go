package gangadmission

import (
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

const (
	// maxWaitingPods is how many pods may wait in a queue before groups that have none yet are kept back.
	maxWaitingPods = 5000
	// maxCounted is the most that one gang counts for, so that no single gang shuts its queue.
	maxCounted = maxWaitingPods / 10
)

// backlog keeps the controllers that wait for admission from flooding the API server with pods that cannot run.
type backlog struct {
	state *cluster.State
	// waiting counts the admitted gangs' pods by queue and priority.
	waiting map[string]cluster.Counts[int32]
	counted map[*cluster.Gang]counted
	// expected is the room that admitted groups with no pods yet will take, and reserved what starving gangs keep.
	expected events.Resources
	reserved map[*cluster.Gang]events.Resources
}

type counted struct {
	queue    string
	priority int32
	pods     int
}

func newBacklog(state *cluster.State) *backlog {
	return &backlog{state: state, waiting: map[string]cluster.Counts[int32]{}, counted: map[*cluster.Gang]counted{}, reserved: map[*cluster.Gang]events.Resources{}}
}

func (b *backlog) observe(changes *cluster.Changes) {
	for gang := range changes.Reserved {
		b.expect(b.reserved[gang], -1)
		delete(b.reserved, gang)
		if gang.Reservation != nil && gang.Reservation.Limit == "" {
			b.reserved[gang] = gang.Reservation.Amounts
			b.expect(b.reserved[gang], +1)
		}
	}
}

func (b *backlog) expect(amounts events.Resources, sign int) {
	b.expected = b.expected.Plus(amounts, sign)
}

// count notes how many pods a gang in the given phase has waiting, or will have.
func (b *backlog) count(gang *cluster.Gang, phase scheduling.PodGroupPhase) {
	old, now := b.counted[gang], counted{}
	if phase == scheduling.PodGroupInqueue && gang.Tally.PlacedOrAssigned() == 0 {
		now = counted{gang.Group.Queue, b.state.Priority(gang), min(max(gang.Tally.Unbound(), gang.Group.MinMember), maxCounted)}
	}
	if now == old {
		return
	}
	b.add(old, -1)
	b.add(now, +1)
	b.counted[gang] = now
	if now.pods == 0 {
		delete(b.counted, gang)
	}
}

func (b *backlog) add(c counted, sign int) {
	if c.pods == 0 {
		return
	}
	if b.waiting[c.queue] == nil {
		b.waiting[c.queue] = cluster.Counts[int32]{}
	}
	byPriority := b.waiting[c.queue]
	byPriority.Add(c.priority, sign*c.pods)
	if len(byPriority) == 0 {
		delete(b.waiting, c.queue)
	}
}

// stops reports whether a group has to wait for the backlog to shrink. One that the
// cluster has room for does not, since the backlog may be for other nodes than its own.
func (b *backlog) stops(p *entry) bool {
	ahead := 0
	for priority, pods := range b.waiting[p.Queue] {
		if priority >= p.Priority {
			ahead += pods
		}
	}
	if ahead < maxWaitingPods || len(p.Gang.Pods) > 0 {
		return false
	}
	free := b.state.Capacity.Plus(b.state.Foreign, -1).Plus(b.expected, -1)
	if root := b.state.Queues[events.RootQueue]; root != nil {
		free = free.Plus(root.Total.Used, -1)
	}
	return !free.Covers(p.Gang.Group.MinResources)
}
