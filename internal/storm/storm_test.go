package storm

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
)

var (
	seeds     = flag.Uint64("seeds", 300, "how many seeds to play")
	firstSeed = flag.Uint64("first-seed", 0, "the first of them")
)

const (
	steps    = 2000
	nodes    = 3
	teamGPUs = 8
	// maxActs without the passing of time are a livelock.
	maxActs = 20_000
)

// TestStorm names each subtest for its seed. To see one's log: go test ./internal/storm -v -seeds 1 -first-seed N.
func TestStorm(t *testing.T) {
	// Not t.Parallel, which would park a goroutine for every seed, for the collector to scan again and again.
	var players errgroup.Group
	players.SetLimit(runtime.GOMAXPROCS(0))
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		players.Go(func() error {
			t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { newWorld(t, seed).play() })
			return nil
		})
	}
	_ = players.Wait()
}

func (w *world) play() {
	for range steps {
		w.step()
		w.noteTraining()
		w.checkNothingIsOvercommitted()
	}
	w.calm()
	w.checkCheckpointChangesNothing()
	for w.checkAtRest(); w.endOne() || w.endNeighbourPod() || w.undoTrick() || w.healNode() || w.outlastAvoidance(); w.checkAtRest() {
		w.calm()
	}
	for _, job := range w.workloads {
		why := w.latest.Why(w.gangOf(job))
		w.t.Errorf("%s never ran, with %d pods bound: %+v: %+v", job.name, w.bound(job), *job, why)
	}
	w.verifyLog()
}

// world is the API server, the log, the services and the users.
type world struct {
	t        *testing.T
	random   *rand.Rand
	settings events.Settings
	now      time.Time
	// stormy is set while faults happen.
	stormy bool
	// hasLulls is set for half of the seeds, in which the cluster now and then comes to rest for days.
	hasLulls bool
	// hasTenants is set for half of them too: a queue has a guarantee, some nodes are of no use, and tenants try things.
	hasTenants bool

	*api
	journal
	neighbour
	infirmary
	services      []*service
	workloads     []*workload
	serial        int
	actsSinceRest int
}

func newWorld(t *testing.T, seed uint64) *world {
	t.Helper()
	w := &world{t: t, random: rand.New(rand.NewPCG(seed, 8)), settings: events.DefaultSettings(), now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), stormy: true}
	w.hasLulls, w.hasNeighbour, w.hasTenants = seed%4 >= 2, seed%8 >= 4, seed%16 >= 8
	w.infirmary = infirmary{hasNodeFaults: seed%32 >= 16, ailing: map[string]ailment{}}
	w.settings.Evict, w.settings.HoldAfter, w.api = seed%2 == 1, time.Minute, newAPI(&w.now)
	w.put(sim.Queue(events.RootQueue), sim.Queue("default"), sim.Queue("team", fmt.Sprint("gpu=", teamGPUs)))
	for i := range nodes {
		w.put(sim.Node(fmt.Sprint("node-", i), "gpu=4"))
	}
	if w.hasTenants {
		w.addTenants()
	}
	w.loseLog()
	return w
}

func (w *world) chance(inThousand int) bool { return w.stormy && w.random.IntN(1000) < inThousand }

func pick[T any](w *world, from []T) T { return from[w.random.IntN(len(from))] }

func (w *world) step() {
	switch n := w.random.IntN(1000); {
	case n < 8:
		w.addWorkload()
	case n < 12:
		w.endOne()
	case n < 18:
		w.failPod()
	case n < 24:
		w.restart(pick(w, w.services))
	case n < 26:
		w.restartWatcher()
	case n < 30:
		w.checkpoint()
	case n < 31:
		w.loseLog()
	case n < 33 && w.hasLulls:
		w.checkCheckpointChangesNothing()
		w.now = w.now.Add(time.Duration(w.random.IntN(100)) * time.Hour) // reservations lapse, and pauses end
		w.checkCheckpointChangesNothing()
	case n < 36:
		w.scaleUp()
	case n < 53:
		w.now = w.now.Add(time.Duration(w.random.IntN(10_000)) * time.Millisecond)
	case n < 59 && w.hasTenants:
		w.tryTrick()
	case n >= 500 && n < 508 && w.hasNodeFaults:
		w.stirNodes()
	case n >= 990 && w.hasNeighbour:
		w.stirNeighbour()
	default:
		pick(w, w.actors())()
	}
}

// actors each do one small thing, and report whether there was any to do.
func (w *world) actors() []func() bool {
	actors := []func() bool{w.deliver, w.deliver, w.runControllers}
	if w.hasNeighbour {
		actors = append(actors, w.runNeighbour)
	}
	for _, s := range w.services {
		actors = append(actors, s.read, s.read, s.record, s.act)
	}
	return actors
}

// calm ends the faults, and runs until nothing has been left to do for longer than any back-off.
func (w *world) calm() {
	w.stormy = false
	for quiet, rounds := 0, 0; quiet < 12; rounds++ {
		writes, busy := w.writes, w.round()
		w.noteTraining()
		if w.checkNothingIsOvercommitted(); w.writes != writes {
			quiet = 0
		}
		if !busy {
			quiet, w.now = quiet+1, w.now.Add(time.Minute)
		}
		if rounds == 10_000 {
			w.t.Fatal("the services do not come to rest")
		}
	}
}

// round lets each actor do all that it can, and reports whether any did something.
func (w *world) round() (busy bool) {
	for _, act := range w.actors() {
		for act() {
			if busy, w.actsSinceRest = true, w.actsSinceRest+1; w.actsSinceRest == maxActs {
				w.t.Fatal("the services do not come to rest")
			}
		}
	}
	if !busy {
		w.actsSinceRest = 0
	}
	return busy
}

// settle runs until nothing is left to do without the passing of time.
func (w *world) settle() {
	for busy := true; busy; {
		busy = w.round()
	}
}
