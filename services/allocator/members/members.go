// Package members says what one gang asks for in a cycle: which of its pods and promised members are
// to be placed, which of them make its minimum, and so the problem that placement has to solve.
package members

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/services/allocator/plan"
	"github.com/muster-scheduler/muster/services/allocator/snapshot"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Unplaced are the members of one gang that may be placed and have not been.
type Unplaced struct {
	// List has the best first.
	List []snapshot.Member
	// ClaimFault is the reason of the first pod that a claim keeps off the list.
	ClaimFault *events.Reason
	// UsesCatalogue is set if claims or the network bear on the outcome.
	UsesCatalogue bool
	// Gathered is set once the gang has been seen to have all its members.
	Gathered bool

	state    *cluster.State
	snapshot *snapshot.Snapshot
	gang     *cluster.Gang
	plan     *plan.Plan
	topology *placement.Topology
	reach    *placement.Reach
	// heirs are pods that have come for promised members and that a claim keeps back, as one does that is made after its pod.
	heirs []cluster.Promise
	// anew is set if the running members are listed too, and so are no residents.
	anew bool
	// holding is set while the list has only members that room is to be held for.
	holding bool
}

// New returns an empty list for a gang that has a PodGroup.
func New(state *cluster.State, room *snapshot.Snapshot, gang *cluster.Gang, p *plan.Plan) *Unplaced {
	topology, _ := placement.ParseTopology(gang.Group.Topology) // the gang is warned of one that is not valid
	return &Unplaced{state: state, snapshot: room, gang: gang, plan: p, topology: topology}
}

// Gather lists the waiting pods and the promised members. It returns what the minimum
// lacks and whether it needs any of them, or else why it cannot be made.
func (u *Unplaced) Gather() (lacking cluster.Minimum, needed bool, why *events.Reason) {
	gang := u.gang
	keptBack := u.addPods()
	if u.findHeirs(keptBack); len(keptBack) > 0 && !gang.LackingNext(cluster.Tally.Placeable, keptBack...).Met() {
		return lacking, false, u.ClaimFault
	}
	u.preferLostNodes()
	lacking = u.inheritHolds(u.plan.Lacking())
	if why = u.addPromised(); why != nil || len(u.List) == 0 {
		return lacking, false, why
	}
	if why = tooVaried(u.List); why != nil {
		return lacking, false, why
	}
	u.Gathered = true
	u.UsesCatalogue = u.UsesCatalogue || gang.Group.Network != nil || len(gang.Group.Subgroups) > 0
	var err error
	if u.reach, err = u.snapshot.Nodes().ReachOfGroup(gang.Group); err != nil {
		return lacking, false, invalid("networkTopology", err)
	}
	if needed, why = u.FormSubgroups(); why == nil && lacking.Total > plan.MaxMembers {
		why = tooMany(lacking.Total)
	}
	return lacking, needed || !lacking.Met() || slices.ContainsFunc(u.List, func(m snapshot.Member) bool { return m.Required }), why
}

// addPods returns those that a claim keeps back.
func (u *Unplaced) addPods() (keptBack []*cluster.Pod) {
	pods := slices.Clone(u.plan.Reopened)
	if u.gang.Tally[cluster.Waiting] > 0 {
		for _, pod := range u.gang.Pods {
			if pod.Stage == cluster.Waiting {
				pods = append(pods, pod)
			}
		}
	}
	slices.SortFunc(pods, func(a, b *cluster.Pod) int {
		if a.Rank != b.Rank {
			return cmp.Compare(b.Rank, a.Rank)
		}
		if a.Head != b.Head && a.Head {
			return -1
		} else if a.Head != b.Head {
			return +1
		}
		if order := u.topology.Order(a.Role) - u.topology.Order(b.Role); order != 0 {
			return order
		}
		return byName(a, b)
	})
	u.List = make([]snapshot.Member, 0, len(pods))
	for _, pod := range pods {
		m := snapshot.Member{Member: placement.Member{Template: &pod.Template, Shape: pod.Shape, Priority: pod.Rank}, Pod: pod}
		if pod.Assignment.Preparing {
			m.Prefer = pod.Assignment.Node
		}
		if why := u.resolveClaims(&m, 0); why != nil {
			u.ClaimFault, keptBack = cmp.Or(u.ClaimFault, why), append(keptBack, pod)
		} else {
			u.List = append(u.List, m)
		}
	}
	return keptBack
}

