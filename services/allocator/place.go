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

// place places the minimum, or else as many as fit. It returns the reason for what is left, and waits for that to change.
func (t *turn) place(minimum cluster.Minimum, anyNumber bool) *events.Reason {
	ceilings, closed := t.ledger.Ceilings(t.gang.Group.Queue)
	if closed != nil && (t.whole || !t.partial) { // a gang that has begun may become whole
		t.waiting.queues.Add(t.gang, closed.Name)
		return closed
	}
	solve := t.fleet.PlaceMinimum
	if anyNumber {
		solve = t.fleet.PlaceSpares
	}
	problem := t.problem(minimum, ceilings)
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
	t.await(result.Failure, ceilings)
	if old := t.gang.Wait; !retry.IsZero() && old != nil && old.Why.Cause == events.NoRoom && !old.Why.Spare {
		return old.Why // the answer of the last full search stands until the next
	}
	return explain(result.Failure, ceilings)
}

func (t *turn) problem(minimum cluster.Minimum, ceilings []quota.Ceiling) *placement.Problem {
	problem := &placement.Problem{
		Namespace: t.gang.Key.Namespace, Minimum: minimum, Topology: t.topology, Reach: t.reach, Budget: t.searches.budget(t.gang),
		Members: make([]placement.Member, len(t.unplaced)),
	}
	for i, m := range t.unplaced {
		problem.Members[i] = m.Member
	}
	for _, ceiling := range ceilings {
		problem.Quota = append(problem.Quota, events.Amount{Name: ceiling.Capability.Name, Value: ceiling.Left})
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
	t.plan.Group, t.plan.MinMember = t.gang.Group.Object, t.gang.Group.MinMember
	// Members are charged in runs of one shape, which spares most of the sums.
	run := 0
	for i, m := range t.unplaced {
		if nodes[i] == "" {
			rest = append(rest, m)
		} else {
			run++
			t.staleNodes.Add(nodes[i])
			t.settle(m, nodes[i])
		}
		if i+1 == len(nodes) || t.unplaced[i+1].Shape != m.Shape {
			t.ledger.Charge(t.gang.Group.Queue, m.Needs.Requests, run)
			run = 0
		}
	}
	t.unplaced = rest
	t.markPreparing()
	return nil
}

func (t *turn) settle(m member, node string) {
	if m.hold != nil {
		if m.hold.Nodes = append(m.hold.Nodes, node); !slices.Contains(t.holds, m.hold) {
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
	t.plan.Members, t.plan.At = append(t.plan.Members, assignment), t.state.Now
	t.seat(m.pod.UID, placement.Occupant{Template: m.Template, Namespace: m.pod.Namespace, Node: node})
	t.stalePods.Add(m.pod.UID)
}

// release gives back room that the state still shows as taken.
func (t *turn) release(node string, requests events.Resources) {
	t.fleet.Release(node, requests)
	t.staleNodes.Add(node)
	if t.gang.Group != nil {
		t.ledger.Charge(t.gang.Group.Queue, requests, -1)
	}
}

func (t *turn) await(failure *placement.Failure, ceilings []quota.Ceiling) {
	t.waiting.queues.Add(t.gang, "") // any change of policy may change the reason
	for i := 0; failure.QuotaBit && i < len(ceilings); i++ {
		t.waiting.queues.Add(t.gang, ceilings[i].Queue)
	}
	if failure.OverQuota == nil || failure.Stuck != nil {
		t.waiting.awaitRoom(t.gang, t.unplaced)
	}
	if failure.Concerns != nil {
		t.waiting.awaitPeers(t.gang, failure.Concerns)
	}
}

func explain(failure *placement.Failure, ceilings []quota.Ceiling) *events.Reason {
	if over := failure.OverQuota; over != nil {
		same := slices.DeleteFunc(slices.Clone(ceilings), func(c quota.Ceiling) bool { return c.Capability.Name != over.Name })
		return slices.MinFunc(same, func(a, b quota.Ceiling) int { return cmp.Compare(a.Left, b.Left) }).Exceeded(over.Value)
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
