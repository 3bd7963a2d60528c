package watcher

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// unclaimed keeps a native PodGroup out of the log until one of Muster's pods joins it.
// Such a group names no scheduler, and those of the others are none of Muster's business.
type unclaimed struct {
	groups map[types.UID]projection
	byName map[types.NamespacedName]types.UID
	// joined has the native group of each of Muster's pods that names one, and members counts those pods.
	joined  map[types.UID]types.NamespacedName
	members cluster.Counts[types.NamespacedName]
}

func newUnclaimed() unclaimed {
	return unclaimed{groups: map[types.UID]projection{}, byName: map[types.NamespacedName]types.UID{}, joined: map[types.UID]types.NamespacedName{}}
}

// withhold is told of each change to a native group that the log does not have. It reports whether that is to stay so.
func (u *unclaimed) withhold(uid types.UID, now projection) bool {
	if old := u.groups[uid].fact; old != nil && u.byName[old.Identity().Key()] == uid {
		delete(u.byName, old.Identity().Key())
	}
	delete(u.groups, uid)
	if now.fact == nil || u.members[now.fact.Identity().Key()] > 0 {
		return false
	}
	u.groups[uid], u.byName[now.fact.Identity().Key()] = now, uid
	return true
}

// forgetGroups comes before a new list of them.
func (u *unclaimed) forgetGroups() {
	clear(u.groups)
	clear(u.byName)
}

// claim is told of each change to any object. It returns the group, if any, that a pod has so claimed.
func (u *unclaimed) claim(uid types.UID, fact events.Fact) projection {
	if name, was := u.joined[uid]; was {
		u.members.Add(name, -1)
		delete(u.joined, uid)
	}
	pod, is := fact.(*events.Pod)
	if !is || !events.IsNativeGroup(pod.Group) {
		return projection{}
	}
	name := types.NamespacedName{Namespace: pod.Namespace, Name: pod.Group}
	u.joined[uid] = name
	u.members.Add(name, +1)
	return u.groups[u.byName[name]]
}
