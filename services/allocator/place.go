package allocator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// place places the minimum, or else spare members. It returns the reason for what is left, and waits for that to change.
func (t *turn) place(minimum cluster.Minimum, spares bool) *events.Reason {
	ceilings, closed := t.ledger.Ceilings(t.gang.Group.Queue)
	if closed != nil && (spares || len(t.gang.Holds()) == 0) { // a held launcher has its room already
		t.waiting.queues.Add(t.gang, closed.Name)
		return closed
	}
	solve := t.placeOrRecall
	if spares {
		solve = t.fleet.PlaceSpares
	}
	problem := t.problem(minimum, ceilings)
	layout, failure := solve(problem)
	if failure != nil && len(problem.Avoid) > 0 && !slices.ContainsFunc(layout, func(nodes []string) bool { return len(nodes) > 0 }) {
		problem.Avoid = nil // no other node will do, and the refusal may pass
		layout, failure = solve(problem)
	}
	var why *events.Reason
	if failure != nil {
		why = t.explain(failure, problem, ceilings)
	}
	t.adopt(layout)
	return why
}

func (t *turn) problem(minimum cluster.Minimum, ceilings []quota.Ceiling) *placement.Problem {
	problem := &placement.Problem{Minimum: minimum, Topology: t.topology}
	for _, m := range t.unplaced {
		problem.Batches = append(problem.Batches, m.Batch)
	}
	for _, ceiling := range ceilings {
		problem.Quota = append(problem.Quota, events.Amount{Name: ceiling.Capability.Name, Value: ceiling.Left})
	}
	if t.plan.Trouble != nil {
		problem.Avoid = t.plan.Trouble.Nodes
	}
	if t.topology != nil {
		problem.Residents = t.residents()
	}
	return problem
}

func (t *turn) residents() []placement.Resident {
	var residents []placement.Resident
	for _, pod := range t.gang.Pods {
		if pod.Stage == cluster.Bound {
			residents = append(residents, placement.Resident{Role: pod.Role, Node: pod.Node})
		}
	}
	for _, member := range t.plan.Members {
		if pod := t.gang.Pods[member.Pod]; pod != nil && pod.Node == "" {
			residents = append(residents, placement.Resident{Role: pod.Role, Node: member.Node})
		}
	}
	slices.SortFunc(residents, func(a, b placement.Resident) int { return cmp.Compare(a.Node, b.Node) })
	return residents
}

// problemKey is equal for problems that must have the same answer.
type problemKey string

// placeOrRecall answers a backlog of like gangs with one attempt.
func (t *turn) placeOrRecall(problem *placement.Problem) (placement.Layout, *placement.Failure) {
	if problem.Topology != nil || problem.Avoid != nil {
		return t.fleet.PlaceMinimum(problem)
	}
	var text strings.Builder
	fmt.Fprint(&text, problem.Minimum.Total, problem.Quota)
	for _, m := range t.unplaced {
		fmt.Fprintf(&text, "%q %d %d %t %q %s", m.Role, problem.Minimum.Roles[m.Role], m.Count, m.Required, m.Prefer, m.shape.Value())
	}
	key := problemKey(text.String())
	if failure := t.failures[key]; failure != nil {
		return nil, failure
	}
	layout, failure := t.fleet.PlaceMinimum(problem)
	if failure != nil {
		t.failures[key] = failure
	}
	return layout, failure
}

// adopt moves the members that a layout places from unplaced into the plan.
func (t *turn) adopt(layout placement.Layout) {
	for i, nodes := range layout {
		m := &t.unplaced[i]
		for j, node := range nodes {
			t.account(node, m.Needs.Requests, +1)
			t.plan.Group, t.plan.MinMember = t.gang.Group.Object, t.gang.Group.MinMember
			if m.pods == nil {
				t.plan.Holds = append(t.plan.Holds, events.Hold{Role: m.Role, Node: node, Requests: m.Needs.Requests})
				t.waiting.watchHold(t.gang, node)
			} else {
				t.assign(m.pods[j], node)
			}
		}
		m.Count -= len(nodes)
		if m.pods != nil {
			m.pods = m.pods[len(nodes):]
		}
	}
	t.unplaced = slices.DeleteFunc(t.unplaced, func(m members) bool { return m.Count == 0 })
}

func (t *turn) assign(pod *cluster.Pod, node string) {
	if len(t.plan.Members) == 0 {
		t.plan.At = t.state.Now
	}
	assignment := events.Assignment{Pod: pod.UID, Node: node}
	if t.plan.Trouble != nil {
		assignment.Try = t.plan.Trouble.Refusals
	}
	t.plan.Members = append(t.plan.Members, assignment)
}

func (t *turn) explain(failure *placement.Failure, problem *placement.Problem, ceilings []quota.Ceiling) *events.Reason {
	if failure.QuotaBit {
		for _, ceiling := range ceilings {
			t.waiting.queues.Add(t.gang, ceiling.Queue)
		}
	}
	if failure.OverQuota == nil || failure.Placed > 0 {
		t.waiting.awaitRoom(t.gang, t.unplaced)
	}
	if over := failure.OverQuota; over != nil {
		same := slices.DeleteFunc(slices.Clone(ceilings), func(c quota.Ceiling) bool { return c.Capability.Name != over.Name })
		return slices.MinFunc(same, func(a, b quota.Ceiling) int { return cmp.Compare(a.Left, b.Left) }).Exceeded(over.Value)
	}
	stuck := problem.Batches[failure.Batch]
	why := &events.Reason{
		Cause: events.NoRoom, Name: stuck.Role, Obstacles: failure.Obstacles,
		Asks: stuck.Needs.Requests.Plus(events.Resources{{Name: corev1.ResourcePods, Value: 1}}, -1),
	}
	need := 0
	for _, count := range problem.Minimum.Roles {
		need += count
	}
	why.Need = max(need, problem.Minimum.Total)
	for _, batch := range problem.Batches {
		if batch.Required {
			why.Need += batch.Count
		}
	}
	why.Have = max(0, min(failure.Placed, why.Need-1))
	return why
}
