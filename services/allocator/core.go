// Package allocator decides where whole gangs go and what room is held, binds
// their pods, and tells the pods that wait why they do.
package allocator

import (
	"cmp"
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
	dirty    cluster.Set[*cluster.Gang]
	news     map[*cluster.Gang]news
	waiting  *waitingRoom
	searches searches
	// incomplete says since when each gang has been short of pods by the same count.
	incomplete map[*cluster.Gang]shortage
}

// round is what the gangs of one Decide share.
type round struct {
	*allocator
	// ledger holds what this round has placed; the state has it only after the round is recorded.
	ledger      *quota.Ledger
	claimsBegun bool
}

// NewCore returns the allocator's core.
func NewCore(state *cluster.State, settings events.Settings) core.Core {
	return &allocator{
		world: newWorld(state, settings), waiting: newWaitingRoom(state), searches: searches{state: state, pauses: map[*cluster.Gang]pause{}},
		news: map[*cluster.Gang]news{}, incomplete: map[*cluster.Gang]shortage{},
	}
}

func (a *allocator) Observe(changes *cluster.Changes) {
	a.dirty.AddAll(changes.Gangs)
	for _, refusal := range changes.Refusals {
		a.tell(refusal.Group.Key(), func(n *news) { n.refusals = append(n.refusals, refusal) })
	}
	for _, pod := range changes.Lost {
		a.tell(types.NamespacedName{Namespace: pod.Namespace, Name: pod.Group}, func(n *news) { n.losses = append(n.losses, pod) })
	}
	for gang := range changes.Replanned {
		if a.preparing.Has(gang) { // the volumes and devices that it had set aside may be free again
			a.dirty.AddAll(a.waiting.onCatalogue)
			break
		}
	}
	a.observe(changes)
	a.waiting.observe(changes)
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
	// 1. Bring the world up to date, and wake the gangs that the news could help.
	a.refresh()
	a.dirty.AddAll(a.waiting.woken(a.fleet))
	r := &round{allocator: a, ledger: quota.NewLedger(a.state)}

	// 2. Settle what each has under way, and put them in order.
	turns := make([]*turn, 0, len(a.dirty))
	for gang := range a.dirty {
		turns = append(turns, r.newTurn(gang))
	}
	a.dirty = nil
	clear(a.news)
	slices.SortFunc(turns, func(x, y *turn) int { return cmp.Or(x.compareRank(y), cluster.ByArrival(x.gang, y.gang)) })

	// 3. Within a rank, every gang's minimum comes before any gang's spare members.
	for rest := turns; len(rest) > 0; {
		peers := 0
		for ; peers < len(rest) && rest[peers].compareRank(rest[0]) == 0; peers++ {
			rest[peers].placeMinimum()
		}
		for _, t := range rest[:peers] {
			t.placeSpares()
		}
		rest = rest[peers:]
	}

	// 4. Record what changed. Placements go first, because binds wait for them.
	var decisions []events.Event
	for _, decide := range []func(*turn) events.Event{(*turn).placementDecision, (*turn).waitDecision, (*turn).warningDecision} {
		for _, t := range turns {
			if decision := decide(t); decision != nil {
				decisions = append(decisions, decision)
			}
		}
	}
	return decisions
}
