package eventlog_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/eventlog"
	"github.com/muster-scheduler/muster/shared/natsserver"
	"github.com/muster-scheduler/muster/shared/natsserver/natstest"
)

func TestFlippedBitsAreFoundAndTheLogCanBeSetAside(t *testing.T) {
	sound, written := t.TempDir(), []string{}
	log := natstest.Serve(t, sound)
	writer := log.Writer(events.Watcher)
	for i := range 50 {
		written = append(written, fmt.Sprint("node-", i))
		must(t, writer.Append(t.Context(), 0, node(written[i])))
	}
	must(t, log.CheckWhole(t.Context(), eventlog.Bookmark{}))
	log.Stop()
	for seed := range uint64(40) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			must(t, os.CopyFS(dir, os.DirFS(sound)))
			flipBits(t, dir, rand.New(rand.NewPCG(seed, 0)))

			log := natstest.Serve(t, dir)
			if err := log.CheckWhole(t.Context(), eventlog.Bookmark{}); !isDamage(err) {
				t.Errorf("the check of a damaged log gave %v", err)
			}
			first, last, err := log.Span(t.Context())
			must(t, err)
			if read, err := nodesIn(log.Between(t.Context(), first, last)); err != nil || !slices.Equal(read, written[:len(read)]) {
				t.Errorf("what is left was read as %q, %v", read, err)
			}
			_, err = log.SetAside(t.Context(), errors.New("a test"))
			must(t, err)
			if _, _, err := log.Span(t.Context()); !errors.Is(err, eventlog.ErrLost) {
				t.Errorf("those who follow the old log are told %v", err)
			}
		})
	}
}

func TestSetAsideSaysWhetherTheLogWasKept(t *testing.T) {
	dir := t.TempDir()
	// The second has decided on no gang, so it does not take the place of the first.
	for i, want := range []bool{true, false} {
		log := natstest.Serve(t, dir)
		if kept, err := log.SetAside(t.Context(), errors.New("a test")); err != nil || kept != want {
			t.Errorf("log %d was kept: %t, %v", i, kept, err)
		}
		log.Stop()
	}
}

func flipBits(t *testing.T, dir string, dice *rand.Rand) {
	t.Helper()
	blocks, err := filepath.Glob(filepath.Join(dir, "jetstream/*/streams/*/msgs/1.blk"))
	must(t, err)
	block, err := os.ReadFile(blocks[0])
	must(t, err)
	reach := []int{len(block), 150}[dice.IntN(2)] // anywhere, or in the last message
	for range 1 + dice.IntN(3) {
		block[len(block)-1-dice.IntN(reach)] ^= 1 << dice.IntN(8)
	}
	must(t, os.WriteFile(blocks[0], block, 0o600))
}

func isDamage(err error) bool {
	_, is := errors.AsType[*eventlog.DamageError](err)
	return is
}

// A NATS of the user's own keeps its indexes, and so skips a damaged message without a word.
func TestMissingMessageIsDamage(t *testing.T) {
	for _, missing := range []uint64{1, 2, 3} {
		dir := t.TempDir()
		log := natstest.Serve(t, dir)
		writer := log.Writer(events.Watcher)
		for _, event := range []events.Event{node("a"), &events.Synced{}, &events.Standstill{}} {
			must(t, writer.Append(t.Context(), 0, event))
		}
		url, err := natsserver.URLIn(dir)
		must(t, err)
		conn, err := eventlog.Connect(url)
		must(t, err)
		t.Cleanup(conn.Close)
		filter := []string{"node", "synced", "standstill"}[missing-1]
		_, err = conn.RequestWithContext(t.Context(), "$JS.API.STREAM.PURGE."+log.Name(), []byte(`{"filter":"muster.watcher.`+filter+`"}`))
		must(t, err)

		_, err = nodesIn(log.Between(t.Context(), 1, 3))
		if damage, is := errors.AsType[*eventlog.DamageError](err); !is || damage.Sequence != missing {
			t.Errorf("with sequence %d missing, reading gave %v", missing, err)
		}
	}
}

// A power cut, or damage to most replicas, can take the end off a log and leave no trace.
func TestLogThatHasGoneBackIsDamaged(t *testing.T) {
	dir, earlier := t.TempDir(), t.TempDir()
	write := func(dir string) (natstest.Log, eventlog.Bookmark) {
		log := natstest.Serve(t, dir)
		must(t, log.Writer(events.Watcher).Append(t.Context(), 0, node("a")))
		_, last, err := log.Span(t.Context())
		must(t, err)
		at, err := log.TimeOf(t.Context(), last)
		must(t, err)
		return log, eventlog.Bookmark{Stream: log.Name(), Sequence: last, Time: at}
	}
	log, _ := write(dir)
	log.Stop()
	must(t, os.CopyFS(earlier, os.DirFS(dir)))
	log, read := write(dir)
	must(t, log.CheckWhole(t.Context(), read))

	short := natstest.Serve(t, earlier)
	if err := short.CheckWhole(t.Context(), read); !isDamage(err) {
		t.Errorf("a log without the message gave %v", err)
	}
	short.Stop()
	if regrown, _ := write(earlier); !isDamage(regrown.CheckWhole(t.Context(), read)) {
		t.Error("a log with another message in its place passed")
	}
}
