package allocator

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// failed is the turn's last attempt that left members out.
type failed struct {
	placement.Result
	problem  *placement.Problem
	ceilings []quota.Ceiling
	bound    mask
}

// solver is the fleet's PlaceMinimum or PlaceSpares.
type solver func(*placement.Problem) placement.Result

// solve places members out of the first so many unplaced ones, and returns the reason for what is left of those.
//
// A gang that evicts goes before those that starve, but only once its victims have gone and their room
// has proved too little. Or else it would evict, and then take the room that a starving gang keeps.
func (t *turn) solve(solve solver, minimum cluster.Minimum, count int) *events.Reason {
	note, others := &t.place.Note, len(t.unplaced)-count
	if !note.preempting {
		return t.attempt(solve, minimum, count)
	}
	note.preempting = false
	why, gaveWay := t.attempt(solve, minimum, count), t.givesWayToStarving()
	note.preempting = true
	if t.failed == nil || !gaveWay || !t.victimsHaveGone() {
		return why
	}
	t.formSubgroups() // the first attempt may have placed spare members
	return t.attempt(solve, minimum, len(t.unplaced)-others)
}

func (t *turn) attempt(solve solver, minimum cluster.Minimum, count int) *events.Reason {
	t.failed = nil
	ceilings, closed := t.ceilings()
	if closed = cmp.Or(t.gang.Fault(), closed); closed != nil && (t.whole || !t.partial) { // a gang that has begun may become whole
		return closed
	}
	bound := t.maskOf(t.place)
	t.show(bound)
	problem := t.problem(t.unplaced[:count], minimum, ceilings)
	result := solve(problem)
	if result.Nodes == nil && len(problem.Avoid) > 0 {
		problem.Avoid = nil // no other node will do, and the refusal may pass
		result = solve(problem)
	}
	retry := t.searches.spent(t.gang, problem.Budget, result)
	if !retry.IsZero() {
		t.waiting.alarms.Set(t.gang, retry)
	}
	if why := t.adopt(result.Nodes); why != nil || result.Failure == nil {
		return why
	}
	t.failed = &failed{result, problem, ceilings, bound}
	if old := t.gang.Wait; !retry.IsZero() && old != nil && old.Why.Cause == events.NoRoom && !old.Why.Spare {
		return old.Why // the answer of the last full search stands until the next
	}
	return t.explain(result.Failure, ceilings)
}

// ceilings leaves out the quota that is reserved for others.
func (t *turn) ceilings() ([]quota.Ceiling, *events.Reason) {
	ceilings, closed := t.ledger.Ceilings(t.gang.Group.Queue)
	for i, c := range ceilings {
		kept, _ := t.quotaKeptFrom(t.place, c.Limit)
		ceilings[i].Left = max(0, c.Left-kept)
	}
	return ceilings, closed
}

func (t *turn) problem(members []member, minimum cluster.Minimum, ceilings []quota.Ceiling) *placement.Problem {
	problem := &placement.Problem{
		Namespace: t.gang.Key.Namespace, Minimum: minimum, Topology: t.topology, Reach: t.reach, Budget: t.searches.budget(t.gang),
		Members: make([]placement.Member, len(members)), Groups: t.state.NodeGroupsOf(t.gang.Group.Queue), Quota: quotaLeft(ceilings),
	}
	for i, m := range members {
		problem.Members[i] = m.Member
	}
	if t.plan.Trouble != nil {
		problem.Avoid = t.plan.Trouble.Nodes
	}
	if t.topology != nil || t.reach != nil {
		for _, r := range t.residents() {
			if r.pod.Stage != cluster.Succeeded {
				problem.Residents = append(problem.Residents, placement.Resident{Role: r.pod.Role, Node: r.node})
			}
		}
	}
	return problem
}

func quotaLeft(ceilings []quota.Ceiling) (left events.Resources) {
	for _, ceiling := range ceilings {
		left = append(left, events.Amount{Name: ceiling.Resource, Value: ceiling.Left})
	}
	return left
}

type resident struct {
	pod  *cluster.Pod
	node string
}

// residents returns the members that count towards the minimum already, in order of node.
func (t *turn) residents() (residents []resident) {
	for _, pod := range t.gang.Pods {
		if pod.Stage == cluster.Bound || pod.Stage == cluster.Succeeded {
			residents = append(residents, resident{pod, pod.Node})
		}
	}
	for _, member := range t.plan.Members {
		if pod := t.gang.Pods[member.Pod]; pod != nil && pod.Stage <= cluster.Assigned {
			residents = append(residents, resident{pod, member.Node})
		}
	}
	slices.SortFunc(residents, func(a, b resident) int { return cmp.Compare(a.node, b.node) })
	return residents
}

