package cluster

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
)

// A gang that has run goes first to be made whole, and keeps its age. Both hold only for the size
// that it has stood in line for, or else one tiny pod would keep a place for any number of large ones.

var onePod = events.Resources{{Name: corev1.ResourcePods, Value: 1}}

// SizeWith returns the Size to remember of a gang that has bound members, once had is the minimum that it last had.
func (g *Gang) SizeWith(had *events.Minimum) events.Resources {
	past := g.Past()
	if past.Size == nil && past.Had != nil && !g.lackingOf(*had, Tally.Placed, nil, g.Promised()).Met() {
		return nil // an earlier version kept no size, and what is left of the gang does not show it
	}
	if past.Size != nil && past.Had != nil && past.Had.Equal(*had) {
		if g.Tally[Assigned] > 0 { // such a pod may never run
			return past.Size
		}
		return most(past.Size, g.Used)
	}
	// Promised members may have no holds, as after the loss of the log. Those that an edit has added must first be given room.
	members := g.Tally[Bound] + g.Tally[Assigned]
	for _, promise := range g.Promised() {
		members += promise.Count
	}
	if past.Size != nil && past.Had != nil {
		members = min(members, int(past.Size.Get(corev1.ResourcePods)))
	}
	size := most(g.Used, events.Resources{}.Plus(onePod, members))
	switch {
	case !g.MayAnnounce():
		return size
	case past.Had != nil && had.Members <= past.Had.Members:
		return most(size, g.announces())
	}
	return most(size, g.Group.MinResources)
}

// announces is the gang's minResources, without what has been added since it started. Muster itself gives that of a replica or a JobSet.
func (g *Gang) announces() events.Resources {
	size := g.Past().Size
	if size == nil || g.replica || g.steps != nil || size.Covers(g.Group.MinResources) {
		return g.Group.MinResources
	}
	both := g.Group.MinResources.Plus(size, 1)
	return both.Plus(most(g.Group.MinResources, size), -1)
}

// Outgrown reports whether the minimum that is to be placed next may take more than the gang's Size. A JobSet's steps were known from the start.
func (s *State) Outgrown(g *Gang) bool {
	size := g.Past().Size
	if size == nil || g.steps != nil {
		return false
	}
	// Admission may add to a promised member, so only their number counts.
	var need events.Resources
	for _, promise := range g.Promised() {
		need = need.Plus(onePod, promise.Count)
	}
	lacking := g.LackingNext(Tally.PlacedOrAssigned)
	if (lacking.Met() && need == nil) || !g.LackingNext(Tally.Placeable).Met() || size.Covers(need.Plus(g.Used, 1).Plus(g.Asked, 1)) {
		return false
	}
	waiting := map[string][]events.Resources{}
	for _, pod := range g.Pods {
		requests := s.Counted(pod.Needs.Requests)
		if g.wasPromised(pod) {
			requests = onePod
		}
		switch {
		case pod.Stage == Waiting:
			waiting[pod.Role] = append(waiting[pod.Role], requests)
		case (pod.Stage == Bound || pod.Stage == Assigned) && !lacking.Met():
			need = need.Plus(requests, 1)
		case pod.Stage == Bound:
			need = need.Plus(onePod, 1)
		}
	}
	return !size.Covers(need.Plus(mostToMeet(lacking, waiting), 1))
}

func (g *Gang) wasPromised(pod *Pod) bool {
	if pod.Launcher && g.MPI() != nil {
		return true
	}
	return g.Job != nil && g.Job.Job != nil && slices.ContainsFunc(g.Job.Tasks, func(task events.Task) bool { return task.Name == pod.Role && task.Promised > 0 })
}

// mostToMeet returns the most of each resource that some of the pods, whose requests are given by role, could take to meet a minimum.
func mostToMeet(lacking Minimum, waiting map[string][]events.Resources) (sum events.Resources) {
	var names events.Resources
	for _, requests := range slices.Concat(slices.Collect(maps.Values(waiting))...) {
		names = names.Plus(requests, 1)
	}
	for _, amount := range names {
		var taken, others []int64
		for role, pods := range waiting {
			values := make([]int64, len(pods))
			for i, requests := range pods {
				values[i] = requests.Get(amount.Name)
			}
			slices.Sort(values)
			rest := max(0, len(values)-lacking.Roles[role])
			taken, others = append(taken, values[rest:]...), append(others, values[:rest]...)
		}
		slices.Sort(others)
		more := min(len(others), max(0, lacking.Least()-len(taken)))
		amount.Value = 0
		for _, value := range append(taken, others[len(others)-more:]...) {
			amount.Value += value
		}
		sum = sum.Plus(events.Resources{amount}, 1)
	}
	return sum
}
