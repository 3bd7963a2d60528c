package members_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/members"
	"github.com/muster-scheduler/muster/services/allocator/plan"
	"github.com/muster-scheduler/muster/services/allocator/snapshot"
	"github.com/muster-scheduler/muster/shared/cluster"
)

func TestMembersComeByRankAndThenByNumber(t *testing.T) {
	u := unplaced(group(3), pod("w-10"), pod("w-2"), pod("w-30", func(p *events.Pod) { p.Rank = 1 }), pod("w-0", bound), pod("w-1", gated))
	lacking, needed, why := u.Gather()
	check(t, "list", names(u), "w-30 w-2 w-10")
	check(t, "lacking", lacking.Total, 2)
	check(t, "needed", needed, true)
	check(t, "why", why, nil)
}

func TestSparesAreListedButNotNeeded(t *testing.T) {
	u := unplaced(group(1), pod("a", bound), pod("b"))
	_, needed, _ := u.Gather()
	check(t, "list", names(u), "b")
	check(t, "needed", needed, false)
}

func TestStrikeLeavesTheMembersThatGotNoNodeInOrder(t *testing.T) {
	u := unplaced(group(1), pod("a"), pod("b"), pod("c"), pod("d"), pod("e"))
	u.Gather()
	u.Strike([]string{"", "n1", "", "n2"})
	check(t, "list", names(u), "a c e")
}

func TestAMissingClaimStopsTheGangOnlyIfTheMinimumNeedsItsPod(t *testing.T) {
	claims := func(p *events.Pod) { p.Volumes = []events.ClaimRef{{Name: "data"}} }
	fault := &events.Reason{Cause: events.ClaimUnusable, Name: `PersistentVolumeClaim "data"`, Detail: "does not exist"}
	for minMember, want := range map[int]*events.Reason{1: nil, 2: fault} {
		u := unplaced(group(minMember), pod("a", claims), pod("b"))
		_, _, why := u.Gather()
		check(t, "why", why, want)
		check(t, "list", names(u), "b")
		check(t, "the claim's fault", u.ClaimFault, fault)
	}
}

func TestAGatedLauncherIsRequiredBeforeItHasAPod(t *testing.T) {
	u := unplaced(mpiGang(pod("a"))...)
	u.Gather()
	check(t, "list", names(u), "a (launcher)")
	check(t, "required", u.List[1].Required, true)
}

func TestALauncherInheritsTheRoomThatWasHeldForIt(t *testing.T) {
	held := &events.Placement{Group: object("group", "g"), Holds: []events.Hold{{Template: events.Template{Role: "launcher"}, Count: 1, Nodes: []string{"n2"}}}}
	u := unplaced(mpiGang(pod("a", bound), held, pod("l", func(p *events.Pod) { p.Launcher, p.Role = true, "launcher" }))...)
	_, needed, _ := u.Gather()
	check(t, "list", names(u), "l")
	check(t, "prefers", u.List[0].Prefer, "n2")
	check(t, "needed", needed, true)
}

func TestAPortionTakesWholeSubgroups(t *testing.T) {
	u := unplaced(pairs(1), pod("a", pair("x")), pod("b", pair("y")), pod("c", pair("x")), pod("d", pair("y")))
	u.Gather()
	check(t, "portion", u.Portion(1), 2)
	check(t, "list", names(u), "a c b d")
}

func TestHalfASubgroupDoesNotCount(t *testing.T) {
	_, _, why := unplaced(pairs(2), pod("a", pair("x"), bound), pod("b", pair("x")), pod("c", pair("y"))).Gather()
	check(t, "why", why, &events.Reason{Cause: events.TooFewSubgroups, Name: "pairs", Have: 1, Need: 2})
}

func TestAGangMayAskFor256KindsOfResource(t *testing.T) {
	for kinds, want := range map[int]*events.Reason{256: nil, 257: {Cause: events.TooLarge, Name: "kinds of resource", Need: 257, Have: 256}} {
		facts := []events.Event{group(1)}
		for i := range kinds {
			name := fmt.Sprint("kind-", i)
			facts = append(facts, pod(name, func(p *events.Pod) { p.Needs.Requests[0].Name = corev1.ResourceName(name) }))
		}
		_, _, why := unplaced(facts...).Gather()
		check(t, "why", why, want)
	}
}

