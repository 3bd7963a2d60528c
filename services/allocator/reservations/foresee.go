package reservations

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/budget"
	"github.com/muster-scheduler/muster/services/allocator/snapshot"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// foresee plans a reservation. It returns nil for a gang that would not fit even if every job ended that it may wait for.
func (t *Table) foresee(r Request) *Reservation {
	ever, closed := t.snapshot.Ceilings(r.Gang, r.Problem)
	var nodes []string
	staying := append(t.outlasting(r.Gang), slices.DeleteFunc(t.outlastedBy(t.state.Overdrafts[r.Queue]), func(pod *cluster.Pod) bool { return t.outlasts(pod, r.Gang) })...)
	looks, possible := 1, closed == nil || r.repairs
	for i, c := range ever {
		ever[i].Left = t.everLeft(c, staying) + r.Refund.Get(c.Resource)
		possible = possible && (c.Partial || r.Least.Get(c.Resource) <= ever[i].Left)
	}
	if possible && r.Problem == nil {
		possible = quota.Most(t.state, nil).Covers(r.Least)
	} else if possible {
		nodes, looks = t.soonestNodes(r, ever, staying)
		possible = nodes != nil
	}
	if !possible && slices.ContainsFunc(ever, quota.Ceiling.IsGuarantee) {
		t.hindered.Add(r.Gang) // what a guarantee leaves changes with its owner's use
	}
	t.budget.Spend(budget.Reserve, r.Gang, looks, !possible)
	switch {
	case !possible:
		return nil
	case r.Limit.Queue != "":
		return t.OfQuota(r.Ticket, r.Limit.Queue, events.Amount{Name: r.Limit.Resource, Value: max(1, r.Least.Get(r.Limit.Resource))}).Under(r.Limit.Name())
	}
	res := t.OfSeats(r.Ticket, r.Members, nodes)
	res.Beside = r.beside
	return res
}

// soonestNodes says where a gang will fit soonest as pods end, or returns nil if it never will.
// It drains the most promising nodes, twice as many after each failure, until the real solver places the gang.
func (t *Table) soonestNodes(r Request, ceilings []quota.Ceiling, staying []*cluster.Pod) (nodes []string, looks int) {
	r.Purpose = Reserve
	view, fleet := t.ViewOf(&r.Contender), t.snapshot.Nodes()
	t.Show(view)
	problem, failure := *r.Problem, r.Failure
	problem.Budget, problem.Avoid = budget.QuickSteps, nil
	if problem.Limit(ceilings); len(problem.Caps) > 0 {
		// Under a cap, many nodes may be free and none is sooner than another, so gangs would push each other round them.
		problem.Members = t.preferSeats(r)
	}
	if failure == nil || failure.OverQuota != nil || len(problem.Caps) > 0 || view != r.View {
		result := fleet.Try(&problem)
		if failure = result.Failure; failure == nil {
			return result.Nodes, len(problem.Members)
		}
	}
	t.snapshot.WhatIf(func(w *snapshot.WhatIf) {
		w.Keep(staying...)
		w.Keep(r.Held...)
		looks += len(staying)
		for tries := 0; failure != nil && failure.OverQuota == nil; tries++ {
			looks += fleet.Len()
			more := fleet.NewProbe(&failure.Stuck.Needs, problem.Groups).Prospects(failure.Missing(tries), failure.Concerns != nil)
			if len(more) == 0 {
				return
			}
			for _, node := range more {
				looks += w.Drain(node)
			}
			result := w.Try(&problem)
			nodes, failure = result.Nodes, result.Failure
		}
	})
	if nodes == nil && view.reservations != 0 {
		t.hindered.Add(r.Gang)
	}
	if old := t.of[r.Gang]; old != nil && old.Beside && view.reservations != 0 && nodes != nil {
		nodes = t.moveOnlyForGain(r, problem, staying, nodes)
	}
	return nodes, looks
}
