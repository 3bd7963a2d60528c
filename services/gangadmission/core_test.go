package gangadmission_test

import (
	"fmt"
	"testing"
	"time"

	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/services/gangadmission"
	"github.com/muster-scheduler/muster/shared/core"
)

// group is in the queue "team", and has no pods.
func group(name string, gpus int) *scheduling.PodGroup {
	g := sim.PodGroup(name, 1)
	g.Spec.Queue, g.Spec.MinResources = "team", new(sim.Resources(fmt.Sprint("gpu=", gpus)))
	return g
}

func urgent(g *scheduling.PodGroup) *scheduling.PodGroup {
	g.Spec.PriorityClassName = "high"
	return g
}

// arrive applies objects one after another.
func arrive(s *sim.Sim, objects ...metav1.Object) {
	for _, object := range objects {
		s.Apply(object)
	}
}

func team(edit func(*scheduling.Queue)) *scheduling.Queue {
	queue := sim.Queue("team", "gpu=4")
	edit(queue)
	return queue
}

func fifo() *scheduling.Queue {
	return team(func(q *scheduling.Queue) { q.Spec.DequeueStrategy = scheduling.DequeueStrategyFIFO })
}

func turnOnEviction(s *sim.Sim) {
	settings := sim.Settings()
	settings.Evict = true
	s.Configure(settings)
}

// addBacklog admits gangs of the given size that have no pods yet.
func addBacklog(s *sim.Sim, gangs, size int) {
	s.Apply(sim.Queue("team"))
	for i := range gangs {
		g := sim.PodGroup(fmt.Sprint("backlog-", i), size)
		g.Spec.Queue = "team"
		s.Apply(g)
	}
}

// Each case starts from one node with 2 GPUs and a queue "team" with a capability of 4, and asks what becomes of the group g.
func TestAdmission(t *testing.T) {
	const admitted events.Cause = ""
	for name, test := range map[string]struct {
		play func(*sim.Sim)
		want events.Cause
	}{
		"the cluster's size is no limit": {func(s *sim.Sim) { arrive(s, group("g", 4)) }, admitted},
		"the capability is":              {func(s *sim.Sim) { arrive(s, group("g", 5)) }, events.OverQuota},
		"so is a parent's capability": {func(s *sim.Sim) {
			arrive(s, sim.Queue("parent", "gpu=2"), team(func(q *scheduling.Queue) { q.Spec.Parent, q.Spec.Capability = "parent", nil }), group("g", 3))
		}, events.OverQuota},
		"a raised capability admits": {func(s *sim.Sim) { arrive(s, group("g", 5), sim.Queue("team", "gpu=5")) }, admitted},
		"a closed queue admits nothing": {func(s *sim.Sim) {
			arrive(s, team(func(q *scheduling.Queue) { q.Status.State = scheduling.QueueStateClosed }), group("g", 1))
		}, events.QueueNotOpen},

		"an admitted group is charged": {func(s *sim.Sim) { arrive(s, group("first", 3), group("g", 2)) }, events.OverQuota},
		"the charge outlasts a change to the queues": {func(s *sim.Sim) {
			arrive(s, group("first", 3), sim.Queue("another"), group("g", 2))
		}, events.OverQuota},
		"the charge ends with the group": {func(s *sim.Sim) { arrive(s, group("first", 3), group("g", 2)); s.Delete(group("first", 3)) }, admitted},
		"a restart does not prolong the charge": {func(s *sim.Sim) {
			arrive(s, group("first", 3), group("g", 2))
			s.Advance(40 * time.Second)
			s.Restart()
			s.Advance(21 * time.Second)
		}, admitted},

		"a group passes one that does not fit": {func(s *sim.Sim) { arrive(s, group("first", 3), group("large", 2), group("g", 1)) }, admitted},
		"in a fifo queue it does not":          {func(s *sim.Sim) { arrive(s, fifo(), group("first", 3), group("large", 2), group("g", 1)) }, events.NotFirst},
		"in a fifo queue it moves up": {func(s *sim.Sim) {
			arrive(s, fifo(), group("first", 3), group("large", 2), group("g", 1))
			s.Delete(group("large", 2))
		}, admitted},
		"freed quota goes to the earlier group": {func(s *sim.Sim) {
			arrive(s, group("first", 4), group("second", 3), group("g", 3))
			s.Delete(group("first", 4))
		}, events.OverQuota},
		"freed quota goes to a higher priority first": {func(s *sim.Sim) {
			arrive(s, group("first", 4), group("second", 3), urgent(group("g", 3)))
			s.Delete(group("first", 4))
		}, admitted},

		"without eviction a priority frees nothing":  {func(s *sim.Sim) { arrive(s, group("first", 4), urgent(group("g", 4))) }, events.OverQuota},
		"with eviction a lower priority counts free": {func(s *sim.Sim) { turnOnEviction(s); arrive(s, group("first", 4), urgent(group("g", 4))) }, admitted},
		"with eviction an equal priority does not":   {func(s *sim.Sim) { turnOnEviction(s); arrive(s, group("first", 4), group("g", 4)) }, events.OverQuota},

		"a full backlog keeps a group back":          {func(s *sim.Sim) { addBacklog(s, 10, 500); arrive(s, group("g", 3)) }, events.Backlog},
		"one huge gang does not fill the backlog":    {func(s *sim.Sim) { addBacklog(s, 1, 8000); arrive(s, group("g", 3)) }, admitted},
		"a group that fits the cluster passes it":    {func(s *sim.Sim) { addBacklog(s, 10, 500); arrive(s, group("g", 2)) }, admitted},
		"a group of higher priority passes it":       {func(s *sim.Sim) { addBacklog(s, 10, 500); arrive(s, urgent(group("g", 3))) }, admitted},
		"a group whose pods exist already passes it": {func(s *sim.Sim) { addBacklog(s, 10, 500); arrive(s, sim.Pod("g-0", "g", ""), group("g", 3)) }, admitted},
		"a backlog that shrinks lets the next one in": {func(s *sim.Sim) {
			addBacklog(s, 10, 500)
			arrive(s, group("g", 3))
			s.Delete(sim.PodGroup("backlog-0", 0))
			s.Advance(5 * time.Second)
		}, admitted},
	} {
		t.Run(name, func(t *testing.T) {
			s := sim.NewWith(sim.Settings(), map[events.Service]core.New{events.Admission: gangadmission.NewCore})
			s.Apply(sim.Node("a", "gpu=2"), sim.Queue("team", "gpu=4"), &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "high"}, Value: 10})
			test.play(s)
			g, got := s.State.Gangs[types.NamespacedName{Namespace: sim.Namespace, Name: "g"}], admitted
			if !g.Admitted() {
				got = g.Phase.Why.Cause
			}
			if got != test.want {
				t.Errorf("g has the phase %s, want the cause %q", events.JSON(g.Phase), test.want)
			}
			if err := s.Verify(); err != nil {
				t.Error(err)
			}
		})
	}
}
