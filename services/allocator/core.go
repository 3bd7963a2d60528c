package allocator

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/quota"
)

type allocator struct {
	*world
	settings events.Settings
	dirty    cluster.Set[*cluster.Gang]
	news     map[*cluster.Gang]news
	waiting  *waitingRoom
	searches searches
	// incomplete says since when each gang has been short of pods by the same count.
	incomplete map[*cluster.Gang]shortage

	reservations reservations
	evictions    evictions
	// foresight rations the plans for reservations.
	foresight ration
}

// round is what the gangs of one Decide share.
type round struct {
	*allocator
	// ledger holds what this round has placed; the state has it only after the round is recorded.
	ledger      *quota.Ledger
	scales      *quota.Scales
	shares      *quota.Shares
	claimsBegun bool

	agenda
	turns map[*cluster.Gang]*turn
	// served lists the turns in the order in which they began.
	served []*turn
}

// NewCore returns the allocator's core.
func NewCore(state *cluster.State, settings events.Settings) core.Core {
	return newAllocator(newWorld(state, settings), settings)
}

func newAllocator(w *world, settings events.Settings) *allocator {
	state := w.state
	return &allocator{
		world: w, settings: settings, waiting: newWaitingRoom(state, w.fleet), searches: searches{state: state, pauses: map[*cluster.Gang]pause{}},
		news: map[*cluster.Gang]news{}, incomplete: map[*cluster.Gang]shortage{},
		reservations: newReservations(), evictions: newEvictions(state),
	}
}

func (a *allocator) Observe(changes *cluster.Changes) {
	a.dirty.AddAll(changes.Gangs)
	for _, refusal := range changes.Refusals {
		a.tell(refusal.Group.Key(), func(n *news) { n.refusals = append(n.refusals, refusal) })
	}
	for _, pod := range changes.Lost {
		if !a.evictions.dooms(pod.UID) { // an evicted gang has no claim to its room
			a.tell(types.NamespacedName{Namespace: pod.Namespace, Name: pod.Group}, func(n *news) { n.losses = append(n.losses, pod) })
		}
	}
	for gang := range changes.Replanned {
		if a.preparing.Has(gang) { // the volumes and devices that it had set aside may be free again
			a.dirty.AddAll(a.waiting.onCatalogue)
			break
		}
	}
	if changes.LastingFreed || changes.NodeFacts || changes.QueuePolicy || len(changes.Edits) > 0 {
		a.foresight.renew()
	}
	for gang := range changes.Gangs {
		if p := a.waiting.line.Of(gang); p != nil {
			p.Note.foresight.epoch = 0 // it may ask for less now
		}
		if a.settings.Evict && gang.Tally[cluster.Bound] > 0 {
			a.waiting.reviewSoon() // it may have lost its priority or its protection
		}
	}
	a.observe(changes)
	a.waiting.observe(changes)
	a.evictions.observe(changes)
}

func (a *allocator) tell(key types.NamespacedName, add func(*news)) {
	if gang := a.state.Gangs[key]; gang != nil {
		n := a.news[gang]
		add(&n)
		a.news[gang] = n
		a.dirty.Add(gang)
	}
}

func (a *allocator) Deadline() time.Time { return a.waiting.deadline() }

func (a *allocator) Decide() []events.Event {
	// 1. Bring the world up to date, and wake the gangs that the news concerns.
	a.refresh()
	a.dirty.AddAll(a.waiting.woken())
	a.wakeReservers()
	if len(a.dirty) == 0 && a.waiting.quiet() {
		return nil
	}
	ledger := quota.NewLedger(a.state)
	r := &round{allocator: a, ledger: ledger, scales: quota.NewScales(ledger), turns: map[*cluster.Gang]*turn{}}

	// 2. Settle what each has under way. Those that take or hold room already go first, since it idles until they are whole.
	first := r.file(cluster.Sorted(a.dirty))
	a.dirty = nil
	clear(a.news)
	for _, t := range first {
		t.begin()
	}

	// 3. Serve the queues in turn: the gangs that were woken, and those that freed room could help.
	r.sweep()
	r.viewBare()

	// 4. Record what changed. Placements go first, because binds wait for them.
	return slices.Concat(r.collect((*turn).placementDecision), r.reservationDecisions(), r.collect((*turn).waitDecision), r.collect((*turn).warningDecision))
}

func (r *round) collect(decide func(*turn) events.Event) (decisions []events.Event) {
	for _, t := range r.served {
		if decision := decide(t); decision != nil {
			decisions = append(decisions, decision)
		}
	}
	return decisions
}
