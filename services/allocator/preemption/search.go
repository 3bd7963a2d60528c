package preemption

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/budget"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/services/allocator/reservations"
	"github.com/muster-scheduler/muster/services/allocator/snapshot"
	"github.com/muster-scheduler/muster/services/allocator/victims"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// What it costs, in looks, to remove or restore a pod, and to try a member.
const podLooks, memberLooks = 10, 20

// search finds the victims of one plan. It removes pods, the cheapest first, until the real solver places the gang.
type search struct {
	state    *cluster.State
	snapshot *snapshot.Snapshot
	whatIf   *snapshot.WhatIf
	queue    *cluster.Queue
	problem  *placement.Problem
	// kept is the quota that reservations keep from the gang.
	kept map[quota.Limit]int64
	// picker is nil if only the pods that are going anyway count. mayGiveUp is set if the gang outranks some of its own queue.
	picker    *victims.Picker
	mayGiveUp bool

	// nodes is the latest placement that worked. wants and concerns come from the latest that did not.
	nodes    []string
	wants    []placement.Want
	concerns func(*placement.Occupant) bool
	// markets keep the bids for each shape between tries.
	markets map[*events.Template]*market
	// givenUp are the victims that bring the gang's own queue within its share. They cannot be reprieved.
	givenUp []*victims.Unit
	looks   int
}

func (e *Evictions) newSearch(c *reservations.Contender, problem *placement.Problem, picker *victims.Picker) *search {
	s := &search{state: e.state, snapshot: e.snapshot, queue: e.state.Queues[c.Queue], problem: problem, picker: picker, kept: map[quota.Limit]int64{}}
	s.mayGiveUp = picker != nil && !picker.SparesOnly && e.lowestIn(s.queue) < c.Priority
	problem.Budget = budget.QuickSteps
	for _, ceiling := range s.ceilings() {
		s.kept[ceiling.Limit], _ = e.reservations.KeptQuota(c, ceiling.Limit)
	}
	return s
}

// run returns the members' nodes, or nil. The picker then has the victims.
func (s *search) run(going []*cluster.Pod) (nodes []string) {
	s.snapshot.WhatIf(func(w *snapshot.WhatIf) {
		s.whatIf = w
		s.remove(going)
		s.looks += (1 + podLooks) * len(going)
		if failure := s.try(); failure == nil || (s.picker != nil && s.findVictims(failure)) {
			nodes = s.nodes
		}
	})
	return nodes
}

func (s *search) findVictims(failure *placement.Failure) bool {
	if s.choose(failure, nil) {
		return true
	}
	if !s.mayGiveUp {
		return false
	}
	// A queue that would be over its share may still reclaim, if it gives up enough of its own lower priorities.
	for b := range quota.Branches(s.queue, s.state.Queues[events.RootQueue]) {
		if excess := s.picker.Shares.Excess(b, s.picker.Amounts); len(excess) > 0 && s.choose(failure, excess) {
			return true
		}
	}
	return false
}

// choose reports whether the picker has found victims that let the gang in. They include so much of its own queue's use.
func (s *search) choose(failure *placement.Failure, own events.Resources) bool {
	picker := s.picker
	// Spare members can use up what a share or a disruption budget allows, where a whole gang alone would have done.
	for picker.WholeOnly = false; ; picker.WholeOnly = true {
		s.markets, s.givenUp = map[*events.Template]*market{}, nil
		if own != nil {
			if !s.giveUp(own) {
				return false
			}
			failure = s.try()
		}
		found := s.gather(failure) && s.reprieveNeedless()
		taken := slices.Clone(picker.Taken())
		for _, unit := range slices.Backward(taken) {
			s.restore(unit.Pods)
			if !found {
				picker.Return(unit)
			}
		}
		if found || picker.WholeOnly || picker.SparesOnly || !slices.ContainsFunc(taken, func(unit *victims.Unit) bool { return !unit.Whole }) {
			return found
		}
	}
}

// giveUp takes victims of the gang's own queue that use so much.
func (s *search) giveUp(amounts events.Resources) bool {
	s.givenUp = s.cover(slices.DeleteFunc(s.snapshot.PodsIn(s.queue), func(pod *cluster.Pod) bool { return pod.Queue() != s.queue.Name }), amounts)
	s.picker.ForgetRivals()
	return len(s.givenUp) > 0
}

// gather removes victims until the gang fits. After each failure it asks for twice as much, since rules may make room useless.
func (s *search) gather(failure *placement.Failure) bool {
	for tries := 0; failure != nil; failure = s.try() {
		before := len(s.picker.Taken())
		if failure.OverQuota != nil {
			s.freeQuota(*failure.OverQuota)
		} else {
			s.freeRoom(failure.Stuck, failure.Missing(tries))
			tries++
		}
		if len(s.picker.Taken()) == before {
			return false
		}
	}
	return true
}

func (s *search) freeQuota(need events.Amount) {
	ceiling := quota.Tightest(s.ceilings(), need.Name)
	queue := s.state.Queues[ceiling.Queue]
	// Left is of no use here, since it stops at 0 in a queue that is over its capability.
	over := need.Value + s.kept[ceiling.Limit] + s.snapshot.Ledger().Amount(quota.Branch{Queue: queue}, need.Name) - ceiling.Capability
	s.cover(s.snapshot.PodsIn(queue), events.Resources{{Name: need.Name, Value: max(1, over)}})
}

// cover takes the cheapest victims among the pods that use so much, or none.
func (s *search) cover(pods []*cluster.Pod, lack events.Resources) []*victims.Unit {
	for {
		offer, possible := s.picker.Cover(pods, lack, nil)
		if !possible || len(offer.Options) == 0 {
			return nil
		}
		if units := s.take(offer); units != nil {
			return units
		}
	}
}

// take removes all the units of an offer, or none.
func (s *search) take(offer victims.Offer) (units []*victims.Unit) {
	for _, option := range offer.Options {
		unit, allowed := s.picker.Take(option)
		if !allowed {
			for _, unit := range slices.Backward(units) {
				s.restore(unit.Pods)
				s.picker.Return(unit)
			}
			return nil
		}
		if unit != nil {
			s.remove(unit.Pods)
			units = append(units, unit)
		}
	}
	return units
}

func (s *search) remove(pods []*cluster.Pod) {
	s.whatIf.Remove(pods...)
	s.looks += podLooks * len(pods)
}

func (s *search) restore(pods []*cluster.Pod) {
	s.whatIf.Restore(pods...)
	s.looks += podLooks * len(pods)
}

// try returns nil if the gang fits as things stand.
func (s *search) try() *placement.Failure {
	s.problem.Quota = quota.Left(s.ceilings())
	result := s.whatIf.Try(s.problem)
	s.looks += memberLooks * len(s.problem.Members)
	if result.Failure == nil {
		s.nodes = result.Nodes
		return nil
	}
	s.looks += s.snapshot.Nodes().Len()
	s.wants = result.Wants
	if result.Failure.Concerns != nil {
		s.concerns = result.Failure.Concerns
	}
	return result.Failure
}

func (s *search) ceilings() []quota.Ceiling {
	ceilings, _ := s.snapshot.Ledger().Ceilings(s.queue.Name)
	for i, c := range ceilings {
		ceilings[i].Left = max(0, c.Left-s.kept[c.Limit])
	}
	return ceilings
}
