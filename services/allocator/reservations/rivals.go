package reservations

import (
	"math"
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
	"github.com/muster-scheduler/muster/shared/waitqueue"
)

// Each reservation idles room. So at most maxRivals gangs reserve one kind of node, and no more join them once they idle mostIdle of it.
const (
	maxRivals = 4
	mostIdle  = 0.5
)

// rivalsFor returns the reservations of what a gang lacks. Its own may be among them.
func (t *Table) rivalsFor(lack *Lack) (rivals []*Reservation) {
	if lack.Limit.Queue != "" {
		return t.keepersOf(lack.Limit)
	}
	for _, g := range lack.Gauges {
		if t.refresh(g); rivals == nil {
			rivals = slices.Clip(g.rivals)
			continue
		}
		for _, res := range g.rivals {
			if !slices.Contains(rivals, res) {
				rivals = append(rivals, res)
			}
		}
	}
	return rivals
}

// beats reports whether a gang may take over a reservation. Queues that are level
// do not count, since three gangs could then take one from each other in a ring.
func (t *Table) beats(gang *waitqueue.Ticket, res *Reservation) bool {
	return res.starves() && t.Outranks(gang, res) && (gang.Queue == res.Queue || (t.compareQueues(gang, res).full < 0 && t.compareAtHome(gang, res).full <= 0))
}

// compareAtHome is compareQueues in the gang's own pool. Where the two pools disagree, the gangs could take a reservation from each other for ever.
func (t *Table) compareAtHome(gang *waitqueue.Ticket, res *Reservation) comparison {
	pool := t.snapshot.Pool(gang.Gang)
	if pool == t.snapshot.Pool(res.Gang) {
		return t.compareQueues(gang, res)
	}
	mine, theirs := pool.Scales.AtFork(t.state.Queues[gang.Queue], t.state.Queues[res.Queue])
	return comparison{gang.Queue, mine.CompareRank(theirs), mine.Compare(theirs)}
}

// BeatsRivals reports whether a gang may take over from all who have reserved what it lacks.
func (t *Table) BeatsRivals(gang *waitqueue.Ticket, lack *Lack) bool {
	return !slices.ContainsFunc(t.rivalsFor(lack), func(res *Reservation) bool { return res.Gang != gang.Gang && !t.beats(gang, res) })
}

// isSenior reports whether a gang that has not started comes before one that has reserved beside others: by the order of
// their queue or, between queues, by its age. Or else each of two would sit on half the room.
func (t *Table) isSenior(gang *waitqueue.Ticket, res *Reservation) bool {
	switch {
	case !res.Beside || len(gang.Gang.Used) > 0:
		return false
	case gang.Queue == res.Queue:
		return gang.Compare(&res.Ticket) < 0
	case !gang.Arrived.Before(res.Arrived):
		return false
	}
	queues := t.compareQueues(gang, res)
	return queues.rank <= 0 && (gang.Priority >= res.Priority || queues.full < 0) && t.compareAtHome(gang, res).rank <= 0
}

// plansOver reports whether a gang may choose seats that a starving one has. Between queues, age counts only for a gang that is to be
// the first of its rivals. So later ones cannot keep a large gang out by taking turns, and no three push each other round in a ring.
func (t *Table) plansOver(gang *waitqueue.Ticket, beside bool, res *Reservation) bool {
	return t.beats(gang, res) || ((gang.Queue == res.Queue || !beside) && t.isSenior(gang, res))
}

// standing reports whether a gang may make a new reservation, and whether that would be beside rivals that keep theirs. Quota has one at a time.
func (t *Table) standing(gang *waitqueue.Ticket, lack *Lack, lowest int32) (may, beside bool) {
	if lack.Limit.Queue != "" {
		return t.BeatsRivals(gang, lack), false
	}
	rivals := t.rivalsFor(lack)
	if !slices.ContainsFunc(rivals, func(res *Reservation) bool { return !t.plansOver(gang, false, res) }) {
		return true, false
	}
	ahead := make([]*Reservation, 0, maxRivals)
	for _, res := range rivals {
		if t.plansOver(gang, true, res) {
			continue
		}
		// Behind a rival that takes every node which it could use, a gang would only add to the idling. An urgent one is worth that.
		if gang.Priority <= lowest && !slices.ContainsFunc(lack.Gauges, func(g *Gauge) bool { return !t.takesAllOf(res, g) }) {
			return false, true
		}
		ahead = append(ahead, res)
	}
	return len(ahead) < maxRivals && t.leaveRoom(ahead, lack), true
}

