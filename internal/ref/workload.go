package ref

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// The labels by which pods show the workload above their PodGroup's owner.
const (
	SetNameLabel    = "leaderworkerset.sigs.k8s.io/name"
	ReplicaLabel    = "leaderworkerset.sigs.k8s.io/group-index"
	RayClusterLabel = "ray.io/cluster"
)

// RaySubmitterRole is that of the one pod of a RayJob that is no part of its cluster.
const RaySubmitterRole = "submittergroup"

// replicaMark is in no name of a LeaderWorkerSet.
const replicaMark = ":"

// Whole leaves out the replica, as in "leaderworkerset/chat:2".
func (r Ref) Whole() Ref {
	if r.Kind == LeaderWorkerSet {
		r.Name, _, _ = strings.Cut(r.Name, replicaMark)
	}
	return r
}

// Names are all that one gang goes by, from the object that its user wrote down to its PodGroup.
type Names []Ref

// Of names a gang by the object that its user wrote, as far as the log shows that.
func Of(gang *cluster.Gang) Ref { return NamesOf(gang)[0] }

// NamesOf costs the same for a gang of any size.
func NamesOf(gang *cluster.Gang) (names Names) {
	if set := gang.PartOf(); set != nil {
		names = OfJobSet(set)
	}
	if owner := ownerOf(gang); owner != nil {
		names = append(names, around(OfOwner(*owner), labelsOf(gang, owner))...)
	}
	return append(names, OfGroup(gang.Key.Name))
}

// OfJobSet puts the JobSet's owner first, such as a TrainJob.
func OfJobSet(set *events.JobSet) (names Names) {
	if set.Owner != nil {
		names = Names{OfOwner(*set.Owner)}
	}
	return append(names, Ref{jobSet, set.Name})
}

func ownerOf(gang *cluster.Gang) *events.Owner {
	if gang.Group != nil {
		return gang.Group.Owner
	}
	for _, pod := range gang.Pods {
		if pod.Automatic != nil { // the same for all of them
			return &pod.Automatic.Owner
		}
	}
	return nil
}

// labelsOf returns those of the owner if that is a member, or else of any that the same controller has made.
func labelsOf(gang *cluster.Gang, owner *events.Owner) map[string]string {
	if leader := gang.Pods[owner.UID]; leader != nil {
		return leader.Labels
	}
	for _, pod := range gang.Pods {
		if pod.Role != RaySubmitterRole {
			return pod.Labels
		}
	}
	return nil
}

// around returns the owner of a PodGroup with the objects above and below it. Labels count only if they lead to the owner's name.
func around(owner Ref, labels map[string]string) Names {
	set, replica := labels[SetNameLabel], labels[ReplicaLabel]
	switch {
	case (owner.Kind == Pod || owner.Kind == statefulSet) && set != "" && owner.Name == set+"-"+replica:
		return Names{{LeaderWorkerSet, set + replicaMark + replica}, owner}
	case owner.Kind == statefulSet && owner.Name == set: // that of the leaders, if the controller makes no PodGroups
		return Names{{LeaderWorkerSet, set}, owner}
	case owner.Kind == replicaSet:
		if name, hashed := strings.CutSuffix(owner.Name, "-"+labels[appsv1.DefaultDeploymentUniqueLabelKey]); hashed {
			return Names{{deployment, name}, owner}
		}
	case owner.Kind == rayJob && labels[RayClusterLabel] != "":
		return Names{owner, {rayCluster, labels[RayClusterLabel]}}
	}
	return Names{owner}
}

// OfDeployment reports whether the gang is a revision of a Deployment.
func (n Names) OfDeployment() bool { return n[0].Kind == deployment }

// OfRayJob reports whether the gang is a RayJob's.
func (n Names) OfRayJob() bool { return n[0].Kind == rayJob }

// Update keeps the names that pods gave once those have gone.
func (n Names) Update(gang *cluster.Gang) Names {
	if now := NamesOf(gang); len(now) >= len(n) {
		return now
	}
	return n
}

// Include reports whether a user who gives the target may mean this gang.
func (n Names) Include(target Ref) bool { return slices.ContainsFunc(n, target.Covers) }
