package reservations_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/internal/sim/simtest"
	"github.com/muster-scheduler/muster/shared/core"
)

const busyNodes = 8

// busyCluster has nodes of one GPU, and a queue of weight 7 that always has jobs waiting. They run for an hour at the median, and at most twelve.
type busyCluster struct {
	*sim.Sim
	random  *rand.Rand
	jobs    map[string][]metav1.Object
	ends    core.Alarms[string]
	started map[string]time.Time
	// worked is the time that the queue's jobs have been given.
	worked time.Duration
}

func newBusyCluster(seed uint64) *busyCluster {
	c := &busyCluster{Sim: sim.New(sim.Settings()), random: rand.New(rand.NewPCG(seed, 16)), jobs: map[string][]metav1.Object{}, started: map[string]time.Time{}}
	busy := sim.Queue("busy")
	busy.Spec.Weight = busyNodes - 1
	c.Apply(busy, sim.Queue("small"))
	for i := range busyNodes {
		c.Apply(sim.Node(fmt.Sprint("n", i), "gpu=1"))
	}
	c.OnDecision = func(decision events.Event) {
		plan, is := decision.(*events.Placement)
		if !is || len(plan.Members) == 0 || !c.started[plan.Group.Name].IsZero() {
			return
		}
		if c.started[plan.Group.Name] = c.Now(); c.jobs[plan.Group.Name] != nil {
			length := time.Duration(min(math.Exp(c.random.NormFloat64()), 12) * float64(time.Hour))
			c.ends.Set(plan.Group.Name, c.Now().Add(length))
			c.worked += length
		}
	}
	return c
}

func gangOf(name, queue string, size int) []metav1.Object {
	group := sim.PodGroup(name, size)
	group.Spec.Queue = queue
	objects := []metav1.Object{group}
	for i := range size {
		objects = append(objects, sim.Pod(fmt.Sprint(name, "-", i), name, "", "gpu=1"))
	}
	return objects
}

// run lets so much time pass, or less if a gang of this name starts.
func (c *busyCluster) run(length time.Duration, until string) {
	for end := c.Now().Add(length); c.Now().Before(end) && c.started[until].IsZero(); {
		for len(c.jobs) < busyNodes+2 {
			name := fmt.Sprint("job-", c.random.Uint32())
			c.jobs[name] = gangOf(name, "busy", 1)
			c.Apply(c.jobs[name]...)
		}
		next := core.Earlier(core.Earlier(end, c.ends.Next()), c.Now().Add(15*time.Minute))
		c.Advance(max(0, next.Sub(c.Now())))
		for _, name := range slices.Sorted(maps.Keys(c.ends.Ring(c.Now()))) {
			c.Delete(c.jobs[name]...)
			delete(c.jobs, name)
		}
	}
}

func TestLargeGangOfSmallQueueStarts(t *testing.T) {
	t.Parallel()
	for seed := range simtest.Seeds(10) {
		for _, size := range []int{busyNodes / 2, busyNodes} {
			c := newBusyCluster(seed)
			c.run(3*time.Hour, "")
			begin := c.Now()
			c.Apply(gangOf("large", "small", size)...)
			if c.run(48*time.Hour, "large"); c.started["large"].IsZero() {
				t.Errorf("seed %d: a gang of %d has not started in two days", seed, size)
			}
			t.Logf("seed %d: a gang of %d waited %s", seed, size, c.Now().Sub(begin).Round(time.Minute))
		}
	}
}

func TestNoTenantIdlesTheCluster(t *testing.T) {
	t.Parallel()
	const days = 3
	for name, tenant := range map[string]struct {
		gangs int
		every time.Duration
	}{"one gang": {1, days * 24 * time.Hour}, "several": {3, days * 24 * time.Hour}, "resubmits": {1, time.Hour}, "resubmits several": {3, 30 * time.Minute}} {
		c := newBusyCluster(1)
		c.Apply(gangOf("endless", "small", 1)...)
		for round := range int(days * 24 * time.Hour / tenant.every) {
			var objects []metav1.Object
			for i := range tenant.gangs {
				objects = append(objects, gangOf(fmt.Sprint("whole-", round, "-", i), "small", busyNodes)...)
			}
			c.Apply(objects...)
			c.run(tenant.every, "")
			c.Delete(objects...)
		}
		part := c.worked.Hours() / (days * 24 * (busyNodes - 1))
		if t.Logf("%s: %.2f", name, part); part < 0.9 {
			t.Errorf("%s: the other queue got %.0f%% of its share", name, 100*part)
		}
	}
}
