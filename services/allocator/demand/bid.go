package demand

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/waitqueue"
)

// bid is what one gang would take of its quota if it had the nodes.
type bid struct {
	waitqueue.Ticket
	turn
	urgency urgency
	// batches has its waiting pods, the best first, and places says where each of them is.
	batches []*batch
	places  map[*cluster.Pod]place
	lacking cluster.Minimum
	// promised is what its members with no pods take, less what its holds have been charged already.
	promised events.Resources
	// starts is set if its minimum has got quota, and started if it had at the deal before.
	starts, started bool
}

// urgency is the allocator's order among gangs, ahead of their priorities.
type urgency int

const (
	partial urgency = iota
	reserving
	ordinary
)

// batch is like pods of one role. The first so many are granted quota, and short says what the others lack.
type batch struct {
	first *cluster.Pod
	count int
	grant
	before grant
}

type grant struct {
	granted int
	short   shortage
}

type place struct {
	batch *batch
	index int
}

func newBid(state *cluster.State, gang *cluster.Gang) *bid {
	b := &bid{Ticket: waitqueue.NewTicket(state, gang), urgency: ordinary, places: map[*cluster.Pod]place{}}
	b.addPods()
	if gang.Reservation != nil {
		b.urgency = reserving
	}
	if gang.Wait.Why.Spare {
		return b
	}
	if len(gang.Used) > 0 {
		b.urgency = partial
	}
	b.lacking = gang.Lacking(cluster.Tally.PlacedOrAssigned)
	for _, promise := range gang.Promised() {
		b.promised = b.promised.Plus(promise.Needs.Requests, promise.Count)
	}
	for _, hold := range gang.Holds() {
		b.promised = b.promised.Plus(hold.Needs.Requests, -len(hold.Nodes))
	}
	return b
}

func (b *bid) addPods() {
	type kind struct {
		role  string
		rank  int32
		shape cluster.Shape
	}
	pods := cluster.Where(maps.Values(b.Gang.Pods), func(pod *cluster.Pod) bool { return pod.Stage == cluster.Waiting })
	slices.SortFunc(pods, func(x, y *cluster.Pod) int {
		return cmp.Or(cmp.Compare(y.Rank, x.Rank), len(x.Name)-len(y.Name), strings.Compare(x.Name, y.Name), cmp.Compare(x.UID, y.UID))
	})
	byKind := map[kind]*batch{}
	for _, pod := range pods {
		key := kind{pod.Role, pod.Rank, pod.Shape}
		if byKind[key] == nil {
			byKind[key] = &batch{first: pod}
			b.batches = append(b.batches, byKind[key])
		}
		b.places[pod] = place{byKind[key], byKind[key].count}
		byKind[key].count++
	}
}

// takeMinimum takes quota for the whole minimum, or for none of it.
func (b *bid) takeMinimum(left *purse) {
	amounts := b.pickMinimum(b.batches)
	fit, short := left.allows(b.Queue, amounts, 1)
	if fit == 0 && len(b.batches) > 1 { // smaller members may make the minimum
		amounts = b.pickMinimum(b.smallestFirst(short.limit.Resource))
		fit, short = left.allows(b.Queue, amounts, 1)
	}
	if b.starts = fit > 0; b.starts {
		left.take(b.Queue, amounts, 1)
		return
	}
	for _, batch := range b.batches {
		batch.grant = grant{short: short}
	}
}

// pickMinimum grants the members that make the minimum, those of the roles that it names first, and returns what it takes.
func (b *bid) pickMinimum(batches []*batch) events.Resources {
	lacking, amounts := b.lacking, b.promised
	pick := func(batch *batch, count int) {
		if count = min(count, batch.count-batch.granted); count > 0 {
			batch.granted += count
			lacking, amounts = lacking.Less(batch.first.Role, count), amounts.Plus(batch.first.Needs.Requests, count)
		}
	}
	for _, batch := range batches {
		batch.grant = grant{}
		pick(batch, lacking.Roles[batch.first.Role])
	}
	for _, batch := range batches {
		pick(batch, lacking.Least())
	}
	return amounts
}

func (b *bid) smallestFirst(name corev1.ResourceName) []*batch {
	return slices.SortedStableFunc(slices.Values(b.batches), func(x, y *batch) int {
		return cmp.Compare(x.first.Needs.Requests.Get(name), y.first.Needs.Requests.Get(name))
	})
}

func (b *bid) takeSpares(left *purse) {
	if !b.starts {
		return
	}
	for _, batch := range b.batches {
		fit, short := left.allows(b.Queue, batch.first.Needs.Requests, batch.count-batch.granted)
		left.take(b.Queue, batch.first.Needs.Requests, fit)
		batch.grant = grant{batch.granted + fit, short}
	}
}

func (b *bid) goesShort() bool {
	return !b.starts || slices.ContainsFunc(b.batches, func(batch *batch) bool { return batch.granted < batch.count })
}

// settle ends a deal, and reports whether the gang's part differs from that of the last.
func (b *bid) settle(now time.Time) (changed bool) {
	asks := b.starts && len(b.promised) > 0
	changed, b.started = b.starts != b.started, b.starts
	for _, batch := range b.batches {
		asks, changed = asks || batch.granted > 0, changed || batch.grant != batch.before
		batch.before = batch.grant
	}
	if !asks {
		b.askingSince = time.Time{}
	} else if b.askingSince.IsZero() {
		b.askingSince = now
	}
	return changed
}
