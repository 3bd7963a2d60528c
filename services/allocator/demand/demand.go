// Package demand says which waiting members ask autoscalers for nodes.
//
// The allocator judges each gang alone, so more pods may lack nodes than their queue's quota would let run, and nodes
// for them all would idle. So the quota that is left is dealt out among those gangs, and only the members that get some ask.
package demand

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/quota"
	"github.com/muster-scheduler/muster/shared/reason"
)

const (
	// patience is how long a gang asks in vain before the others go first, since there may be no
	// node to buy for it. Cluster Autoscaler waits as long for a node by default.
	patience = 15 * time.Minute
	// A deal that looks at more than fewLooks gangs and pods puts off the next, by so much for each further one. Binds wait for a deal.
	fewLooks     = 64
	pausePerLook = 200 * time.Microsecond
)

// Board has the gangs that lack nodes in queues with a capability. It decides no placement, so nothing of it is in the log.
type Board struct {
	state *cluster.State
	bids  map[*cluster.Gang]*bid
	// unread are such gangs that have changed since the last deal. stale is set if that calls for another, or anything else does.
	unread cluster.Set[*cluster.Gang]
	stale  bool
	// yieldAt is when the first gang runs out of patience while others go short, or zero.
	pausedUntil, yieldAt time.Time
	// anySpent is set if some gang's turn may be spent.
	anySpent bool
}

// New returns a board that must Observe every change.
func New(state *cluster.State) *Board {
	return &Board{state: state, bids: map[*cluster.Gang]*bid{}}
}

// CouldStart reports whether the quota would allow a gang's minimum, with its promised members, if it had the nodes.
func (b *Board) CouldStart(gang *cluster.Gang) bool {
	if bid := b.bids[gang]; bid != nil {
		return bid.starts
	}
	return !b.unread.Has(gang)
}

// Due is when time alone calls for a deal, or zero.
func (b *Board) Due() time.Time {
	if b.stale {
		return b.pausedUntil
	}
	return b.yieldAt
}

// Observe returns the gangs for which StatusOf or CouldStart may have a new answer.
func (b *Board) Observe(changes *cluster.Changes) (retold cluster.Set[*cluster.Gang]) {
	follow := func(gangs iter.Seq[*cluster.Gang]) {
		for gang := range gangs {
			if left := b.follow(gang); left {
				retold.Add(gang)
			}
		}
	}
	if changes.QueuePolicy || changes.Priorities { // as after a gap, in which gangs may have gone
		follow(maps.Keys(b.bids))
		follow(maps.Keys(b.unread))
		follow(maps.Values(b.state.Gangs))
	}
	follow(maps.Keys(changes.Gangs))
	follow(maps.Keys(changes.Retold))
	for queue := range changes.Queues {
		b.stale = b.stale || (len(b.bids) > 0 && b.isCapped(queue.Name))
	}
	if changes.NodeFacts && b.anySpent {
		b.renewTurns()
	}
	if (b.stale || !b.yieldAt.IsZero()) && !b.state.Now.Before(b.Due()) {
		retold.AddAll(b.deal())
	}
	return retold
}

// renewTurns begins another round. Those that ask get their full time, since the node may be the first of theirs.
func (b *Board) renewTurns() {
	for _, bid := range b.bids {
		if bid.spent && !bid.askingSince.IsZero() {
			bid.askingSince = b.state.Now
		}
		bid.spent = false
	}
	b.anySpent, b.stale = false, true
}

// follow notes that a gang has changed, and reports whether it has left the board.
func (b *Board) follow(gang *cluster.Gang) (left bool) {
	if gang.Wait != nil && reason.Code(b.state.Why(gang)) == corev1.PodReasonUnschedulable && b.isCapped(gang.Group.Queue) {
		b.unread.Add(gang)
		b.stale = true
		return false
	}
	if left = b.bids[gang] != nil || b.unread.Has(gang); left {
		delete(b.bids, gang)
		delete(b.unread, gang)
		b.stale = true
	}
	return left
}

func (b *Board) isCapped(name string) bool {
	for queue := range b.state.Lineage(name) {
		if len(queue.Capability) > 0 {
			return true
		}
	}
	return false
}

// deal gives out the quota, and returns the gangs whose part may have changed.
func (b *Board) deal() (changed cluster.Set[*cluster.Gang]) {
	now, looks := b.state.Now, 0
	for gang := range b.unread {
		next := newBid(b.state, gang)
		if old := b.bids[gang]; old != nil {
			next.turn = old.turn
		}
		b.bids[gang], looks = next, looks+len(gang.Pods)
	}
	changed, b.unread, b.stale = b.unread, nil, false
	b.pausedUntil = now.Add(time.Duration(max(0, looks+len(b.bids)-fewLooks)) * pausePerLook)
	for _, bid := range b.bids {
		bid.yieldIfDue(now)
		b.anySpent = b.anySpent || bid.spent
	}
	line := slices.SortedFunc(maps.Values(b.bids), (*bid).compare)
	serve(line, newPurse(quota.NewLedger(b.state)))

	b.yieldAt = time.Time{}
	contested := len(line) > 1 && slices.ContainsFunc(line, (*bid).goesShort)
	for _, bid := range line {
		if bid.settle(now) {
			changed.Add(bid.Gang)
		}
		if contested && bid.mayYield() && bid.Gang.Reservation == nil {
			b.yieldAt = core.Earlier(b.yieldAt, bid.askingSince.Add(patience))
		}
	}
	return changed
}

// serve goes down the line. Of the gangs whose turns came together, all the minimums go before any spare member.
func serve(line []*bid, left *purse) {
	for len(line) > 0 {
		count := 1
		for count < len(line) && line[count].yielded.Equal(line[0].yielded) {
			count++
		}
		for _, bid := range line[:count] {
			bid.takeMinimum(left)
		}
		for _, bid := range line[:count] {
			bid.takeSpares(left)
		}
		line = line[count:]
	}
}

// turn is a gang's place in the line, which outlasts changes to its pods.
type turn struct {
	// askingSince is zero while none of its members asks, and yielded until it has first gone to the back.
	askingSince, yielded time.Time
	// spent is set if it has yielded since a node last changed. It does so only once, as each swap writes to all the pods.
	spent bool
}

func (t turn) mayYield() bool { return !t.askingSince.IsZero() && !t.spent }

// yieldIfDue leaves a gang that has a reservation at the front: no other could use the quota that it keeps.
func (b *bid) yieldIfDue(now time.Time) {
	if b.Gang.Reservation != nil {
		b.turn = turn{}
	} else if b.mayYield() && !now.Before(b.askingSince.Add(patience)) {
		b.turn = turn{yielded: now, spent: true}
	}
}

func (b *bid) compare(other *bid) int {
	if order := cmp.Or(b.yielded.Compare(other.yielded), cmp.Compare(b.urgency, other.urgency)); order != 0 {
		return order
	}
	return b.Compare(&other.Ticket)
}
