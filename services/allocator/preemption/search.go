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
	// ceilings returns those that bind the gang as things stand.
	ceilings func() []quota.Ceiling
	// picker is nil if only the pods that are going anyway count. mayGiveUp is set if the gang outranks some of its own queue.
	picker    *victims.Picker
	mayGiveUp bool

	// nodes is the latest placement that worked. concerns comes from the latest that did not, and wants from the first.
	nodes    []string
	concerns func(*placement.Occupant) bool
	wants    []placement.Want
	// probes are parallel to wants. domains are those of which one must hold the gang, if any must.
	probes  []*placement.Probe
	domains []*placement.Domain
	// markets keep the bids for each shape between tries.
	markets map[*events.Template]*market
	// givenUp counts the first victims, which bring the gang's own queue within its share. They cannot be reprieved.
	givenUp int
	best    *candidate
	// extra is the part of the looks that went on the exhaustive search. inVain is what the tries that failed have cost.
	looks, extra, inVain int
}

// candidate is a plan that works.
type candidate struct {
	victims []events.Victim
	nodes   []string
	loss    victims.Loss
	// foundAt is how much work had been done when the first plan was found.
	foundAt int
}

func (e *Evictions) newSearch(c *reservations.Contender, problem *placement.Problem, picker *victims.Picker) *search {
	s := &search{state: e.state, snapshot: e.snapshot, queue: e.state.Queues[c.Queue], problem: problem, picker: picker}
	s.mayGiveUp = picker != nil && !picker.SparesOnly && e.lowestIn(s.queue) < c.Priority
	problem.Budget = budget.QuickSteps
	s.ceilings = func() []quota.Ceiling {
		ceilings, _ := e.reservations.Ceilings(c, problem)
		return ceilings
	}
	return s
}

// run returns the members' nodes, or nil, and the victims that they take.
func (s *search) run(going []*cluster.Pod) (nodes []string, chosen []events.Victim) {
	s.snapshot.WhatIf(func(w *snapshot.WhatIf) {
		s.whatIf = w
		s.remove(going)
		s.looks += (1 + podLooks) * len(going)
		if failure := s.try(); failure == nil {
			nodes = s.nodes
		} else if s.picker != nil && s.findVictims(failure) {
			nodes, chosen = s.best.nodes, s.best.victims
		}
	})
	return nodes, chosen
}

func (s *search) findVictims(failure *placement.Failure) bool {
	s.domains = s.snapshot.Nodes().Domains(s.problem)
	for _, want := range s.wants {
		s.probes = append(s.probes, s.snapshot.Nodes().NewProbe(&want.Needs, s.problem.Groups))
	}
	if s.domains != nil {
		if s.domains = slices.DeleteFunc(s.domains, func(d *placement.Domain) bool { return s.isTooSmall(d, failure.Least) }); len(s.domains) == 0 {
			return false
		}
	}
	s.picker.Weigh()
	s.choose(failure)
	s.exhaust(false)
	if s.best != nil || !s.mayGiveUp {
		return s.best != nil
	}
	// A queue that would be over its share may still reclaim, if it gives up enough of its own lower priorities.
	for b := range quota.Branches(s.queue, s.state.Queues[events.RootQueue]) {
		if excess := s.picker.Shares.Excess(b, s.picker.Amounts); s.best == nil && len(excess) > 0 {
			s.giveUpAndChoose(excess)
		}
	}
	s.exhaust(true)
	return s.best != nil
}

// giveUpAndChoose begins with victims of the gang's own queue that use so much.
func (s *search) giveUpAndChoose(amounts events.Resources) {
	s.picker.ForgetRefusals()
	own := slices.DeleteFunc(s.snapshot.PodsIn(s.queue), func(pod *cluster.Pod) bool { return pod.Queue() != s.queue.Name })
	if s.givenUp = len(s.cover(own, amounts)); s.givenUp > 0 {
		s.picker.Weigh()
		s.choose(s.try())
		s.giveBack(0)
		s.picker.Weigh()
	}
}

