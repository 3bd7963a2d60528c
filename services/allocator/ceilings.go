package allocator

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/reservations"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
	"github.com/muster-scheduler/muster/shared/reason"
)

// exceeded returns the ceiling that has stopped an attempt that is OverQuota. More nodes
// would lift one that guarantees set on nodes, so that is it only if no other is too low.
func (f *failure) exceeded() quota.Ceiling {
	over := f.Failure.OverQuota
	others := slices.DeleteFunc(slices.Clone(f.ceilings), func(c quota.Ceiling) bool {
		return c.Kind == quota.GuaranteesOnNodes || c.Partial || c.Resource != over.Name || c.Left >= over.Value
	})
	if len(others) == 0 {
		others = f.ceilings
	}
	return quota.Tightest(others, over.Name)
}

func (a *allocator) exceeded(who *reservations.Contender, ceiling quota.Ceiling, asked int64) *events.Reason {
	ceiling.Left = min(ceiling.Left, a.quotaLeft(who, ceiling.Limit)) // the attempt may have placed some members
	why := ceiling.Exceeded(asked)
	why.Owners = a.snapshot.Limits().Owners(ceiling.Limit)
	why.Holder = a.snapshot.HolderUnder(ceiling, asked-ceiling.Left)
	if _, keeper := a.reservations.KeptQuota(who, ceiling.Limit); keeper != nil {
		why.Detail = keeper.Key.String()
	}
	return why
}

// overNodeGroupCaps returns a reason if every node that suits a member is under a full cap of its queue, so that more of them would not help.
func (f *failure) overNodeGroupCaps(noRoom *events.Reason) *events.Reason {
	rest := *noRoom
	rest.Obstacles = slices.DeleteFunc(slices.Clone(rest.Obstacles), func(o events.Obstacle) bool { return o.Constraint == events.NodeGroupFull })
	if len(rest.Obstacles) == len(noRoom.Obstacles) || !rest.SuitsNoNode() {
		return nil
	}
	c := f.problem.Caps[f.Failure.FullCaps[0]]
	why := c.Exceeded(min(c.Capability, f.Failure.Stuck.Needs.Requests.Get(c.Resource))) // another group may take a larger member
	why.Left, why.Have, why.Need = nil, noRoom.Have, max(1, noRoom.Need)
	return why
}

// nameOwners returns a failure's obstacles, which the solver may share with other failures.
func (a *allocator) nameOwners(f *failure) []events.Obstacle {
	obstacles := f.Failure.Obstacles
	at := slices.IndexFunc(obstacles, func(o events.Obstacle) bool { return o.Constraint == events.KeptForGuarantee })
	for _, i := range f.Failure.FullCaps {
		if c := f.problem.Caps[i]; at >= 0 && c.IsGuarantee() {
			obstacles = slices.Clone(obstacles)
			obstacles[at].Name = reason.Queues(a.snapshot.Limits().Owners(c.Limit))
			break
		}
	}
	return obstacles
}

// wakeUnderCeilings tells the wait queue what the guarantees and node-group caps may allow by now, and returns the gangs that they no longer bind.
func (a *allocator) wakeUnderCeilings() cluster.Set[*cluster.Gang] {
	news := a.snapshot.Limits().News()
	for queue := range news.Loosened {
		a.queue.Freed(nil, []string{queue})
	}
	return news.Softened
}

// ownersHaveMoved reports whether a gang has been told of other guarantees than those that keep it out now.
func (a *allocator) ownersHaveMoved(e *entry, known map[quota.Limit][]string) bool {
	limit := e.Note.lack.Limit
	if !limit.IsGuarantee() {
		return false
	}
	if _, found := known[limit]; !found {
		known[limit] = a.snapshot.Limits().Owners(limit)
	}
	return e.Gang.Wait.Why.Left != nil && !slices.Equal(known[limit], e.Gang.Wait.Why.Owners)
}
