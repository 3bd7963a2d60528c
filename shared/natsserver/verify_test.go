package natsserver_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/natsserver"
)

// This also fails if a new NATS has other file formats, by which sound data would seem damaged.
func TestOnlyADamagedServerDropsItsData(t *testing.T) {
	t.Parallel()
	c := newSite(t).startCluster()
	log := c.open(c.connect(c.url(), "watcher"), 3)
	flip := func(at int) func([]byte) []byte {
		return func(content []byte) []byte { content[at] ^= 0x10; return content }
	}
	trials := []struct {
		files   string
		edit    func([]byte) []byte
		dropped bool
	}{
		{"streams/*/msgs/1.blk", func(content []byte) []byte { return content }, false},
		{"streams/*/msgs/1.blk", func(content []byte) []byte { return append(content, content[:40]...) }, false},
		{"streams/*/msgs/1.blk", flip(2), true}, // a length
		{"streams/*/msgs/1.blk", flip(9), true}, // a sequence
		{"_js_/_meta_/snapshots/snap.*", flip(25), true},
	}
	for i, trial := range trials {
		c.tick(log, events.Watcher)
		c.awaitReady()
		options := c.options[i%3]
		c.servers[i%3].Stop()
		files, err := filepath.Glob(filepath.Join(options.DataDir, "jetstream/*", trial.files))
		c.must(err)
		content, err := os.ReadFile(files[0])
		c.must(err)
		c.must(os.WriteFile(files[0], trial.edit(content), 0o600))
		mark := filepath.Join(options.DataDir, "jetstream/$SYS/_js_/_meta_/mark")
		c.must(os.WriteFile(mark, nil, 0o600))

		c.servers[i%3], err = natsserver.Start(options)
		c.must(err)
		if _, err := os.Stat(mark); os.IsNotExist(err) != trial.dropped {
			t.Errorf("trial %d: the data was dropped: %t, want %t", i, os.IsNotExist(err), trial.dropped)
		}
		c.awaitReady()
	}
	c.expectSubjects(log, slices.Repeat([]string{events.Watcher.Subject("tick")}, len(trials))...)
}
