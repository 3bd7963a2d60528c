package shadow_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/shadow"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/services/allocator"
	"github.com/muster-scheduler/muster/services/gangadmission"
	"github.com/muster-scheduler/muster/services/watcher"
	"github.com/muster-scheduler/muster/shared/core"
)

const patience = 30 * time.Second

// stage has the node "big" with 8 GPUs and the node "small" with 4. The test plays Volcano.
type stage struct {
	*shadow.Shadow
	t     *testing.T
	now   time.Time
	lines []string
}

func newStage(t *testing.T) *stage {
	t.Helper()
	t.Parallel()
	s := &stage{t: t, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	cores := map[events.Service]core.New{events.Admission: gangadmission.NewCore, events.Allocator: allocator.NewCore}
	s.Shadow = shadow.New(cores, events.Settings{}, patience, func(d shadow.Difference) { s.lines = append(s.lines, d.String()) })
	s.Observe(s.now, append(facts(sim.Queue("root"), sim.Queue("default"), sim.Node("big", "gpu=8"), sim.Node("small", "gpu=4")), &events.Synced{}))
	return s
}

func facts(objects ...metav1.Object) (all []events.Event) {
	for _, object := range objects {
		object.SetUID(types.UID(object.GetName()))
		all = append(all, watcher.Project(object))
	}
	return all
}

// pods returns one pod of the gang for each node; "" leaves it unbound.
func pods(gang string, gpus int, nodes ...string) (all []metav1.Object) {
	for i, node := range nodes {
		pod := sim.Pod(fmt.Sprint(gang, "-", i), gang, "worker", fmt.Sprint("gpu=", gpus))
		pod.Spec.NodeName = node
		all = append(all, pod)
	}
	return all
}

func (s *stage) see(objects ...metav1.Object) { s.Observe(s.now, facts(objects...)) }

func (s *stage) submit(gang string, gpus, size int) {
	s.see(append(pods(gang, gpus, make([]string, size)...), sim.PodGroup(gang, size))...)
}

func (s *stage) wait(duration time.Duration) {
	end := s.now.Add(duration)
	for next := s.Deadline(); !next.IsZero() && !next.After(end); next = s.Deadline() {
		s.Observe(next, nil)
	}
	s.now = end
}

// expect takes a pattern for each line that was reported since the last call.
func (s *stage) expect(patterns ...string) {
	s.t.Helper()
	got := strings.Join(s.lines, "\n")
	if len(s.lines) != len(patterns) || !regexp.MustCompile(strings.Join(patterns, ".*\n.*")).MatchString(got) {
		s.t.Fatalf("reported:\n%s\nwant:\n%s", got, strings.Join(patterns, "\n"))
	}
	s.lines = nil
}

func TestAgreementIsOnlyCounted(t *testing.T) {
	s := newStage(t)
	s.submit("a", 4, 3)
	s.wait(patience / 2)
	s.see(pods("a", 4, "small")...)
	s.see(pods("a", 4, "small", "big", "big")...)
	s.wait(time.Hour)
	s.expect()
	if got, want := s.Summary.String(), "Summary: 1 same, 0 other-nodes, 0 would-wait, 0 would-bind"; !strings.HasPrefix(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOtherNodes(t *testing.T) {
	s := newStage(t)
	s.submit("a", 2, 2)
	s.see(pods("a", 2, "big", "small")...)
	s.expect(`other-nodes default/a: Volcano has started it on big, small\. Muster would have used small\.`)
}

func TestGangThatVolcanoLeavesWaitingIsReportedOnce(t *testing.T) {
	s := newStage(t)
	group := sim.PodGroup("a", 3)
	group.Status.Conditions = []scheduling.PodGroupCondition{{Type: scheduling.PodGroupUnschedulableType, Status: corev1.ConditionTrue, Message: "no\nroom"}}
	s.see(append(pods("a", 4, "", "", ""), group)...)
	s.wait(patience - time.Second)
	s.expect()
	s.wait(time.Hour)
	s.expect(`00:00:30Z would-bind default/a: .* 3 of its pods 30s ago, on big, small, and Volcano has not. It says "no\\nroom"`)
}

func TestGangThatMusterWouldKeepWaiting(t *testing.T) {
	s := newStage(t)
	s.see(sim.Queue("default", "gpu=4"))
	s.submit("a", 4, 2)
	s.see(pods("a", 4, "big")...)
	s.see(pods("a", 4, "big", "big")...)
	s.expect(`would-wait default/a: Volcano has started it. Muster would not have: .*ueue "default"`)
}

func TestPlacementIsNotReportedOnceItsRoomHasGone(t *testing.T) {
	s := newStage(t)
	s.submit("first", 8, 1)
	s.submit("second", 8, 1)
	s.see(pods("second", 8, "big")...)
	s.expect(`would-wait default/second`)
	s.wait(time.Hour)
	s.expect()
}

func TestRoomFreedInTheSameBreathIsNoDifference(t *testing.T) {
	s := newStage(t)
	s.see(append(pods("old", 8, "big"), sim.PodGroup("old", 1))...)
	s.submit("new", 8, 1)
	s.Observe(s.now, append(facts(pods("new", 8, "big")...), &events.Gone{UID: "old-0"}))
	s.expect()
	if s.Summary.Same != 1 {
		t.Errorf("got %s, want one that is the same", s.Summary)
	}
}

func TestGangSeenTooLateIsNotCompared(t *testing.T) {
	s := newStage(t)
	s.see(append(pods("a", 4, ""), sim.PodGroup("a", 2))...)
	s.see(pods("a", 4, "big", "big")...)
	s.expect()
	if s.Summary.Missed != 1 {
		t.Errorf("got %s, want one seen too late", s.Summary)
	}
}

func TestGroupThatVolcanoDoesNotAdmit(t *testing.T) {
	s := newStage(t)
	admitted := sim.PodGroup("admitted", 2)
	s.see(sim.PodGroup("pending", 2), admitted)
	admitted.Status.Phase = scheduling.PodGroupInqueue
	s.see(admitted)
	s.wait(time.Hour)
	s.expect(`would-admit default/pending`)
}

func TestJobSetIsOneGangThoughVolcanoHasAGroupForEachJob(t *testing.T) {
	s := newStage(t)
	set := &unstructured.Unstructured{}
	if err := set.UnmarshalJSON([]byte(`{"apiVersion": "jobset.x-k8s.io/v1alpha2", "kind": "JobSet", "metadata": {"namespace": "default", "name": "set"},
		"spec": {"replicatedJobs": [{"name": "worker", "replicas": 2, "template": {"spec": {"template": {"spec": {"schedulerName": "volcano"}}}}}]}}`)); err != nil {
		t.Fatal(err)
	}
	child := func(job, node string) []metav1.Object {
		group := sim.PodGroup("podgroup-"+job, 1)
		pod := sim.Pod(job+"-0", group.Name, "worker", "gpu=8")
		group.OwnerReferences = []metav1.OwnerReference{{APIVersion: "batch/v1", Kind: "Job", Name: job, UID: types.UID(job), Controller: new(true)}}
		pod.OwnerReferences, pod.Spec.NodeName = group.OwnerReferences, node
		pod.Labels = map[string]string{"jobset.sigs.k8s.io/jobset-name": "set", "jobset.sigs.k8s.io/jobset-uid": "set"}
		return []metav1.Object{group, pod}
	}
	s.see(append(child("a", ""), child("b", "")...)...)
	s.see(set)
	s.wait(time.Hour)
	s.expect()
	s.see(child("a", "big")...)
	s.expect(`would-wait default/podgroup-set: .* room for 1 of the 2 pods`)
	s.Observe(s.now, []events.Event{&events.Gone{UID: "set"}, &events.Gone{UID: "a-0"}, &events.Gone{UID: "b-0"}})
	s.wait(time.Hour)
	s.expect()
}
