package cluster

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
)

// A LeaderWorkerSet's controller sums only the requests that its templates spell out, and GPUs are mostly given as
// limits alone. So where a replica's leader starts before its workers, the pods tell what the replica takes.

// replica is what the unfinished pods of a gang say of it.
type replica struct {
	// size counts the leader too.
	size int
	// leader and worker are the most that a pod of each sort requests.
	leader, worker events.Resources
	// leaderWaits and workerIsBound hold together only while the workers of a deleted leader have yet to go.
	leaderWaits, workerIsBound bool
}

// leaderFirst returns the replica of a gang whose minimum leaves out its workers. Its size is 0 for any other gang.
func (g *Gang) leaderFirst() (r replica) {
	if !g.ofLeader() {
		return r
	}
	for _, pod := range g.Pods {
		if pod.ReplicaSize <= g.Group.MinMember || pod.Stage == Succeeded || pod.Stage == Failed {
			continue
		}
		if r.workerIsBound = r.workerIsBound || (!pod.Head && pod.Node != ""); pod.Stage == Leaving {
			continue
		}
		if r.size = max(r.size, min(pod.ReplicaSize, maxSummed)); pod.Head {
			r.leader, r.leaderWaits = most(r.leader, pod.Needs.Requests), r.leaderWaits || pod.Stage == Waiting
		} else {
			r.worker = most(r.worker, pod.Needs.Requests)
		}
	}
	return r
}

// ofLeader reports whether a pod owns the PodGroup, as a replica's leader does.
func (g *Gang) ofLeader() bool {
	owner := g.Group.Owner
	return owner != nil && owner.Kind == "Pod" && owner.APIVersion == "v1" && g.Group.Name != events.AutomaticGroupName(owner.UID)
}

// followLeader gives a replica whose leader starts first a minResources for all its pods.
func (g *Gang) followLeader() {
	if r := g.leaderFirst(); r.size > 0 {
		g.replica = true
		g.amend(r.complete(*g.Group))
	}
}

func (r replica) complete(group events.PodGroup) *events.PodGroup {
	// Until there is a worker, it is taken to be like the leader in what the PodGroup leaves out.
	unlisted := slices.DeleteFunc(slices.Clone(r.leader), func(a events.Amount) bool { return group.MinResources.Get(a.Name) > 0 })
	expected := group.MinResources.Plus(unlisted, r.size)
	group.MinResources = expected
	// Beside its predecessor's workers, a leader would seem to have started already. Its own get their names, and cannot come sooner.
	if r.leaderWaits && r.workerIsBound {
		group.MinMember = r.size + 1
		return &group
	}
	if r.leader == nil || r.worker == nil {
		return &group
	}
	group.MinResources = r.leader.Plus(r.worker, r.size-1)
	// More leaders may have started than have room for such workers. These start together, or the replicas could each get some.
	if !expected.Covers(group.MinResources) {
		group.MinMember = r.size
	}
	return &group
}

func most(a, b events.Resources) events.Resources {
	return a.Plus(slices.DeleteFunc(b.Plus(a, -1), func(excess events.Amount) bool { return excess.Value < 0 }), 1)
}
