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
	for _, hold := range u.plan.Awaited() {
		nodes := hold.Nodes
		for i := 0; i < len(u.List) && len(nodes) > 0; i++ {
			if m := &u.List[i]; m.Role == hold.Role && m.Prefer == "" {
				m.Prefer, nodes = nodes[0], nodes[1:]
			}
		}
	}
}

func (u *Unplaced) findHeirs(keptBack []*cluster.Pod) {
	for i := 0; len(keptBack) > 0 && i < len(u.plan.Promised); i++ {
		hold, pods := u.plan.Promised[i], 0
		for _, pod := range keptBack {
			if pod.Role == hold.Role {
				pods++
			}
		}
		if count := min(pods, len(hold.Nodes)-cluster.CountPromised(u.gang.Promised(), hold.Role)); count > 0 {
			u.heirs = append(u.heirs, cluster.Promise{Template: &hold.Template, Count: count})
		}
	}
}

// promises adds the heirs to the gang's, since their room stays held until they can be placed.
func (u *Unplaced) promises() []cluster.Promise {
	promises := u.gang.Promised()
	for _, heir := range u.heirs {
		if at := slices.IndexFunc(promises, func(p cluster.Promise) bool { return p.Role == heir.Role }); at >= 0 {
			promises[at].Count += heir.Count
		} else {
			promises = append(promises, heir)
		}
	}
	return promises
}

// inheritHolds gives the pods that have come for promised members their holds, so that
// no other gang can come between. It returns what the minimum lacks beside them.
func (u *Unplaced) inheritHolds(lacking cluster.Minimum) cluster.Minimum {
	promises := u.promises()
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
	if u.plan.HoldsNoPromises() && !u.anew {
		return nil
	}
	var members []snapshot.Member
	for _, promised := range u.promises() {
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
