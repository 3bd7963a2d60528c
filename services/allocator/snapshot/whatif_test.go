package snapshot_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/muster-scheduler/muster/internal/sim/simtest"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/services/allocator/snapshot"
)

func TestRemoveFreesRoomQuotaAndPortsUntilRestore(t *testing.T) {
	w := newWorld()
	w.add("runs", port, 3, "n1", "n2", "n3")
	w.add("waits", port, 1, "")
	_, _, problem, _ := w.request("waits", snapshot.Minimum)

	w.WhatIf(func(what *snapshot.WhatIf) {
		what.Remove(w.pods("runs")[1])
		check(t, "free", w.free(), []int{1, 4, 1})
		check(t, "charged", w.charged(), 6)
		check(t, "nodes", what.Try(problem).Nodes, []string{"n2"})

		what.Restore(w.pods("runs")[1])
		check(t, "charged after Restore", w.charged(), 9)
		check(t, "nodes after Restore", what.Try(problem).Nodes, nil)
	})
}

func TestDrainLeavesQuotaAndThePodsThatStay(t *testing.T) {
	w := newWorld()
	w.add("job", plain, 1, "n1", "n1", "n2")
	w.add("service", plain, 1, "n1")
	service := *w.pods("service")[0].Pod
	service.Lasting = true
	w.fold(&service)

	w.WhatIf(func(what *snapshot.WhatIf) {
		check(t, "pods that went", what.Drain("n1"), 2)
		check(t, "free", w.free(), []int{3, 3, 4})
		check(t, "charged", w.charged(), 4)

		what.Remove(w.pods("job")[0], w.pods("job")[0])
		check(t, "free after Remove", w.free(), []int{3, 3, 4})
		check(t, "charged after Remove", w.charged(), 3)
	})
}

// picture is all that a snapshot shows of its room.
type picture struct {
	Free    []int
	Charged int64
	Assumed int
	FitsOn  map[kind][]string
}

func (w world) picture() picture {
	p := picture{Free: w.free(), Charged: w.charged(), FitsOn: map[kind][]string{}}
	for _, gang := range w.state.Gangs {
		p.Assumed += w.Assumed(gang).Pods + int(w.Assumed(gang).Amounts.Get(gpu))
	}
	for _, k := range kinds {
		p.FitsOn[k] = w.fitsOn(string(k))
	}
	return p
}

const gangsOfEachSort = 5

// randomWorld has gangs that run, gangs that wait, and for the picture one pod of each kind that needs no GPU.
func randomWorld(random *rand.Rand) world {
	w := newWorld()
	for _, k := range kinds {
		w.add(string(k), k, 0, "")
	}
	for i := range gangsOfEachSort {
		w.add(fmt.Sprint("runs", i), kinds[random.IntN(4)], 1, nodes[i%3], nodes[(i+1)%3])
		w.add(fmt.Sprint("waits", i), kinds[random.IntN(len(kinds))], 1, make([]string, 1+random.IntN(2))...)
	}
	return w
}

// shuffle removes, restores, drains and assumes at random.
func (w world) shuffle(what *snapshot.WhatIf, random *rand.Rand) {
	removed, assumed := map[string]bool{}, map[string]bool{}
	for range 12 {
		runs, waits := fmt.Sprint("runs", random.IntN(gangsOfEachSort)), fmt.Sprint("waits", random.IntN(gangsOfEachSort))
		switch move := random.IntN(5); {
		case move == 0:
			what.Keep(w.pods(runs)...)
			what.Drain(nodes[random.IntN(len(nodes))])
		case move <= 2 && !assumed[waits]:
			assumed[waits] = true
			what.Assume(w.request(waits, snapshot.Goal(random.IntN(2))))
		case move == 3 && removed[runs] && !assumed[runs]: // the gang moves
			assumed[runs] = true
			what.Assume(w.request(runs, snapshot.Minimum))
		case removed[runs] && !assumed[runs] && random.IntN(2) == 0:
			removed[runs] = false
			what.Restore(w.pods(runs)...)
		default:
			removed[runs] = true
			what.Remove(w.pods(runs)...)
		}
	}
}

func TestAWhatIfOfSeveralGangsLeavesNoTrace(t *testing.T) {
	for seed := range simtest.Seeds(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		w := randomWorld(random)
		before := w.picture()
		w.WhatIf(func(what *snapshot.WhatIf) { w.shuffle(what, random) })
		if after := w.picture(); !reflect.DeepEqual(after, before) {
			t.Fatalf("seed %d:\nbefore %+v\nafter  %+v", seed, before, after)
		}
	}
}

func TestAWhatIfWakesNoGang(t *testing.T) {
	anyPod := func(*placement.Occupant) bool { return true }
	for seed := range simtest.Seeds(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		w := randomWorld(random)
		w.WhatIf(func(what *snapshot.WhatIf) { w.shuffle(what, random) })
		if w.Refresh(); w.Moved(anyPod) {
			t.Fatalf("seed %d: the next cycle is told that a pod moved", seed)
		}
	}
}
