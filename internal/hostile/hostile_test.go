package hostile

import (
	"bytes"
	_ "embed"
	"encoding/binary"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"regexp"
	"sync"
	"testing"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/yaml"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/services/watcher"
	"github.com/muster-scheduler/muster/shared/cluster"
)

var (
	seeds     = flag.Uint64("seeds", 300, "how many seeds to play")
	firstSeed = flag.Uint64("first-seed", 0, "the first of them")

	longRuns = regexp.MustCompile(`(xxxx|7777|0000)[x70]{20,}`)

	//go:embed testdata/world.yaml
	worldYAML []byte
	worldJSON = sync.OnceValue(func() []byte {
		text, err := yaml.YAMLToJSON(worldYAML)
		utilruntime.Must(err)
		return text
	})
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

func TestNoObjectStopsOthers(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { play(t, dice{rand.New(rand.NewPCG(seed, 0))}) })
	}
}

// FuzzObjects lets the fuzzer throw the dice.
func FuzzObjects(f *testing.F) {
	f.Add(bytes.Repeat([]byte("Muster"), 100))
	f.Fuzz(func(t *testing.T, throws []byte) { play(t, dice{rand.New(&loaded{throws: throws})}) })
}

// loaded gives its throws, two bytes each, and then a fixed sequence.
type loaded struct {
	throws []byte
	rest   rand.PCG
}

func (l *loaded) Uint64() uint64 {
	if len(l.throws) < 2 {
		return l.rest.Uint64()
	}
	throw := uint64(binary.BigEndian.Uint16(l.throws))
	l.throws = l.throws[2:]
	return throw * 0x9e3779b97f4a7c15
}

// A fault can only be found in code that the sound world reaches.
func TestSoundWorldReachesEveryPart(t *testing.T) {
	w := newWorld(t, true)
	w.submit(w.manifests...)
	for _, manifest := range w.manifests {
		if watcher.Project(w.decode(manifest)) == nil {
			t.Errorf("%s %s has no fact", manifest.GetKind(), manifest.GetName())
		}
	}
	for _, job := range w.State.Jobs {
		if job.Job != nil && job.Run == nil {
			t.Errorf("job %s is not run: %s", job.Name, job.Fault)
		}
	}
	w.Advance(5 * time.Second)
	for name, reached := range map[string]func(*events.Placement) bool{
		"claims": func(p *events.Placement) bool { return len(p.Claims) == 3 },
		"wants":  func(p *events.Placement) bool { return len(p.Victims) == 1 },
		"vc":     func(p *events.Placement) bool { return len(p.Holds) == 1 },
		"mpi":    func(p *events.Placement) bool { return len(p.Holds) == 1 },
	} {
		if gang := w.gang("odd", name); gang.Placement == nil || !reached(gang.Placement) {
			t.Errorf("gang %s has the placement %s, and waits for %s", name, events.JSON(gang.Placement), events.JSON(w.State.Why(gang)))
		}
	}
}

func play(t *testing.T, d dice) {
	t.Helper()
	w := newWorld(t, d.IntN(2) == 0)
	defer w.failOnPanic()
	w.expectToRun("before")
	if d.IntN(2) == 0 {
		w.submit(w.manifests...) // so that it is running gangs that are spoiled
	}
	for range 3 {
		for range 1 + d.IntN(8) {
			w.spoil(d, pick(d, w.manifests))
		}
		w.submit(w.manifests...)
		w.Advance(pick(d, []time.Duration{time.Second, 2 * time.Second, 11 * time.Minute}))
	}
	w.expectToRun("after")
	w.Restart()
	w.Advance(2 * time.Second)
	w.expectToRun("after-a-restart")
	if bound := w.gang(sim.Namespace, "before").Tally[cluster.Bound]; bound != 2 {
		t.Errorf("the gang that ran has %d pods left, want 2", bound)
	}
	for _, gang := range w.State.Gangs {
		if gang.Tally[cluster.Waiting] > 0 && w.State.Why(gang) == nil {
			t.Errorf("gang %s waits, and is not told why", gang.Key)
		}
	}
	if err := w.Verify(); err != nil {
		t.Error(err)
	}
}
