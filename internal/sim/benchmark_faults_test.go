package sim_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/muster-scheduler/muster/internal/sim/simtest"
)

var tracePath = flag.String("fault-trace", "", "the `file` that BenchmarkFaults plays")

const (
	faultLoad   = 0.9
	faultSeeds  = 1
	gpusPerNode = 8
)

// longJobs have 8, 16, 32, 64 or 128 nodes, Poisson arrivals, and log-normal run times with a median of three days and at most thirty.
func longJobs(random *rand.Rand, span time.Duration) (jobs []*longJob) {
	var clock float64
	var arrivals []float64
	for work := 0.0; work < faultLoad*traceNodes*span.Hours(); {
		j := &longJob{name: fmt.Sprint("job-", len(jobs)), nodes: 8 << random.IntN(5)}
		j.left = time.Duration(min(3*math.Exp(random.NormFloat64()), 30) * float64(day))
		clock += random.ExpFloat64()
		jobs, arrivals, work = append(jobs, j), append(arrivals, clock), work+float64(j.nodes)*j.left.Hours()
	}
	for i, j := range jobs {
		j.arrival = time.Duration(arrivals[i] / clock * float64(span))
	}
	return jobs
}

// toll sums the runs of one policy.
type toll struct {
	runs float64
	// These are hours of a node. A broken gang has idled those that it is bound to, and lost as many as it has members.
	offered, trained, idled, lost, held float64
	repairs                             []time.Duration
}

func (t *toll) report(b *testing.B, baseline *toll) {
	b.Helper()
	if len(t.repairs) == 0 {
		b.Fatal("the trace breaks no gang")
	}
	slices.Sort(t.repairs)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(gpusPerNode*t.idled/t.runs, "idled-GPU-h")
	b.ReportMetric(gpusPerNode*t.lost/t.runs, "lost-GPU-h")
	b.ReportMetric(gpusPerNode*t.held/t.runs, "held-GPU-h")
	b.ReportMetric(100*t.trained/t.offered, "used-%")
	b.ReportMetric(float64(len(t.repairs))/t.runs, "breaks")
	b.ReportMetric(t.repairs[len(t.repairs)/2].Seconds(), "median-s")
	b.ReportMetric(t.repairs[len(t.repairs)*99/100].Seconds(), "p99-s")
	if baseline.runs > 0 {
		b.ReportMetric(100*(t.idled/t.runs)/(baseline.idled/baseline.runs), "%-of-baseline")
	}
}

// BenchmarkFaults plays a trace of node faults under long gangs. docs/nodes.md has the method.
func BenchmarkFaults(b *testing.B) {
	if *tracePath == "" {
		b.Skip("it needs a trace: make bench-faults TRACE=FILE")
	}
	data, err := os.ReadFile(*tracePath)
	if err != nil {
		b.Fatal(err)
	}
	trace, err := parseTrace(data)
	if err != nil {
		b.Fatalf("%s is no trace of faults: %v", *tracePath, err)
	}
	for _, faults := range []string{"mixed", "silent"} {
		tolls := map[string]*toll{"baseline": {}, "default": {}, "evict": {}}
		for _, policy := range []string{"baseline", "default", "evict"} {
			b.Run(faults+"/"+policy, func(b *testing.B) {
				for b.Loop() {
					for seed := range simtest.Seeds(faultSeeds) {
						f := &faultyCluster{allSilent: faults == "silent", baseline: policy == "baseline", toll: tolls[policy]}
						f.play(b, trace, policy == "evict", rand.New(rand.NewPCG(seed, 17)))
					}
				}
				tolls[policy].report(b, tolls["baseline"])
			})
		}
	}
}
