package sim_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/internal/sim/simtest"
	"github.com/muster-scheduler/muster/shared/core"
)

const (
	weekGPUs     = 1000
	weekLoad     = 0.9
	day          = 24 * time.Hour
	warmUp, week = day, 7 * day
	weekSeeds    = 3
)

// jobMix says how many jobs in 200 have each number of GPUs.
var jobMix = []struct{ gpus, jobs int }{{1, 80}, {2, 30}, {4, 24}, {8, 30}, {16, 16}, {32, 10}, {64, 6}, {128, 3}, {256, 1}}

var sizeClasses = []struct {
	name string
	most int
}{{"1-4", 4}, {"8-32", 32}, {"64-256", 256}}

type job struct {
	name            string
	gpus            int
	arrival, length time.Duration
	objects         []metav1.Object
}

// weekOfJobs has Poisson arrivals and log-normal run times, with a median of an hour and
// at most twelve. Arrivals are spaced so that the jobs ask for exactly the load.
func weekOfJobs(seed uint64) (jobs []*job) {
	random := rand.New(rand.NewPCG(seed, 5))
	var sizes []int
	for _, mix := range jobMix {
		sizes = append(sizes, slices.Repeat([]int{mix.gpus}, mix.jobs)...)
	}
	var clock float64
	var arrivals []float64
	for work := 0.0; work < weekLoad*weekGPUs*(warmUp+week).Hours(); {
		j := &job{name: fmt.Sprint("job-", len(jobs)), gpus: sizes[random.IntN(len(sizes))]}
		j.length = time.Duration(min(math.Exp(random.NormFloat64()), 12) * float64(time.Hour))
		clock += random.ExpFloat64()
		jobs, arrivals, work = append(jobs, j), append(arrivals, clock), work+float64(j.gpus)*j.length.Hours()
	}
	for i, j := range jobs {
		j.arrival = time.Duration(arrivals[i] / clock * float64(warmUp+week))
	}
	return jobs
}

// outcome sums the weeks of one policy.
type outcome struct {
	weeks, gpuHours float64
	waits           map[string][]time.Duration
}

// playWeek runs until every job has started. The first day does not count.
func playWeek(jobs []*job, holdAfter time.Duration, strategy scheduling.DequeueStrategy, out *outcome) {
	settings := sim.Settings()
	settings.HoldAfter = holdAfter
	s, queue := sim.New(settings), sim.Queue("default")
	queue.Spec.DequeueStrategy = strategy
	s.Apply(queue)
	for i := range weekGPUs / 8 {
		s.Apply(sim.Node(fmt.Sprint("node-", i), "gpu=8"))
	}
	begin, waiting := s.Now(), map[string]*job{}
	var ends core.Alarms[*job]
	s.OnDecision = func(decision events.Event) {
		plan, is := decision.(*events.Placement)
		if !is || len(plan.Members) == 0 || waiting[plan.Group.Name] == nil {
			return
		}
		j, start := waiting[plan.Group.Name], s.Now().Sub(begin)
		delete(waiting, j.name)
		ends.Set(j, s.Now().Add(j.length))
		out.gpuHours += float64(j.gpus) * max(0, min(start+j.length, warmUp+week)-max(start, warmUp)).Hours()
		for _, class := range sizeClasses {
			if j.gpus <= class.most && j.arrival >= warmUp {
				out.waits[class.name] = append(out.waits[class.name], start-j.arrival)
				break
			}
		}
	}
	for len(jobs)+len(waiting) > 0 {
		if end := ends.Next(); len(jobs) > 0 && (end.IsZero() || begin.Add(jobs[0].arrival).Before(end)) {
			j := jobs[0]
			s.Advance(begin.Add(j.arrival).Sub(s.Now()))
			j.objects, waiting[j.name], jobs = waitingGang(j.name, "default", (j.gpus+7)/8, min(j.gpus, 8), 0), j, jobs[1:]
			s.Apply(j.objects...)
		} else {
			s.Advance(end.Sub(s.Now()))
			for j := range ends.Ring(end) {
				s.Delete(j.objects...)
			}
		}
	}
}

// BenchmarkWeek reports GPU utilisation in percent, and the median and p99 wait in minutes by a gang's GPUs.
func BenchmarkWeek(b *testing.B) {
	const never = 1000 * day
	for _, policy := range []struct {
		name      string
		holdAfter time.Duration
		strategy  scheduling.DequeueStrategy
	}{
		{"holds", events.DefaultSettings().HoldAfter, scheduling.DequeueStrategyTraverse},
		{"no-holds", never, scheduling.DequeueStrategyTraverse},
		{"fifo", never, scheduling.DequeueStrategyFIFO},
	} {
		b.Run(policy.name, func(b *testing.B) {
			out := &outcome{waits: map[string][]time.Duration{}}
			for b.Loop() {
				for seed := range simtest.Seeds(weekSeeds) {
					playWeek(weekOfJobs(seed), policy.holdAfter, policy.strategy, out)
					out.weeks++
				}
			}
			b.ReportMetric(100*out.gpuHours/(weekGPUs*week.Hours()*out.weeks), "used-%")
			for class, waits := range out.waits {
				slices.Sort(waits)
				b.ReportMetric(waits[len(waits)/2].Minutes(), "median-"+class)
				b.ReportMetric(waits[len(waits)*99/100].Minutes(), "p99-"+class)
			}
		})
	}
}
