// Package allocator decides where whole gangs go and what room is held, binds
// their pods, and tells the pods that wait why they do.
package allocator

import (
	"cmp"
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/quota"
)

type allocator struct {
	state *cluster.State
	fleet *placement.Fleet
	// staleNodes may differ between the state and the fleet.
	staleNodes cluster.Set[string]

	dirty    cluster.Set[*cluster.Gang]
	refusals map[*cluster.Gang][]*events.Refusal
	waiting  *waitingRoom
	// incomplete says since when each gang has been short of pods by the same count.
	incomplete map[*cluster.Gang]shortage
}

// round is what the gangs of one Decide share.
type round struct {
	*allocator
	// ledger holds what this round has placed; the state has it only after the round is recorded.
	ledger *quota.Ledger
	// failures remembers, until room is next taken or given back, the problems that had no answer.
	failures map[problemKey]*placement.Failure
}

// NewCore returns the allocator's core.
func NewCore(state *cluster.State) core.Core {
	return &allocator{
		state: state, fleet: placement.NewFleet(), waiting: newWaitingRoom(state),
		refusals: map[*cluster.Gang][]*events.Refusal{}, incomplete: map[*cluster.Gang]shortage{},
	}
}

func (a *allocator) Observe(changes *cluster.Changes) {
	a.dirty.AddAll(changes.Gangs)
	for node := range changes.Nodes {
		a.staleNodes.Add(node.Name)
	}
	for _, refusal := range changes.Refusals {
		if gang := a.state.Gangs[refusal.Group.Key()]; gang != nil {
			a.refusals[gang] = append(a.refusals[gang], refusal)
			a.dirty.Add(gang)
		}
	}
	a.waiting.observe(changes)
}

func (a *allocator) Deadline() time.Time { return a.waiting.deadline() }

func (a *allocator) Decide() []events.Event {
	// 1. Bring the fleet up to date, and wake the gangs that the news could help.
	a.refreshFleet()
	a.dirty.AddAll(a.waiting.woken(a.fleet))
	r := &round{allocator: a, ledger: quota.NewLedger(a.state), failures: map[problemKey]*placement.Failure{}}

	// 2. Settle what each has under way, and put them in order.
	turns := make([]*turn, 0, len(a.dirty))
	for gang := range a.dirty {
		turns = append(turns, r.newTurn(gang))
	}
	a.dirty = nil
	clear(a.refusals)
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

func (a *allocator) refreshFleet() {
	for name := range a.staleNodes {
		if node := a.state.Nodes[name]; node != nil {
			a.fleet.Set(name, node.Node, node.Used)
		} else {
			a.fleet.Set(name, nil, nil)
		}
	}
	a.staleNodes = nil
	a.fleet.Settle()
}