func TestWhyNotReady(t *testing.T) {
	withServer := group(2)
	withServer.MinTaskMember = map[string]int{"server": 1}
	unsupported := func(p *events.Pod) { p.Needs.Unsupported = "field" }
	for name, c := range map[string]struct {
		facts []events.Event
		want  *events.Reason
	}{
		"bound and waiting pods both count": {[]events.Event{group(2), pod("a", bound), pod("b")}, nil},
		"a gated spare stops nothing":       {[]events.Event{group(1), pod("a"), pod("b", gated)}, nil},
		"pods are missing":                  {[]events.Event{group(3), pod("a"), pod("b", gated)}, &events.Reason{Cause: events.TooFewPods, Have: 2, Need: 3}},
		"a role is missing":                 {[]events.Event{withServer, pod("a"), pod("b")}, &events.Reason{Cause: events.TooFewPods, Name: "server", Need: 1}},
		"a needed pod is gated":             {[]events.Event{group(2), pod("a"), pod("b", gated)}, &events.Reason{Cause: events.SchedulingGates, Have: 1, Need: 2}},
		"the first unsupported pod is named": {
			[]events.Event{group(2), pod("w-10", unsupported), pod("w-2", unsupported)}, &events.Reason{Cause: events.Unsupported, Name: "field", Detail: "Pod w-2"},
		},
	} {
		_, gang := fold(c.facts)
		check(t, name, members.WhyNotReady(gang), c.want)
	}
}

func fold(facts []events.Event) (*cluster.State, *cluster.Gang) {
	state := cluster.New()
	state.Fold(events.Message{Events: facts})
	return state, state.Gangs[types.NamespacedName{Name: "g"}]
}

// unplaced begins the turn of the gang that the facts describe.
func unplaced(facts ...events.Event) *members.Unplaced {
	state, gang := fold(facts)
	p := plan.Follow(state, gang, plan.News{})
	p.ReopenHolds()
	return members.New(state, snapshot.New(state, nil), gang, &p)
}

// names has the role, in brackets, of a member that has no pod.
func names(u *members.Unplaced) string {
	var all []string
	for _, m := range u.List {
		if m.Pod != nil {
			all = append(all, m.Pod.Name)
		} else {
			all = append(all, "("+m.Role+")")
		}
	}
	return strings.Join(all, " ")
}

func group(minMember int) *events.PodGroup {
	return &events.PodGroup{Object: object("group", "g"), Queue: "q", MinMember: minMember}
}

// pairs is a PodGroup that needs so many subgroups of two.
func pairs(need int32) *events.PodGroup {
	g := group(2)
	g.Subgroups = []scheduling.SubGroupPolicySpec{{Name: "pairs", MatchLabelKeys: []string{"pair"}, SubGroupSize: new(int32(2)), MinSubGroups: &need}}
	return g
}

// mpiGang has one worker and a gated launcher.
func mpiGang(more ...events.Event) []events.Event {
	g, job := group(2), object("job", "g")
	g.Owner = &events.Owner{APIVersion: "kubeflow.org/v2beta1", Kind: "MPIJob", Name: job.Name, UID: job.UID}
	return append([]events.Event{g, &events.MPIJob{Object: job, Gated: true, Active: true, Workers: 1, Launcher: events.Template{Role: "launcher"}}}, more...)
}

func pod(name string, edits ...func(*events.Pod)) *events.Pod {
	p := &events.Pod{Object: object("pod", name), Group: "g", Template: events.Template{Needs: events.Needs{Requests: gpus(1)}}}
	for _, edit := range edits {
		edit(p)
	}
	return p
}

func bound(p *events.Pod) { p.Node = "n1" }
func gated(p *events.Pod) { p.Gated = true }

func pair(name string) func(*events.Pod) {
	return func(p *events.Pod) { p.Labels = map[string]string{"pair": name} }
}

func object(kind, name string) events.Object {
	return events.Object{UID: types.UID(kind + "/" + name), Name: name}
}

func gpus(count int64) events.Resources {
	return events.Resources{{Name: "nvidia.com/gpu", Value: count}}
}

func check[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}
