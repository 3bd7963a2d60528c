package reservations

import (
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
	"github.com/muster-scheduler/muster/shared/waitqueue"
)

// Contender is a gang that wants room, with all that decides which reservations bind it.
type Contender struct {
	*waitqueue.Ticket
	Purpose Purpose
	// Lifetime is that of its waiting pods.
	Lifetime cluster.Lifetime
	// Exempt lists reservations that give way to its queue's share.
	Exempt []*Reservation
	// Preemptor is set if it has evicted for the room, and so comes before the gangs that starve.
	Preemptor bool
	// Early is set if the room is for the replacements of members that may yet stay. Preemptors keep theirs from those.
	Early bool
	// beside is set if it is to reserve beside rivals that keep their seats.
	beside bool
	// repairs is set if it is to reserve for members that it has lost.
	repairs bool
}

// Purpose is what a contender wants room for.
type Purpose int

const (
	// Start is for a minimum, or for spare members.
	Start Purpose = iota
	// Complete is for a gang that takes room already and lacks its minimum. No reservation binds it.
	Complete
	// Join is for announced pods. A starving gang may be waiting for the end of their own group, so few reservations bind them.
	Join
	// Reserve is for a reservation of its own.
	Reserve
)

// binds reports whether a reservation keeps its room from a gang.
func (t *Table) binds(res *Reservation, c *Contender) bool {
	switch {
	case c.Gang == res.Gang || (c.Purpose == Complete && (!c.Early || !res.Preempting)) || slices.Contains(c.Exempt, res):
		return false
	case res.Preempting:
		// A higher priority may take the room that it could have evicted for, but only to start.
		return c.Queue != res.Queue || c.Priority <= res.Priority || c.Purpose == Reserve
	case c.Preemptor || (c.Purpose == Join && !t.bindsAnnounced(res, c)):
		return false
	case res.Repairing:
		return t.bindsForRepair(res, c)
	case c.Purpose == Reserve:
		return !c.repairs && !t.plansOver(c.Ticket, c.beside, res)
	case t.isSenior(c.Ticket, res) || t.isOwed(c, res):
		return false
	case !t.matured(&res.Ticket) && (c.Priority >= res.Priority || t.compareQueues(c.Ticket, res).full < 0):
		return false
	}
	return !t.Outranks(c.Ticket, res) && !t.backfills(c, res) && !t.givesWay(res, c.Queue)
}

// GivesWayToStarving reports whether any starving gang's reservation binds a contender.
func (t *Table) GivesWayToStarving(c *Contender) bool {
	for _, res := range t.of {
		if !res.Preempting && t.binds(res, c) {
			return true
		}
	}
	return false
}

// Outranks reports whether a gang comes before a starving one, however long that has waited. A
// priority counts against another queue only from a queue that is no better off, so that it cannot buy a larger share.
func (t *Table) Outranks(gang *waitqueue.Ticket, res *Reservation) bool {
	queues := t.compareQueues(gang, res)
	return queues.rank < 0 || (gang.Priority > res.Priority && queues.full <= 0)
}

// Reclaimable returns the reservations that bind a contender, of gangs that it could evict if they had that room.
func (t *Table) Reclaimable(c *Contender, ceilings []quota.Ceiling, failure *placement.Failure) (found []*Reservation) {
	mine, candidates := t.state.Queues[c.Queue], slices.Clone(t.onNodes)
	for _, ceiling := range ceilings {
		candidates = append(candidates, t.byQueue[ceiling.Queue]...)
	}
	for _, res := range candidates {
		theirs := t.state.Queues[res.Queue]
		if res.Preempting || !t.binds(res, c) {
			continue
		}
		if theirs == mine {
			if res.Repairing && c.Priority > res.Priority {
				found = append(found, res)
			}
			continue
		}
		shares, fork := t.snapshot.Pool(c.Gang).Shares, quota.Fork(mine, theirs)
		if shares.Admits(mine, fork, t.snapshot.Contested(c.Gang, failure.Least, failure)) &&
			!shares.Admits(theirs, fork, t.snapshot.Contested(c.Gang, res.Amounts, failure)) {
			found = append(found, res)
		}
	}
	return found
}

func (t *Table) matured(gang *waitqueue.Ticket) bool {
	return t.state.Now.Sub(gang.Arrived) >= t.holdAfter
}

// MaturedSince reports whether a gang's reservation has, by its age alone, come to bind more gangs than it did at a time.
func (t *Table) MaturedSince(gang *cluster.Gang, then time.Time) bool {
	res := t.of[gang]
	return res != nil && t.matured(&res.Ticket) && then.Sub(res.Arrived) < t.holdAfter
}

// cache is what has been worked out about a reservation, for one version of the table.
type cache struct {
	version  int
	usable   *time.Time
	idle     *events.Resources
	probe    *placement.Probe
	compared comparison
	yields   struct {
		queue string
		does  bool
	}
	keeps map[quota.Limit]int64

	awaitsFirstPods *bool
}

func (t *Table) cacheOf(res *Reservation) *cache {
	if res.cache.version != t.Version() {
		res.cache = cache{version: t.Version()}
	}
	return &res.cache
}

// comparison is negative where a queue comes before a reservation's: by rank alone, and by its use too.
type comparison struct {
	queue      string
	rank, full int
}

func (t *Table) compareQueues(gang *waitqueue.Ticket, res *Reservation) comparison {
	if gang.Queue == res.Queue {
		return comparison{}
	}
	known := t.cacheOf(res)
	if known.compared.queue != gang.Queue {
		mine, theirs := t.snapshot.Pool(res.Gang).Scales.AtFork(t.state.Queues[gang.Queue], t.state.Queues[res.Queue])
		known.compared = comparison{gang.Queue, mine.CompareRank(theirs), mine.Compare(theirs)}
	}
	return known.compared
}
