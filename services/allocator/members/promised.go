package members

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/services/allocator/plan"
	"github.com/muster-scheduler/muster/services/allocator/snapshot"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// membersOf returns the members that a hold stands for. They prefer the nodes that it had, and it gets new ones as they are placed.
func membersOf(hold *events.Hold) []snapshot.Member {
	members := make([]snapshot.Member, hold.Count)
	shape := cluster.ShapeOf(&hold.Needs)
	for i := range members {
		members[i] = snapshot.Member{Member: placement.Member{Template: &hold.Template, Shape: shape}, Hold: hold}
		if i < len(hold.Nodes) {
			members[i].Prefer = hold.Nodes[i]
		}
	}
	hold.Nodes = nil
	return members
}

// preferLostNodes sends replacements to the nodes that were held for their roles.
func (u *Unplaced) preferLostNodes() {
	for _, hold := range u.plan.Lost {
		nodes := hold.Nodes
		for i := 0; i < len(u.List) && len(nodes) > 0; i++ {
			if m := &u.List[i]; m.Role == hold.Role && m.Prefer == "" {
				m.Prefer, nodes = nodes[0], nodes[1:]
			}
		}
	}
}

// inheritHolds gives the pods that have come for promised members their holds, so that
// no other gang can come between. It returns what the minimum lacks beside them.
func (u *Unplaced) inheritHolds(lacking cluster.Minimum) cluster.Minimum {
	promises := u.gang.Promised()
	for _, hold := range u.plan.Promised {
		still := cluster.CountPromised(promises, hold.Role)
		for i := 0; i < len(u.List) && len(hold.Nodes) > still; i++ {
			if m := &u.List[i]; m.Role == hold.Role {
				m.Prefer, m.Required, hold.Nodes = hold.Nodes[0], true, hold.Nodes[1:]
				lacking = lacking.Less(m.Role, 1)
			}
		}
	}
	return lacking
}

// addPromised lists the members that have no pods yet, or returns the reason why one cannot be placed.
func (u *Unplaced) addPromised() *events.Reason {
	var members []snapshot.Member
	for _, promised := range u.gang.Promised() {
		if promised.Count > plan.MaxMembers {
			return tooMany(promised.Count)
		}
		hold := &events.Hold{Template: *promised.Template, Count: promised.Count}
		hold.Source = nil // or else an edit that leaves the member as it is would cost a Placement
		if at := slices.IndexFunc(u.plan.Promised, func(old *events.Hold) bool { return old.Role == hold.Role }); at >= 0 {
			hold.Nodes = u.plan.Promised[at].Nodes
		}
		members = append(members, membersOf(hold)...)
	}
	for i := range members {
		members[i].Required = true
		if why := u.resolveClaims(&members[i], i); why != nil {
			return why
		}
	}
	u.List = append(u.List, members...)
	return nil
}