// takesAllOf reports whether a reservation would move to any node that comes free for a shape.
func (t *Table) takesAllOf(res *Reservation, g *Gauge) bool {
	group := res.Gang.Group
	if group == nil || group.Network != nil || group.TopologyKey != "" || !res.awaiting.Peers.IsZero() {
		return false
	}
	known := t.cacheOf(res)
	if known.probe == nil {
		known.probe = t.snapshot.Nodes().NewProbe(res.awaiting, t.state.NodeGroupsOf(res.Queue))
	}
	return known.probe.AsksNoMoreKindsThan(g.Probe)
}

// leaveRoom reports whether some reservations idle little enough, and leave enough by the sums, for another to be worth a plan.
func (t *Table) leaveRoom(ahead []*Reservation, lack *Lack) bool {
	var size, left, idle events.Resources
	for _, g := range lack.Gauges {
		size = size.Plus(g.sizeOfNodes(), 1)
	}
	left = size
	for _, res := range ahead {
		idle = idle.Plus(t.idleOf(res), 1)
		for _, g := range lack.Gauges {
			left = left.Plus(g.reservedBy(res), -1)
		}
	}
	return quota.Dominant(idle, size) < mostIdle && !slices.ContainsFunc(size, func(a events.Amount) bool { return left.Get(a.Name) < lack.Least.Get(a.Name) })
}

// oustedBy returns the rivals that must give up their reservations for a new one: those that it collides with, and the last of too many.
func (t *Table) oustedBy(next *Reservation, lack *Lack) (ousted []*cluster.Gang) {
	rivals := slices.DeleteFunc(slices.Clone(t.rivalsFor(lack)), func(res *Reservation) bool { return res.Gang == next.Gang })
	slices.SortFunc(rivals, func(a, b *Reservation) int { return b.Compare(&a.Ticket) })
	oust := func(goes func(*Reservation) bool) {
		rivals = slices.DeleteFunc(rivals, func(res *Reservation) bool {
			gone := next.Limit != "" || (t.plansOver(&next.Ticket, next.Beside, res) && goes(res))
			if gone {
				ousted = append(ousted, res.Gang)
			}
			return gone
		})
	}
	oust(func(res *Reservation) bool { return t.collide(next, res) })
	others := len(rivals) + len(ousted)
	oust(func(*Reservation) bool { return others-len(ousted) >= maxRivals })
	return ousted
}

// collide reports whether some node could never hold the seats of both.
func (t *Table) collide(a, b *Reservation) bool {
	for name, amounts := range a.room.ByNode {
		if node, theirs := t.state.ExistingNode(name), b.room.ByNode[name]; node != nil && theirs != nil &&
			!node.Allocatable.Plus(node.Lasting, -1).Covers(amounts.Plus(theirs, 1)) {
			return true
		}
	}
	return false
}

// idleOf returns the room that a reservation keeps and nobody uses. Of a node it counts the part that is free in every resource.
func (t *Table) idleOf(res *Reservation) (idle events.Resources) {
	known := t.cacheOf(res)
	if known.idle != nil {
		return *known.idle
	}
	if c, binds := t.ceilingOf(res); binds {
		idle = idle.Plus(events.Resources{{Name: c.Resource, Value: min(res.Amounts[0].Value, c.Left)}}, 1)
	}
	for name, amounts := range res.room.ByNode {
		node := t.state.ExistingNode(name)
		if node == nil {
			continue
		}
		part, free := 1.0, slices.Clone(amounts)
		for _, a := range amounts {
			part = min(part, max(0, float64(node.Allocatable.Get(a.Name)-node.Used.Get(a.Name))/float64(a.Value)))
		}
		for i := range free {
			free[i].Value = int64(math.Round(part * float64(free[i].Value)))
		}
		idle = idle.Plus(free, 1)
	}
	known.idle = &idle
	return idle
}
