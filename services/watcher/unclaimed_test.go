package watcher

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	native "k8s.io/api/scheduling/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
)

func TestOnlyTheNativeGroupsOfOurPodsAreLogged(t *testing.T) {
	group := func(uid types.UID) events.Fact {
		return Project(&native.PodGroup{ObjectMeta: metav1.ObjectMeta{UID: uid, Name: "g"}})
	}
	pod := func(uid types.UID, scheduler string) events.Fact {
		return Project(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: uid}, Spec: corev1.PodSpec{
			SchedulerName: scheduler, NodeName: "n", SchedulingGroup: &corev1.PodSchedulingGroup{PodGroupName: new("g")},
		}})
	}
	first, second, ours, theirs := group("first"), group("second"), pod("ours", events.SchedulerName), pod("theirs", corev1.DefaultSchedulerName)
	namesake := Project(&scheduling.PodGroup{ObjectMeta: metav1.ObjectMeta{UID: "volcano", Name: "g"}})

	type step func(*outbox)
	put := func(fact events.Fact) step {
		return func(o *outbox) { p, _ := measure(fact); o.put(fact.Subject(), fact.Identity().UID, p) }
	}
	remove := func(fact events.Fact) step {
		return func(o *outbox) { o.put(fact.Subject(), fact.Identity().UID, projection{}) }
	}
	list := func(facts ...events.Fact) step {
		all := map[types.UID]projection{}
		for _, fact := range facts {
			all[fact.Identity().UID], _ = measure(fact)
		}
		return func(o *outbox) { o.replace(events.NativeGroupSubject, all) }
	}
	for name, c := range map[string]struct {
		logged []events.Fact
		steps  []step
		want   string
	}{
		"not one with no pod":             {nil, []step{put(first)}, "[]"},
		"nor another scheduler's":         {nil, []step{put(first), put(theirs)}, "[]"},
		"the group comes first":           {nil, []step{put(first), put(ours)}, "[first]"},
		"the pod comes first":             {nil, []step{put(ours), list(first)}, "[first]"},
		"it outlasts its pods":            {nil, []step{put(first), put(ours), remove(ours), list(first)}, "[first]"},
		"and a watcher":                   {[]events.Fact{first}, []step{list(first)}, "[first]"},
		"its successor is claimed too":    {nil, []step{put(first), put(ours), remove(first), put(second)}, "[second]"},
		"unless the pods have gone":       {nil, []step{put(first), put(ours), put(ours), remove(ours), list(second)}, "[]"},
		"a deleted one does not return":   {nil, []step{put(first), remove(first), put(ours)}, "[]"},
		"nor one that a list lacks":       {nil, []step{put(first), list(), put(ours)}, "[]"},
		"an absent API spares the others": {[]events.Fact{namesake, first}, []step{list()}, "[volcano]"},
	} {
		out := newOutbox(c.logged, 0)
		for _, step := range c.steps {
			step(out)
		}
		var groups []types.UID
		for _, fact := range c.logged {
			groups = append(groups, fact.Identity().UID)
		}
		for _, event := range out.take() {
			switch event := event.(type) {
			case *events.PodGroup:
				groups = append(groups, event.UID)
			case *events.Gone:
				groups = slices.DeleteFunc(groups, func(uid types.UID) bool { return uid == event.UID })
			}
		}
		if got := fmt.Sprint(groups); got != c.want {
			t.Errorf("%s: the log has %s, want %s", name, got, c.want)
		}
	}
}
