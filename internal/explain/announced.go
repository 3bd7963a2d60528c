package explain

import (
	"cmp"
	"maps"
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/ref"
	"github.com/muster-scheduler/muster/internal/trial"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// HasAllItNeeds reports whether the gang has its room, and no pod of it waits but spare ones.
func HasAllItNeeds(state *cluster.State, gang *cluster.Gang) bool {
	return HasRoom(gang) && (gang.Wait == nil || (gang.Wait.Why.Spare && !state.Overreaches(gang)) || gang.Wait.Why.Cause == events.ClaimsPending)
}

// firstMember returns the pod whose rules stand for those of the announced ones, as they do for the allocator, or nil.
func firstMember(gang *cluster.Gang) *events.Template {
	if pods := podsOf(gang, func(pod *cluster.Pod) bool { return pod.Stage <= cluster.Bound }); len(pods) > 0 {
		return &pods[0].Template
	}
	return nil
}

// whyLaterWaits returns the obstacle of a gang that has its room, but none for the pods that it announces, or nil.
// A change that leaves it so has only moved the wait from the driver to the executors.
func whyLaterWaits(state *cluster.State, gang *cluster.Gang) *events.Reason {
	later := state.Announced(gang, nil)
	if later == nil || !HasAllItNeeds(state, gang) {
		return nil
	}
	fleet := placement.NewFleet(cluster.New(), nil)
	for name, node := range state.Nodes {
		fleet.Set(name, node)
	}
	if probe := fleet.NewProbe(&firstMember(gang).Needs, state.NodeGroupsOf(gang.Group.Queue)); probe.HasFree(later) || !probe.CouldHold(later) {
		return nil
	}
	return &events.Reason{Cause: events.OthersAnnounced, Asks: later}
}

// besideAnnounced lists the remedies for OthersAnnounced.
func (s *search) besideAnnounced(why *events.Reason) []remedy {
	v, blockers := announcedObstacles(s.Cluster, s.gang(), why)
	switch {
	case len(why.Limit) > 0:
		return []remedy{s.raiseQuota(overQuota(why)), s.await(blockers)}
	case v == nil:
		return nil
	}
	return []remedy{s.uncordon(v), s.addNodes(v), s.await(blockers)}
}

func overQuota(why *events.Reason) *events.Reason {
	return &events.Reason{Cause: events.OverQuota, Name: why.Detail, Limit: why.Limit}
}

// announcedObstacles lists the started gangs that still wait for what the gang's own later pods will take, and then those that have it.
// The survey is of the nodes for those pods. It is nil if a quota is the limit.
func announcedObstacles(c *trial.Cluster, gang *cluster.Gang, why *events.Reason) (v *survey, blockers []Blocker) {
	var others []Blocker
	rivals := slices.Collect(maps.Values(c.Gangs))
	if len(why.Limit) > 0 {
		rivals, others = c.Queues[why.Detail].Family(), quotaHolders(c, gang, overQuota(why))
	} else if first := firstMember(gang); first != nil {
		v = surveyOf(c, gang, why, laterPod(first, why.Asks))
		others = v.occupants()
	}
	named := ref.Find(c.State, why.Name)
	slices.SortFunc(rivals, cluster.ByArrival)
	var listed cluster.Set[*cluster.Gang]
	for _, other := range append([]*cluster.Gang{named}, rivals...) {
		if other == nil || other == gang || listed.Has(other) || !HasRoom(other) {
			continue
		}
		if theirs := slices.DeleteFunc(c.Announced(other, nil), func(a events.Amount) bool { return why.Asks.Get(a.Name) == 0 }); len(theirs) > 0 {
			blockers = append(blockers, blocker(other, hasAnnounced, theirs...))
			listed.Add(other)
		}
	}
	return v, append(blockers, slices.DeleteFunc(others, func(b Blocker) bool { return listed.Has(c.Gangs[b.gang]) })...)
}

// laterPod is like the first, and asks for a little of whatever else is announced, such as GPUs.
func laterPod(first *events.Template, announced events.Resources) *events.Template {
	later := *first
	for _, amount := range announced {
		if later.Needs.Requests.Get(amount.Name) == 0 {
			later.Needs.Requests = later.Needs.Requests.Plus(events.Resources{{Name: amount.Name, Value: 1}}, 1)
		}
	}
	return &later
}

// scarcest is the announced resource of which the suitable nodes have the least part free.
func (s *survey) scarcest() events.Amount {
	free := s.room().Free
	part := func(a events.Amount) float64 { return float64(free.Get(a.Name)) / float64(a.Value) }
	return slices.MinFunc(s.why.Asks, func(a, b events.Amount) int { return cmp.Compare(part(a), part(b)) })
}

// nodesForAnnounced is how many nodes like a model hold the minResources of a gang that has yet to get its later pods.
func nodesForAnnounced(state *cluster.State, gang *cluster.Gang, model *events.Node) (count int) {
	if state.Announced(gang, nil) == nil {
		return 0
	}
	for _, amount := range gang.Group.MinResources {
		if each := model.Allocatable.Get(amount.Name); each > 0 {
			count = max(count, int(min(amount.Value/each+1, trial.MaxNewNodes)))
		}
	}
	return count
}
