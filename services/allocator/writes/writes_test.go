package writes_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/writes"
	"github.com/muster-scheduler/muster/shared/cluster"
)

func object(name string) events.Object { return events.Object{UID: types.UID(name), Name: name} }

func group(name string, minMember int) *events.PodGroup {
	return &events.PodGroup{Object: object(name), MinMember: minMember}
}

// pod is a member of the gang that its first letter names.
func pod(name, node string) *events.Pod {
	return &events.Pod{Object: object(name), Group: name[:1], Node: node, Phase: corev1.PodPending}
}

func terminating(name string) *events.Pod {
	leaving := pod(name, "node")
	leaving.Deleting = true
	return leaving
}

func placement(gang string, pods ...types.UID) *events.Placement {
	plan := &events.Placement{Group: object(gang), MinMember: len(pods)}
	for _, uid := range pods {
		plan.Members = append(plan.Members, events.Assignment{Pod: uid, Node: "node"})
	}
	return plan
}

func fold(state *cluster.State, all ...events.Event) *cluster.Changes {
	return state.Fold(events.Message{Events: all})
}

func names(objects []events.Object) string {
	var all []string
	for _, each := range objects {
		all = append(all, each.Name)
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func TestBindsGoGangByGangAndByPriority(t *testing.T) {
	state, urgent, plan := cluster.New(), pod("c1", ""), placement("a", "a0", "a1")
	urgent.Priority = 1
	plan.Claims = []events.Preparation{{Pod: "a1", Claim: object("data")}}
	fold(state, group("a", 2), group("b", 1), group("c", 2), pod("a0", ""), pod("a1", ""), pod("b0", "node"), pod("b1", ""), pod("c0", ""), urgent)
	binds, _ := writes.Binds(maps.Keys(fold(state, placement("b", "b1"), plan, placement("c", "c0", "c1")).Assigned))

	var got []string
	for _, bind := range binds {
		got = append(got, fmt.Sprintf("%s of %s, at most %d, begun=%t, claims=%d", bind.Pod.Name, bind.Group.Name, bind.MaxMinMember, bind.Begun, len(bind.Claims)))
	}
	want := []string{
		"c1 of c, at most 2, begun=false, claims=0", "c0 of c, at most 2, begun=false, claims=0",
		"a0 of a, at most 2, begun=false, claims=0", "a1 of a, at most 2, begun=false, claims=1",
		"b1 of b, at most 1, begun=false, claims=0", // b runs, but its minimum may have been raised unseen
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyTheBindOfAPodThatWaitsAgainIsCalledOff(t *testing.T) {
	state := cluster.New()
	fold(state, group("a", 3), pod("a0", ""), pod("a1", ""), pod("a2", ""), placement("a", "a0", "a1", "a2"))
	binds, calledOff := writes.Binds(maps.Keys(fold(state, pod("a1", "node"), placement("a"), &events.Gone{UID: "a2"}).Assigned))
	if len(binds) > 0 || !slices.Equal(calledOff, []types.UID{"a0"}) {
		t.Errorf("got the binds %v, and %v called off", binds, calledOff)
	}
}

func TestEviction(t *testing.T) {
	victim := func(gang string, whole bool, grounds events.Grounds) events.Victim {
		return events.Victim{Group: object(gang), Pods: []types.UID{types.UID(gang + "0"), types.UID(gang + "1")}, Whole: whole, Grounds: grounds}
	}
	for name, c := range map[string]struct {
		victim                                events.Victim
		then                                  []events.Event
		wantPods, wantRegardless, wantUnbound string
	}{
		"an intact gang goes only for a complete plan": {victim: victim("v", true, events.Preempted), wantPods: "v0 v1"},
		"a gang that has lost a pod goes regardless": {
			victim: victim("v", true, events.Preempted), then: []events.Event{terminating("v0")}, wantPods: "v1", wantRegardless: "v1",
		},
		"spares never go regardless": {victim: victim("v", false, events.Reclaimed), then: []events.Event{terminating("v0")}, wantPods: "v1"},
		"nothing is left once all are on their way": {
			victim: victim("v", true, events.Preempted), then: []events.Event{terminating("v0"), &events.Gone{UID: "v1"}},
		},
		"a broken gang is released only while it lacks members": {victim: victim("p", true, events.Released), wantPods: "p0 p1", wantUnbound: "p2"},
		"a release that has begun is finished": {
			victim: victim("p", true, events.Released), then: []events.Event{terminating("p0")}, wantPods: "p1", wantRegardless: "p1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			state := cluster.New()
			fold(state, group("p", 3), pod("p0", "node"), pod("p1", "node"), pod("p2", ""), group("v", 2), pod("v0", "node"), pod("v1", "node"),
				&events.Placement{Group: object("p"), Victims: []events.Victim{c.victim}})
			fold(state, c.then...)
			got := writes.EvictionFor(state, state.Gangs[object("p").Key()])
			if names(got.Pods) != c.wantPods || names(got.Regardless) != c.wantRegardless || names(got.Unbound) != c.wantUnbound {
				t.Errorf("got %+v", got)
			}
			present := slices.DeleteFunc(slices.Clone(c.victim.Pods), func(uid types.UID) bool { return state.Pods[uid] == nil })
			if got.Group != object("p") || got.MaxMinMember < 3 || len(got.Victims) != 1 || !slices.Equal(got.Victims[0].Pods, present) {
				t.Errorf("the preemptor, or the pods that still take its room, are not named: %+v", got)
			}
		})
	}
}

func TestRollback(t *testing.T) {
	backingOff := func(rollback bool) *events.Placement {
		plan := placement("a", "a1", "a2")
		plan.Trouble = &events.Trouble{BackoffUntil: time.Unix(1, 0), Rollback: rollback}
		return plan
	}
	for name, c := range map[string]struct {
		then                  events.Event
		wantPods, wantUnbound string
	}{
		"only what the placement bound is deleted": {then: &events.Tick{}, wantPods: "a1", wantUnbound: "a2"},
		"a pod is not deleted twice":               {then: terminating("a1"), wantUnbound: "a2"},
		"a gang that has become whole stays":       {then: pod("a2", "node")},
		"so does one whose PodGroup has gone":      {then: &events.Gone{UID: "a"}},
		"a back-off alone deletes nothing":         {then: backingOff(false)},
	} {
		t.Run(name, func(t *testing.T) {
			state := cluster.New()
			fold(state, group("a", 3), pod("a0", "node"), pod("a1", "node"), pod("a2", ""), backingOff(true), c.then)
			if got := writes.RollbackOf(state.Gangs[object("a").Key()]); names(got.Pods) != c.wantPods || names(got.Unbound) != c.wantUnbound {
				t.Errorf("got %+v", got)
			}
		})
	}
}
