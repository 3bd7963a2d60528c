package cluster

import (
	"maps"
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/resourcequota"
)

// maxMissing keeps sums from overflowing.
const maxMissing = 1 << 17

// missing is some like pods that a gang lacks, as far as they can be foreseen.
type missing struct {
	resourcequota.Pod
	count int
	// unseen is set if the gang has no pod to go by. The requests are then those of its whole minimum.
	unseen bool
}

// missingPods takes the pods that the gang lacks to be like one that it has, and of the same role if it can.
func (s *State) missingPods(gang *Gang) (all []missing) {
	lacking := gang.Lacking(func(pods Tally) int { return pods.Placeable() + pods[Blocked] })
	// The last of each role by name, and the last of the commonest role.
	samples := map[string]*Pod{}
	for _, pod := range gang.Pods {
		if old := samples[pod.Role]; old == nil || old.Name < pod.Name || (old.Name == pod.Name && old.UID < pod.UID) {
			samples[pod.Role] = pod
		}
	}
	var usual *Pod
	size := func(role string) int { return gang.Roles[role].Unbound() + gang.Roles[role].Placed() }
	for _, role := range slices.Sorted(maps.Keys(samples)) {
		if usual == nil || size(role) >= size(usual.Role) {
			usual = samples[role]
		}
	}
	rest := lacking.Least()
	for _, role := range slices.Sorted(maps.Keys(lacking.Roles)) {
		if sample := samples[role]; sample != nil {
			all = append(all, missing{Pod: s.describe(gang, sample.Pod), count: lacking.Roles[role]})
			rest -= lacking.Roles[role]
		}
	}
	if usual == nil {
		return []missing{{Pod: resourcequota.Pod{Requests: gang.Group.MinResources, PriorityClass: gang.Group.PriorityClass}, count: rest, unseen: true}}
	}
	return append(all, missing{Pod: s.describe(gang, usual.Pod), count: rest})
}

func (s *State) missingPromises(gang *Gang) (all []missing) {
	for _, promise := range gang.Promised() {
		all = append(all, missing{Pod: s.describe(gang, &events.Pod{Template: *promise.Template, Priority: s.Priority(gang)}), count: promise.Count})
	}
	return all
}

// missingAnnounced counts as one pod, since only their sum is known.
func (s *State) missingAnnounced(gang *Gang) []missing {
	all := events.Template{Needs: events.Needs{Requests: s.Announced(gang, nil)}}
	return []missing{{Pod: s.describe(gang, &events.Pod{Template: all, Priority: s.Priority(gang)}), count: 1}}
}

func (s *State) describe(gang *Gang, pod *events.Pod) resourcequota.Pod {
	peers := pod.Needs.Peers
	described := resourcequota.Pod{
		Requests: pod.Needs.Requests, Limits: pod.Limits, PriorityClass: s.className(gang, pod.Priority), Terminating: pod.Deadline > 0,
		CrossNamespace: resourcequota.CrossesNamespaces(slices.Concat(peers.Affinity, peers.AntiAffinity), peers.Preferred),
	}
	if len(pod.Limits) == 0 {
		described.Limits = described.Requests
	}
	return described
}

// unmade is what minResources has beyond the gang's pods. It tells of missing pods that are unlike them.
func (g *Gang) unmade() events.Resources {
	rest := g.Group.MinResources
	for _, pod := range g.Pods {
		rest = rest.Plus(pod.Needs.Requests, -1)
	}
	return rest
}

// QuotaCost is what a pod of a gang takes of a quota, as far as its fact tells.
func (s *State) QuotaCost(pod *Pod, quota *events.ResourceQuota) events.Resources {
	if pod.Gang.Group == nil || pod.Stage == Succeeded || pod.Stage == Failed {
		return nil
	}
	if described := s.describe(pod.Gang, pod.Pod); described.Matches(quota) {
		return described.Cost(quota)
	}
	return nil
}

// overResourceQuota returns the first quota that has no room for the missing pods, which request at least the unmade amounts, or nil.
func (s *State) overResourceQuota(gang *Gang, pods []missing, unmade events.Resources) *events.Reason {
	for _, quota := range s.quotas.of[gang.Key.Namespace] {
		var asks, atLeast events.Resources
		for _, like := range pods {
			if !like.Matches(quota) {
				continue
			}
			atLeast = resourcequota.Pod{Requests: unmade, Limits: unmade}.Cost(quota)
			if like.unseen {
				like.Requests = nil
			}
			asks = asks.Plus(like.Cost(quota), min(like.count, maxMissing))
		}
		left := resourcequota.Left(quota)
		for _, hard := range quota.Hard {
			if amount := max(asks.Get(hard.Name), atLeast.Get(hard.Name)); amount > max(0, left.Get(hard.Name)) {
				return resourcequota.Exceeded(quota, events.Amount{Name: hard.Name, Value: amount})
			}
		}
	}
	return nil
}
