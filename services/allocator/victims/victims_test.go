package victims_test

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
)

func TestWhoIsPreempted(t *testing.T) {
	young := func(p *events.Pod) { p.Since = noon.Add(-time.Minute) }
	protected := func(p *events.Pod) { p.Protected = true }
	launcher := func(p *events.Pod) { p.Launcher = true }
	master := func(p *events.Pod) { p.Role = "master" }
	for name, c := range map[string]struct {
		wants   int64
		running []gang
		evicts  string
	}{
		"nobody of equal priority":         {1, []gang{{name: "a", pods: 1, priority: 10}}, ""},
		"nobody if all are too little":     {3, []gang{{name: "a", pods: 2}}, ""},
		"no protected gang":                {1, []gang{{name: "a", pods: 2, spares: 1, protected: true}}, ""},
		"no gang that has a protected pod": {1, []gang{{name: "a", pods: 2, last: protected}}, ""},
		"a gang with no spares goes whole": {1, []gang{{name: "a", pods: 2}}, "a-0 a-1"},
		"and so does one with too few":     {2, []gang{{name: "a", pods: 3, spares: 1}}, "a-0 a-1 a-2"},
		"the last spares":                  {2, []gang{{name: "a", pods: 4, spares: 3}}, "a-2 a-3"},
		"but not a launcher":               {1, []gang{{name: "a", pods: 3, spares: 1, last: launcher}}, "a-1"},
		"nor the only pod of a role":       {1, []gang{{name: "a", pods: 3, spares: 1, last: master}}, "a-1"},
		"a lower gang before a spare":      {1, []gang{{name: "a", pods: 1}, {name: "b", pods: 2, spares: 1, priority: 5}}, "a-0"},
		"a spare before an equal gang":     {1, []gang{{name: "a", pods: 1}, {name: "b", pods: 2, spares: 1}}, "b-1"},
		"the lower gang, though larger":    {1, []gang{{name: "a", pods: 2}, {name: "b", pods: 1, priority: 5}}, "a-0 a-1"},
		"of equals, the smaller":           {1, []gang{{name: "a", pods: 1}, {name: "b", pods: 2}}, "a-0"},
		"and then the younger":             {1, []gang{{name: "a", pods: 1, last: young}, {name: "b", pods: 1}}, "a-0"},
	} {
		check(t, name, evict(newPicker(c.wants, c.running)), c.evicts)
	}
}

func TestAQueueReclaimsOnlyItsShareButFromAnyPriority(t *testing.T) {
	// Two queues of equal weight are each entitled to 4 of the 8 GPUs.
	running := []gang{{name: "a", queue: "theirs", pods: 8, spares: 7, priority: 100}}
	check(t, "within its share", evict(newPicker(4, running)), "a-4 a-5 a-6 a-7")
	check(t, "beyond its share", evict(newPicker(5, running)), "")
	check(t, "from an unreclaimable queue", evict(newPicker(1, running, queue("theirs", events.QueuePolicy{Unreclaimable: true}))), "")
}

func TestAWholeGangMayTakeItsQueueBelowItsShareButNotItsGuarantee(t *testing.T) {
	running := []gang{{name: "a", queue: "theirs", pods: 6}, {name: "b", pods: 2, priority: 10}}
	check(t, "with no guarantee", evict(newPicker(1, running)), "a-0 a-1 a-2 a-3 a-4 a-5")
	check(t, "with one", evict(newPicker(1, running, queue("theirs", events.QueuePolicy{Guarantee: gpus(1)}))), "")
}

func TestAPodIsSafeForItsMinimumRunTime(t *testing.T) {
	p := newPicker(1, []gang{{name: "a", pods: 1}})
	p.MinRunTime = 90 * time.Minute
	check(t, "too early", evict(p), "")
	check(t, "retry at", p.RetryAt, noon.Add(30*time.Minute))

	p = newPicker(1, []gang{{name: "a", pods: 1}})
	p.MinRunTime = time.Hour
	check(t, "just in time", evict(p), "a-0")
}

func TestASpareMemberIsNotWorthAWholeGang(t *testing.T) {
	p := newPicker(1, []gang{{name: "a", pods: 1}})
	p.SparesOnly = true
	check(t, "evicted", evict(p), "")
}

func TestASpareThatAnotherPlanEvictsIsNotCountedTwice(t *testing.T) {
	p := newPicker(1, []gang{{name: "a", pods: 3, spares: 1}})
	doom(p, "pod/a-2")
	check(t, "evicted", evict(p), "a-0 a-1")
}

func TestADisruptionBudgetCountsPlannedEvictions(t *testing.T) {
	running := []gang{{name: "a", pods: 4, spares: 3}, {name: "b", pods: 2, priority: 5}}
	budget := &events.DisruptionBudget{Object: object("budget", "a"), Allowed: 2, Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"gang": "a"}}}
	check(t, "within the budget", evict(newPicker(2, running, budget)), "a-2 a-3")

	p := newPicker(2, running, budget)
	doom(p, "pod/a-3", "pod/a-2")
	check(t, "once another plan has spent it", evict(p), "b-0 b-1")
}

func TestReturnTakesAUnitOffThePlan(t *testing.T) {
	p := newPicker(3, []gang{{name: "a", pods: 2, spares: 1}, {name: "b", pods: 2}, {name: "c", pods: 4, priority: 10}})
	spare := events.Victim{Group: object("group", "a"), Pods: []types.UID{"pod/a-1"}, Grounds: events.Preempted}
	whole := events.Victim{Group: object("group", "b"), Pods: []types.UID{"pod/b-0", "pod/b-1"}, Whole: true, Grounds: events.Preempted}
	evict(p)
	check(t, "victims", p.Victims(), []events.Victim{spare, whole})

	p.Return(p.Taken()[1])
	check(t, "victims after Return", p.Victims(), []events.Victim{spare})
	check(t, "b-0 runs", p.Runs(p.State.Pods["pod/b-0"]), true)
}
