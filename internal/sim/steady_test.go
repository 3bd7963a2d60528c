package sim_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/muster-scheduler/muster/internal/sim"
)

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the first leaves interned values to the second
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// TestCoresForgetWhatHasGone lets gangs wait, reserve, evict and end under one term of each core. It is not parallel, since it weighs the heap.
func TestCoresForgetWhatHasGone(t *testing.T) {
	const gangs, atOnce, maxBytesPerGang = 2000, 20, 100
	settings := sim.Settings()
	settings.Evict = true
	s, random, serial := sim.New(settings), rand.New(rand.NewPCG(9, 9)), 0
	s.Apply(sim.Node("a", "gpu=8"), sim.Node("b", "gpu=8"), sim.Queue("team", "gpu=12"))
	churn := func() int64 {
		for range gangs / atOnce {
			var all [][]metav1.Object
			for range atOnce {
				serial++
				queue := []string{"default", "team"}[random.IntN(2)]
				all = append(all, waitingGang(fmt.Sprint("gang-", serial), queue, 1+random.IntN(3), 1+random.IntN(4), random.Int32N(3)))
				s.Apply(all[len(all)-1]...)
			}
			s.Advance(time.Hour)
			for _, objects := range all {
				s.Delete(objects...)
			}
			s.Advance(time.Hour)
		}
		s.Log = nil
		return liveHeap()
	}
	before := churn()
	if grown := churn() - before; grown > gangs*maxBytesPerGang || len(s.State.Gangs)+len(s.State.Pods) > 0 {
		t.Errorf("the heap grew by %d bytes, and %d gangs are left", grown, len(s.State.Gangs))
	}
}
