package allocator

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/announced"
	"github.com/muster-scheduler/muster/services/allocator/budget"
	"github.com/muster-scheduler/muster/services/allocator/casualties"
	"github.com/muster-scheduler/muster/services/allocator/plan"
	"github.com/muster-scheduler/muster/services/allocator/preemption"
	"github.com/muster-scheduler/muster/services/allocator/reservations"
	"github.com/muster-scheduler/muster/services/allocator/restraints"
	"github.com/muster-scheduler/muster/services/allocator/snapshot"
	"github.com/muster-scheduler/muster/services/allocator/suspects"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/waitqueue"
)

// allocator runs the cycle over the parts, each of which owns its state.
type allocator struct {
	state    *cluster.State
	settings events.Settings

	snapshot     *snapshot.Snapshot
	queue        *waitqueue.Queue[note, *reservations.Gauge]
	reservations *reservations.Table
	evictions    *preemption.Evictions
	announced    *announced.Gate
	casualties   *casualties.Index
	budget       *budget.Budget
	restraints   *restraints.Book
	suspects     *suspects.Judge
	reasons      reasons
	moves        moves
	// stalled are the gangs whose holds are to end as soon as another wants their room.
	stalled cluster.Set[*cluster.Gang]

	inbox inbox
	cycle cycle
}

// inbox gathers what has happened until the next cycle.
type inbox struct {
	dirty cluster.Set[*cluster.Gang]
	news  map[*cluster.Gang]plan.News
	// vacancy is set when a gang that could not reserve room may be able to now.
	vacancy bool
	// newNodes is set if a node has come, gone or been edited since the last review.
	newNodes bool
	// audited is set once this core has looked at the overdrafts.
	audited bool
}

// NewCore returns the allocator's core.
func NewCore(state *cluster.State, settings events.Settings) core.Core {
	return newAllocator(state, settings, snapshot.New(state, settings.TopologyLabels))
}

func newAllocator(state *cluster.State, settings events.Settings, room *snapshot.Snapshot) *allocator {
	room.SetEviction(settings.Evict)
	work, book := budget.New(state), &restraints.Book{}
	table := reservations.New(state, room, work, book, settings.HoldAfter)
	return &allocator{
		state: state, settings: settings, snapshot: room, queue: waitqueue.New[note, *reservations.Gauge](state),
		reservations: table, evictions: preemption.New(state, settings, room, table, work, book), budget: work, restraints: book,
		announced: announced.New(state, room, settings.Evict), casualties: casualties.New(state, settings),
		suspects: suspects.New(state, settings.BadConditions, book),
		reasons:  reasons{shortages: map[*cluster.Gang]shortage{}}, inbox: inbox{news: map[*cluster.Gang]plan.News{}},
		moves: moves{behind: map[*cluster.Gang]*cluster.Gang{}},
	}
}

func (a *allocator) Observe(changes *cluster.Changes) {
	a.inbox.dirty.AddAll(changes.Gangs)
	for _, refusal := range changes.Refusals {
		a.tell(refusal.Group.Key(), func(n *plan.News) { n.Refusals = append(n.Refusals, refusal) })
	}
	a.observeLosses(changes)
	if claimsFreed := a.snapshot.Observe(changes); claimsFreed {
		a.queue.CatalogueChanged()
	}
	if relieved := a.announced.Observe(changes); relieved {
		a.queue.Requeue(a.announced.KeptBack())
	}
	a.queue.Observe(changes)
	if growthChanged := a.reservations.Observe(changes); growthChanged && !a.queue.Empty() {
		a.queue.ReviewSoon()
	}
	a.evictions.Observe(changes)
	a.suspects.Observe(changes)
	a.moves.observe(changes)
	a.reviewClasses(changes)
	a.planReview(changes)
	if len(a.state.Overdrafts) > 0 && (changes.Overdrafts || len(changes.Reserved)+len(changes.Nodes)+len(changes.Gangs) > 0) {
		a.queue.ReviewBy(a.state.Now.Add(waitqueue.ReviewDelay)) // even if no gang waits
	}
}

func (a *allocator) tell(key types.NamespacedName, add func(*plan.News)) {
	if gang := a.state.Gangs[key]; gang != nil {
		n := a.inbox.news[gang]
		add(&n)
		a.inbox.news[gang] = n
		a.inbox.dirty.Add(gang)
	}
}

func (a *allocator) Deadline() time.Time {
	if a.inbox.vacancy {
		return a.state.Now
	}
	return core.Earlier(a.queue.Deadline(), a.suspects.Deadline())
}

// Decide is one scheduling cycle.
func (a *allocator) Decide() []events.Event {
	// 1. Judge the nodes, bring the snapshot up to date, and wake the gangs that the news concerns.
	if suspicions := a.suspects.Decide(); len(suspicions) > 0 {
		return append(suspicions, a.restraints.Decisions()...) // the rest is decided once the nodes show them
	}
	a.snapshot.Refresh()
	if moves := a.moveDecisions(); len(moves) > 0 {
		a.inbox.dirty.AddAll(a.wakeUnderCeilings())
		return moves // the rest is decided once the queues' totals show them
	}
	a.evictions.Refresh()
	woken, review := a.wake()
	if len(woken) == 0 && !review && !a.inbox.vacancy && a.queue.Idle() {
		return a.restraints.Decisions()
	}
	a.cycle = cycle{turns: map[*cluster.Gang]*turn{}}

	// 2. Follow each one's plan. Those that take or reserve room already are served first, since it idles until they are whole.
	for _, t := range a.enqueue(woken) {
		a.begin(t)
	}

	// 3. Serve the queues in turn: the gangs that were woken, and those that freed room could help.
	a.serve(review)

	// 4. Record what changed. Placements go first, because binds wait for them.
	decisions := slices.Concat(a.collect(a.placementDecision), a.restraints.Decisions(), a.reservations.Decisions(a.queue.AwaitTime),
		a.collect(a.waitDecision), a.collect(a.warningDecision))
	decisions = append(decisions, a.audit(review)...)
	a.endCycle()
	return decisions
}
