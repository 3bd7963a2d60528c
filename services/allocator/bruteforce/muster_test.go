package bruteforce

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// patience lets the allocator go on from its quick search to the full one.
const patience = 3 * time.Second

var (
	settings = sim.Settings(blockKey, rackKey)
	ourGang  = types.NamespacedName{Namespace: sim.Namespace, Name: gangName}
)

// answer is what Muster made of a problem.
type answer struct {
	bound layout
	why   *events.Reason
	// greedyFits says whether the minimum is placed without any search.
	greedyFits bool
	replay     func() error
}

func askMuster(p *problem) answer {
	s, objects, members := sim.New(settings), p.clusterObjects(), p.memberObjects()
	for _, member := range slices.Concat(members...) {
		objects = append(objects, member)
	}
	s.Apply(objects...)
	a := answer{greedyFits: greedyFits(p, s.State), replay: s.Verify}
	s.Apply(p.podGroup())
	s.Advance(patience)
	a.why = s.State.Why(s.State.Gangs[ourGang])
	for kind := range members {
		for _, member := range members[kind] {
			name := sim.Get(s, member).Spec.NodeName
			if at := slices.IndexFunc(p.Nodes, func(n node) bool { return n.Name == name }); at >= 0 {
				a.bound[kind][at]++
			}
		}
	}
	return a
}

// greedyFits asks the placement package itself, since the allocator never leaves it without a budget.
func greedyFits(p *problem, state *cluster.State) bool {
	fleet := placement.NewFleet(state, settings.TopologyLabels)
	for name, n := range state.Nodes {
		fleet.Set(name, n)
	}
	fleet.Settle()
	for uid, running := range state.Pods {
		fleet.Census.Set(uid, placement.Occupant{Template: &running.Template, Namespace: running.Namespace, Node: running.Node})
	}
	reach := func(key string) *placement.Reach {
		found, err := fleet.ReachOf(hardTopology(key))
		if err != nil {
			panic(err)
		}
		return found
	}
	subgroups := map[string]*placement.Subgroup{}
	if p.Subgroups != nil {
		policy := &placement.SubgroupPolicy{Need: p.Subgroups.Min, Reach: reach(p.Subgroups.Within)}
		for _, part := range p.parts() {
			subgroups[part] = &placement.Subgroup{Policy: policy, Need: p.Subgroups.Size}
		}
	}
	given := &placement.Problem{
		Namespace: sim.Namespace, Minimum: cluster.Minimum{Total: p.MinMember, Roles: p.roleMinimums()},
		Quota: events.ResourcesOf(p.Capability.list(), 1<<62), Reach: reach(p.Within),
	}
	for _, member := range slices.SortedFunc(maps.Values(state.Gangs[ourGang].Pods), byPriority) {
		given.Members = append(given.Members, placement.Member{
			Template: &member.Template, Shape: member.Shape, Priority: member.Priority, Subgroup: subgroups[member.Labels[partKey]],
		})
	}
	return fleet.PlaceMinimum(given).Nodes != nil
}

func byPriority(a, b *cluster.Pod) int {
	return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Name, b.Name))
}