// choose has the markets find victims. If the cheapest use up what shares or disruption budgets allow, it tries other styles.
func (s *search) choose(failure *placement.Failure) {
	defer func() { s.picker.Style = victims.Cheapest }()
	for _, s.picker.Style = range []victims.Style{victims.Cheapest, victims.WholeOnly, victims.Frugal} {
		s.picker.ForgetRefusals()
		s.picker.Limited = false
		if s.domains != nil && len(s.wants) > 0 {
			s.chooseDomain()
		} else {
			s.attempt(func() bool { return s.gather(failure) })
		}
		if s.best != nil || (s.picker.Style == victims.Cheapest && !s.picker.Limited) {
			return
		}
	}
}

// attempt keeps the plan, if a function takes victims that let the gang in, and returns them all.
func (s *search) attempt(takeVictims func() bool) {
	s.markets = map[*events.Template]*market{}
	if takeVictims() && s.reprieveNeedless() {
		s.keep()
	}
	s.giveBack(s.givenUp)
	s.picker.ForgetRefusals()
}

// keep makes the victims that are taken, and the latest placement, the best plan if they are.
func (s *search) keep() {
	loss, foundAt := s.picker.Loss(), s.spent()
	if s.best != nil {
		if foundAt = s.best.foundAt; !loss.Less(s.best.loss) {
			return
		}
	}
	s.best = &candidate{s.picker.Victims(), s.nodes, loss, foundAt}
}

// giveBack returns all but the first so many units.
func (s *search) giveBack(first int) {
	for taken := s.picker.Taken(); len(taken) > first; taken = s.picker.Taken() {
		s.restore(taken[len(taken)-1].Pods)
		s.picker.Return(taken[len(taken)-1])
	}
}

func (s *search) spent() int { return s.looks + s.picker.Looks }

// gather removes victims until the gang fits. After each failure it asks for twice as much, since rules may make room useless.
func (s *search) gather(failure *placement.Failure) bool {
	for tries := 0; failure != nil; failure = s.try() {
		before := len(s.picker.Taken())
		if failure.OverQuota != nil {
			s.freeQuota(quota.Tightest(s.ceilings(), failure.OverQuota.Name), failure.OverQuota.Value)
		} else if !s.freeCap(failure) {
			s.freeRoom(failure.Stuck, failure.Missing(tries))
			tries++
		}
		if len(s.picker.Taken()) == before {
			return false
		}
	}
	return true
}

// freeQuota reports whether it has taken victims that make a ceiling allow so much.
func (s *search) freeQuota(ceiling quota.Ceiling, need int64) bool {
	return len(s.cover(s.snapshot.Holders(ceiling), events.Resources{{Name: ceiling.Resource, Value: ceiling.Short(need)}})) > 0
}

// freeCap does that for one more member, under any cap that has kept it off a node.
func (s *search) freeCap(failure *placement.Failure) bool {
	return slices.ContainsFunc(failure.FullCaps, func(i int) bool {
		c := s.problem.Caps[i]
		each := failure.Stuck.Needs.Requests.Get(c.Resource)
		return s.freeQuota(c, (c.Left/each+1)*each)
	})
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
			s.giveBack(len(s.picker.Taken()) - len(units))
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
	s.problem.Limit(s.ceilings())
	result := s.whatIf.Try(s.problem)
	s.looks += memberLooks * len(s.problem.Members)
	if result.Failure == nil {
		s.nodes = result.Nodes
		return nil
	}
	s.looks += s.snapshot.Nodes().Len()
	s.inVain += s.snapshot.Nodes().Len() + result.Steps/budget.StepsPerLook
	if s.wants == nil {
		s.wants = result.Wants
	}
	if result.Failure.Concerns != nil {
		s.concerns = result.Failure.Concerns
	}
	return result.Failure
}

// mightFit counts, which is much cheaper than a try.
func (s *search) mightFit() bool {
	for i, want := range s.wants {
		s.looks += want.Count
		if domain := s.problem.Domain; domain != nil {
			if s.supply(&buyer{probe: s.probes[i]}, domain) < want.Count {
				return false
			}
		} else if s.probes[i].Supply(want.Count) < want.Count {
			return false
		}
	}
	return true
}
