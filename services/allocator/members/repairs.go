package members

import (
	"cmp"
	"slices"

	"github.com/muster-scheduler/muster/services/allocator/plan"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// WhileHolding runs a function that lists and places the members that room is to be held for. The pods are listed again afterwards.
func (u *Unplaced) WhileHolding(hold func()) {
	pods := u.List
	u.holding = true
	hold()
	u.List, u.holding = pods, false
}

// Holding reports whether such a function runs.
func (u *Unplaced) Holding() bool { return u.holding }

// GatherRepairs lists, in place of the pods, the members that room is held for while a running gang is below its minimum or backs off.
// If its minimum has just been placed, the promised members have their room already.
func (u *Unplaced) GatherRepairs(whole bool) {
	holds := u.plan.HoldForRepair()
	u.List = nil
	for _, hold := range holds {
		u.List = append(u.List, membersOf(hold)...)
	}
	if !whole && (len(holds)+len(u.heirs) > 0 || u.plan.BacksOffForNoPod() || u.plan.Broken()) {
		u.addPromised()
	}
	u.prepareHolds()
}

// GatherStandbys lists the replacements of some casualties, but for those that a claim would keep back.
func (u *Unplaced) GatherStandbys(all []plan.Standby) {
	u.List = nil
	for i, s := range all {
		m := membersOf(s.Hold)[0]
		if node := u.state.ExistingNode(m.Prefer); node != nil && node.Suspicion.Avoided() != nil {
			m.Prefer = "" // even if the pod may go there
		}
		if u.resolveClaims(&m, i) == nil {
			u.List = append(u.List, m)
		}
	}
	u.prepareHolds()
}

func (u *Unplaced) prepareHolds() {
	if len(u.List) == 0 {
		return
	}
	var err error
	if u.reach, err = u.snapshot.Nodes().ReachOfGroup(u.gang.Group); err != nil {
		u.List = nil
	}
	u.UsesCatalogue = u.UsesCatalogue || u.gang.Group.Network != nil || len(u.gang.Group.Subgroups) > 0
	u.FormSubgroups()
}

// residentsBesideHolds are where the gang will be once it is repaired: its held room, and its pods but for those that are replaced elsewhere.
func (u *Unplaced) residentsBesideHolds() []plan.Resident {
	residents := u.plan.Residents()
	for _, pod := range u.snapshot.HeldFor(u.gang) {
		residents = append(residents, plan.Resident{Pod: pod, Node: pod.Node})
	}
	for _, pod := range u.gang.Pods {
		if pod.Stage == cluster.Leaving && pod.Node != "" && u.plan.Broken() {
			residents = append(residents, plan.Resident{Pod: pod, Node: pod.Node})
		}
	}
	slices.SortFunc(residents, func(a, b plan.Resident) int {
		return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Pod.UID, b.Pod.UID))
	})
	return slices.DeleteFunc(residents, func(r plan.Resident) bool { return u.snapshot.IsSuperseded(r.Pod) })
}