// adopt moves the members that were given nodes from unplaced into the plan.
func (t *turn) adopt(nodes []string) *events.Reason {
	if nodes == nil {
		return nil
	}
	if why := t.addPreparations(nodes); why != nil {
		return why
	}
	var rest []member
	t.version++
	t.plan.Group, t.plan.MinMember = t.gang.Group.Object, t.gang.Group.MinMember
	// Members are charged in runs of one shape, which spares most of the sums.
	run := 0
	for i, m := range t.unplaced[:len(nodes)] {
		if nodes[i] == "" {
			rest = append(rest, m)
		} else {
			run++
			t.staleNodes.Add(nodes[i])
			t.settle(m, nodes[i])
		}
		if i+1 == len(nodes) || t.unplaced[i+1].Shape != m.Shape {
			t.ledger.Charge(t.gang.Group.Queue, m.Needs.Requests, run)
			t.taken, run = t.taken.Plus(m.Needs.Requests, run), 0
		}
	}
	placed := len(nodes) - len(rest)
	t.unplaced = t.unplaced[placed:]
	copy(t.unplaced, rest)
	t.markPreparing()
	return nil
}

func (t *turn) settle(m member, node string) {
	if m.hold != nil {
		m.hold.Nodes = append(m.hold.Nodes, node)
		if !slices.Contains(t.holds, m.hold) {
			t.holds = append(t.holds, m.hold)
		}
		t.seatHold(t.gang, m.Template, node)
		t.staleHolds.Add(t.gang)
		return
	}
	assignment := events.Assignment{Pod: m.pod.UID, Node: node}
	if t.plan.Trouble != nil {
		assignment.Try = t.plan.Trouble.Refusals
	}
	if len(t.plan.Members) > 0 && t.plan.Trouble == nil && t.planIsOld() {
		t.plan.Began = true // the plan's age is about to be lost
	}
	t.plan.Members = append(t.plan.Members, assignment)
	t.plan.At = t.state.Now
	t.seat(m.pod.UID, placement.Occupant{Template: m.Template, Namespace: m.pod.Namespace, Node: node})
	t.stalePods.Add(m.pod.UID)
}

// release gives back room that the state still shows as taken.
func (t *turn) release(node string, requests events.Resources) {
	t.fleet.Release(node, requests, 1)
	t.version++
	t.staleNodes.Add(node)
	if t.gang.Group != nil {
		t.ledger.Charge(t.gang.Group.Queue, requests, -1)
	}
}

// await makes the gang wait for what its last attempt lacked.
func (t *turn) await() {
	f, p := t.failed, t.place
	if f == nil {
		return
	}
	// Room that the gang holds is not in any pool's supply, so what it still needs cannot be told.
	exact := len(t.holds)+len(t.reopened) == 0
	p.Note.lack = &lack{least: f.Failure.Least}
	if over := f.Failure.OverQuota; over != nil {
		p.Note.lack.limit = quota.Tightest(f.ceilings, over.Name).Limit
	}
	if f.Failure.QuotaMattered {
		var needs events.Resources
		if exact && (!t.whole || len(f.Wants) == 1) {
			needs = f.Failure.Least
		}
		for _, ceiling := range f.ceilings {
			t.waiting.awaitQuota(p, ceiling.Limit, needs.Get(ceiling.Resource))
		}
	}
	if f.Failure.OverQuota == nil || f.Failure.Stuck != nil {
		for _, want := range f.Wants {
			if !exact {
				want.Count = 0
			}
			t.waiting.awaitRoom(p, want.Member, f.problem.Groups, want.Count)
		}
	}
	if f.Failure.Concerns != nil {
		t.waiting.awaitPeers(t.gang, f.Failure.Concerns)
	}
}

func (t *turn) explain(failure *placement.Failure, ceilings []quota.Ceiling) *events.Reason {
	if over := failure.OverQuota; over != nil {
		ceiling := quota.Tightest(ceilings, over.Name)
		why := ceiling.Exceeded(over.Value)
		if _, keeper := t.quotaKeptFrom(t.place, ceiling.Limit); keeper != nil {
			why.Detail = keeper.Key.String()
		}
		return why
	}
	why := &events.Reason{
		Cause: events.NoRoom, Name: failure.Stuck.Role, Obstacles: failure.Obstacles,
		Need: failure.Need, Have: max(0, min(failure.Placed, failure.Need-1)),
		Asks: failure.Stuck.Needs.Requests.Plus(events.Resources{{Name: corev1.ResourcePods, Value: 1}}, -1),
	}
	if failure.RanOut {
		why.Cause = events.SearchRanOut
	}
	return why
}
