// Package bruteforce checks the allocator's placements and evictions against solvers that try everything, on small random problems.
package bruteforce

import (
	"flag"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/muster-scheduler/muster/events"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the seed of the first problem")
	problems  = flag.Uint64("problems", 10_000, "how many problems to try")
)

const (
	replayEvery = 10
	// maxReports bounds the faults that are shrunk and printed.
	maxReports = 5
)

// fault is a way in which Muster can be wrong.
type fault string

const (
	none        fault = ""
	panicked    fault = "it panicked"
	ranOut      fault = "the search ran out"
	missed      fault = "the gang fits, and was not placed"
	unexplained fault = "the gang waits with no reason"
	partial     fault = "the members that were bound do not make the minimum"
	invalid     fault = "the members that were bound break a rule in every order"
	idle        fault = "a spare member waits although it fits"
)

// trial is a problem put to both the solver and Muster.
type trial struct {
	answer
	fits     bool
	panicked error
}

func try(p *problem) (result trial) {
	defer func() {
		if cause := recover(); cause != nil {
			result.panicked = fmt.Errorf("%v", cause)
		}
	}()
	result.fits = p.fits()
	result.answer = askMuster(p)
	return result
}

func (t trial) fault(p *problem) fault {
	switch placed := t.bound != (layout{}); {
	case t.panicked != nil:
		return panicked
	case t.why != nil && t.why.Cause == events.SearchRanOut:
		return ranOut
	case !placed && t.fits:
		return missed
	case !placed && t.why == nil:
		return unexplained
	case !placed:
		return none
	case !p.makesMinimum(&t.bound):
		return partial
	case !p.canReach(t.bound):
		return invalid
	case p.hasRoomForSpare(t.bound):
		return idle
	}
	return none
}

func TestGangIsPlacedExactlyWhenItFits(t *testing.T) {
	var fitting, greedyMisses, faults atomic.Uint64
	forEachSeed(func(seed uint64) {
		p := generate(seed)
		result := try(p)
		if found := result.fault(p); found != none {
			t.Errorf("-seed %d -problems 1: %s", seed, found)
			if faults.Add(1) <= maxReports {
				t.Logf("seed %d shrinks to %s", seed, describe(p, found))
			}
		} else if seed%replayEvery == 0 {
			if err := result.replay(); err != nil {
				t.Errorf("-seed %d -problems 1: %v", seed, err)
			}
		}
		if result.fits {
			fitting.Add(1)
		}
		if result.fits && !result.greedyFits && p.ZoneLimits == nil { // it is not told of those
			greedyMisses.Add(1)
		}
	})
	t.Logf("%d problems, %d fit; greedy alone missed %d of those", *problems, fitting.Load(), greedyMisses.Load())
	if share := 100 * fitting.Load() / *problems; *problems >= 1000 && (share < 35 || share > 65 || greedyMisses.Load() == 0) {
		t.Errorf("the problems prove little: about half should fit, and some should need a search")
	}
}

func describe(p *problem, found fault) string {
	small := shrink(p, func(simpler *problem) bool { return try(simpler).fault(simpler) == found })
	result := try(small)
	return fmt.Sprintf("%s\nbound by kind and node: %v\nreason: %+v\npanic: %v", small, result.bound[:len(small.Kinds)], result.why, result.panicked)
}

func forEachSeed(do func(seed uint64)) {
	var taken atomic.Uint64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for n := taken.Add(1); n <= *problems; n = taken.Add(1) {
				do(*firstSeed + n - 1)
			}
		})
	}
	workers.Wait()
}
