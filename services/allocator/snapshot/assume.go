package snapshot

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Member is one to be placed: a Pod, or else one of those that a Hold stands for.
type Member struct {
	placement.Member
	Pod  *cluster.Pod
	Hold *events.Hold
}

// Goal says how many of a problem's members to place.
type Goal int

const (
	// Minimum is the problem's minimum and its required members, or none.
	Minimum Goal = iota
	// AsManyAsFit goes by priority.
	AsManyAsFit
)

// Assumption is the room that one Assume has taken. Its Nodes are parallel to its Members.
type Assumption struct {
	placement.Result
	Members []Member
	gang    *cluster.Gang
	// mostProtection is nil unless LimitProtection has set a limit.
	mostProtection *events.Protection
}

// Assumed sums what a gang has been given in a cycle, for pods and holds, and counts the pods.
type Assumed struct {
	Amounts events.Resources
	Pods    int
}

// Assumed returns what a gang has been given since the cycle began.
func (s *Snapshot) Assumed(gang *cluster.Gang) Assumed { return s.cycle.assumed[gang] }

// Assume finds nodes for a problem, whose members are the given ones, and takes all the room that those which fit need.
func (s *Snapshot) Assume(gang *cluster.Gang, members []Member, problem *placement.Problem, goal Goal) Assumption {
	// The solver leaves resources, volumes and devices taken, since allocating devices again would cost as much as finding them.
	solve := s.fleet.PlaceMinimum
	if goal == AsManyAsFit {
		solve = s.fleet.PlaceSpares
	}
	a := Assumption{Result: solve(problem), Members: members, gang: gang}
	for i, node := range a.Nodes {
		switch m := &members[i]; {
		case node == "":
			continue
		case m.Pod == nil:
			s.addHold(gang, m.Template, node)
			s.staleHolds.Add(gang)
		default:
			s.locate(m.Pod.UID, placement.Occupant{Template: m.Template, Namespace: m.Pod.Namespace, Node: node})
			s.stalePods.Add(m.Pod.UID)
		}
		s.staleNodes.Add(node)
	}
	s.account(a, +1)
	return a
}

// Forget undoes the gang's latest Assume.
func (s *Snapshot) Forget(a Assumption) {
	for i, node := range slices.Backward(a.Nodes) {
		if node == "" {
			continue
		}
		m := &a.Members[i]
		s.fleet.Free(node, m.Needs.Requests, 1)
		for _, claims := range slices.Backward(m.Claims) {
			claims.Return()
		}
		if m.Pod == nil {
			s.dropHolds(a.gang, len(s.held[a.gang])-1)
		} else {
			s.locate(m.Pod.UID, placement.Occupant{})
		}
	}
	s.account(a, -1)
}

// account charges the members that have nodes, or refunds them. It goes in runs of one shape, which saves most of the sums.
func (s *Snapshot) account(a Assumption, sign int) {
	if a.Nodes == nil {
		return
	}
	sum, run := s.cycle.assumed[a.gang], 0
	for i, m := range a.Members {
		if a.Nodes[i] != "" {
			s.pools.Charge(a.gang.Queue(), a.Nodes[i], m.Needs.Requests, sign)
			s.limits.Charge(a.gang, a.gang.Queue(), a.Nodes[i], m.Needs.Requests, sign)
			if run += sign; m.Pod != nil {
				sum.Pods += sign
			}
		}
		if i+1 == len(a.Members) || a.Members[i+1].Shape != m.Shape {
			s.charge(a.gang, m.Needs.Requests, run)
			sum.Amounts, run = sum.Amounts.Plus(m.Needs.Requests, run), 0
		}
	}
	if s.cycle.assumed == nil {
		s.cycle.assumed = map[*cluster.Gang]Assumed{}
	}
	s.cycle.assumed[a.gang] = sum
	s.version++
}

// ForgetPod gives back the room of a pod that the state still shows as assigned.
func (s *Snapshot) ForgetPod(pod *cluster.Pod) {
	s.giveBack(pod.Gang, pod.Assignment.Node, pod.Needs.Requests)
	s.locate(pod.UID, placement.Occupant{})
	s.stalePods.Add(pod.UID)
}

// ForgetHolds gives back the room that the state shows as held for a gang, and charges its superseded pods again.
func (s *Snapshot) ForgetHolds(gang *cluster.Gang) {
	for i := 0; gang.Repair() != nil && i < len(gang.Repair().Casualties); i++ {
		if pod := gang.Pods[gang.Repair().Casualties[i].Pod]; pod != nil {
			s.Supersede(pod, false)
		}
	}
	for _, hold := range gang.Holds() {
		for _, node := range hold.Nodes {
			s.giveBack(gang, node, hold.Needs.Requests)
		}
		s.dropHolds(gang, 0)
		s.staleHolds.Add(gang)
	}
}

func (s *Snapshot) giveBack(gang *cluster.Gang, node string, requests events.Resources) {
	s.fleet.Free(node, requests, 1)
	s.staleNodes.Add(node)
	s.charge(gang, requests, -1)
	s.pools.Charge(gang.Queue(), node, requests, -1)
	s.limits.Charge(gang, gang.Queue(), node, requests, -1)
	s.version++
}
