package jobcontroller

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// longLine is the core alone, with many jobs of one pod under a quota.
type longLine struct {
	*controller
	quota events.ResourceQuota
	jobs  []*events.Job
	// folded counts the events.
	folded int
}

func amounts(cpu, memory int) events.Resources {
	return events.Resources{{Name: corev1.ResourceRequestsCPU, Value: int64(cpu)}, {Name: corev1.ResourceRequestsMemory, Value: int64(memory)}}
}

// newLongLine has jobs of mixed sizes. Every seventh is not admitted.
func newLongLine(size int) *longLine {
	state := cluster.New()
	l := &longLine{controller: NewCore(state, events.Settings{}).(*controller)}
	l.quota = events.ResourceQuota{Object: events.Object{UID: "quota", Namespace: "lab", Name: "team"}, Hard: amounts(10, 40)}
	state.Fold(events.Message{Time: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), Events: []events.Event{&events.Synced{}, new(l.quota)}})
	var all []events.Event
	for i := range size {
		name := fmt.Sprintf("job-%05d", i)
		job := &events.Job{
			Object: events.Object{UID: types.UID(name), Namespace: "lab", Name: name}, Kind: events.KindVolcano, Generation: 1, Created: state.Now,
			Minimum: 1, Tasks: []events.Task{{Name: "w", Replicas: 1}},
		}
		l.jobs = append(l.jobs, job)
		group := &events.PodGroup{
			Object: events.Object{UID: "group-" + job.UID, Namespace: "lab", Name: name}, MinMember: 1,
			Owner: &events.Owner{APIVersion: "batch.volcano.sh/v1alpha1", Kind: "Job", Name: name, UID: job.UID},
		}
		all = append(all, job, group, &events.Quote{Job: job.Object, Generation: 1, Costs: map[string]events.TaskCosts{"team": {"w": amounts(1+i%3, 1+i%11)}}})
		if i%7 != 6 {
			all = append(all, &events.Phase{Group: group.Object, Phase: scheduling.PodGroupInqueue})
		}
	}
	l.fold(0, all...)
	l.fold(doubtFor, &events.Tick{Service: events.Jobs})
	return l
}

// fold lets some time pass, and the core come to rest.
func (l *longLine) fold(pause time.Duration, all ...events.Event) {
	for now := l.state.Now.Add(pause); len(all) > 0; all = l.Decide() {
		l.folded += len(all)
		l.Observe(l.state.Fold(events.Message{Time: now, Events: all}))
	}
}

// drain ends each admitted job when its turn has come.
func (l *longLine) drain(tb testing.TB, after func()) {
	tb.Helper()
	for _, job := range l.jobs {
		if entry := l.state.Jobs[job.UID]; isAdmitted(entry) {
			if entry.Ration.Granted.IsZero() {
				tb.Fatalf("%s is first in line, and has the ration %s", job.Name, events.JSON(entry.Ration))
			}
			l.fold(100*time.Millisecond, &events.Gone{UID: job.UID})
			after()
		}
	}
}

func TestQueuedJobsAreRationedAsAnyOther(t *testing.T) {
	l := newLongLine(80)
	queued, step := 0, 0
	l.drain(t, func() {
		if step++; step%10 == 0 {
			l.quota.Hard = amounts(10+step%20, 40-step%20)
			l.fold(0, new(l.quota))
		}
		for _, c := range l.lines.claims {
			if c.queued {
				c.queued, queued = false, queued+1
			}
		}
		l.lines.dirty.Add("lab")
		if missed := l.Decide(); len(missed) > 0 {
			t.Fatalf("a full pass decides %s", events.JSON(missed))
		}
	})
	if queued == 0 {
		t.Error("no job was queued")
	}
}

func TestDrainTakesAFewEventsForEachJob(t *testing.T) {
	l := newLongLine(400)
	l.folded = 0
	if l.drain(t, func() {}); l.folded > 5*len(l.jobs) {
		t.Errorf("%d events for %d jobs", l.folded, len(l.jobs))
	}
}

func TestUnchangedDemandLeavesTheLineAlone(t *testing.T) {
	l := newLongLine(20)
	for _, fact := range l.jobs {
		l.state.Fold(events.Message{Time: l.state.Now.Add(time.Millisecond), Events: []events.Event{new(*fact)}})
		job := l.state.Jobs[fact.UID]
		_, turn := l.decide(job)
		if l.lines.follow(job, turn); len(l.lines.dirty) > 0 {
			t.Fatalf("a like fact of %s has the namespace rationed anew", job.Name)
		}
	}
}

// BenchmarkDrain is what the core spends on a line of jobs, from the first's end to the last's.
func BenchmarkDrain(b *testing.B) {
	for _, size := range []int{500, 5000} {
		b.Run(fmt.Sprint("jobs=", size), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				l := newLongLine(size)
				b.StartTimer()
				l.drain(b, func() {})
			}
		})
	}
}