// byName puts worker-2 before worker-10, so that neighbouring ranks share nodes and low ranks start first.
func byName(a, b *cluster.Pod) int {
	if len(a.Name) != len(b.Name) {
		return len(a.Name) - len(b.Name)
	}
	if order := strings.Compare(a.Name, b.Name); order != 0 {
		return order
	}
	return cmp.Compare(a.UID, b.UID)
}

func (u *Unplaced) resolveClaims(m *snapshot.Member, serial int) *events.Reason {
	if !m.HasClaims() {
		return nil
	}
	u.UsesCatalogue = true
	return u.snapshot.ResolveClaims(u.gang, m, serial)
}

// Problem is that of placing some of the listed members. The caller adds the quota and the budget.
func (u *Unplaced) Problem(members []snapshot.Member, minimum cluster.Minimum) *placement.Problem {
	problem := &placement.Problem{
		Namespace: u.gang.Key.Namespace, Minimum: minimum, Topology: u.topology, Reach: u.reach, Avoid: u.plan.Avoid(),
		Members: make([]placement.Member, len(members)), Groups: u.state.NodeGroupsOf(u.gang.Group.Queue), Whole: len(members) >= len(u.gang.Pods),
	}
	for i, m := range members {
		problem.Members[i] = m.Member
	}
	if u.topology != nil || u.reach != nil {
		for _, r := range u.residents() {
			if r.Pod.Stage != cluster.Succeeded {
				problem.Residents = append(problem.Residents, placement.Resident{Role: r.Pod.Role, Node: r.Node})
			}
		}
	}
	return problem
}

// Within returns how many members from the front of the list it takes to use up some amounts.
func (u *Unplaced) Within(amounts events.Resources) (count int) {
	for _, m := range u.List {
		if !slices.ContainsFunc(amounts, func(a events.Amount) bool { return a.Value > 0 && m.Needs.Requests.Get(a.Name) > 0 }) {
			break
		}
		amounts, count = amounts.Plus(m.Needs.Requests, -1), count+1
	}
	return count
}

// AreReplicas reports whether each member is of use alone, as those of a Deployment: the minimum is one pod, and there is no head.
func (u *Unplaced) AreReplicas() bool {
	if u.gang.Group.MinMember > 1 || len(u.gang.Promised()) > 0 {
		return false
	}
	for _, pod := range u.gang.Pods {
		if pod.IsHead() {
			return false
		}
	}
	return true
}

// Anew returns the problem of placing the whole minimum again, as if every running member had been replaced. It may be nil.
func (u *Unplaced) Anew() *placement.Problem {
	all := *u
	all.anew, all.List = true, nil
	for _, pod := range slices.SortedFunc(maps.Values(u.gang.Pods), byName) {
		if pod.Stage != cluster.Bound && pod.Stage != cluster.Waiting {
			continue
		}
		m := snapshot.Member{Member: placement.Member{Template: &pod.Template, Shape: cluster.ShapeOf(&pod.Needs)}}
		if all.resolveClaims(&m, len(u.List)+len(all.List)) != nil {
			return nil
		}
		all.List = append(all.List, m)
	}
	if all.addPromised() != nil {
		return nil
	}
	if _, why := all.FormSubgroups(); why != nil {
		return nil
	}
	return all.Problem(all.List, u.gang.Lacking(func(pods cluster.Tally) int { return pods[cluster.Succeeded] }))
}

func (u *Unplaced) residents() []plan.Resident {
	if u.holding && !u.anew {
		return u.residentsBesideHolds()
	}
	return slices.DeleteFunc(u.plan.Residents(), func(r plan.Resident) bool { return u.anew && r.Pod.Stage != cluster.Succeeded })
}

// Strike takes off the list those of its first members that have been given these nodes.
func (u *Unplaced) Strike(nodes []string) {
	var rest []snapshot.Member
	for i, node := range nodes {
		if node == "" {
			rest = append(rest, u.List[i])
		}
	}
	u.List = u.List[len(nodes)-len(rest):]
	copy(u.List, rest)
}
