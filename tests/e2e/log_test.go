package e2e_test

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/muster-scheduler/muster/events"
)

// whereTheLogIs returns the flags with which a tool finds it.
func (c *cluster) whereTheLogIs() []string {
	if c.dataDir == "" {
		return nil
	}
	return []string{"--data-dir", c.dataDir}
}

// export returns what "muster export" prints.
func (c *cluster) export() []byte {
	c.t.Helper()
	// The last export runs in a cleanup, after the test's context has ended.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.t.Context()), patience)
	defer cancel()
	cmd := c.Command(ctx, "muster", append([]string{"export"}, c.whereTheLogIs()...)...)
	var complaint strings.Builder
	cmd.Stderr = &complaint
	exported, err := cmd.Output()
	if err != nil {
		c.t.Fatalf("muster export: %v\n%s", err, &complaint)
	}
	return exported
}

// replay runs "muster replay --verify" with no cluster and no NATS in its environment.
func (c *cluster) replay(exported []byte) (output string, err error) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.t.Context()), patience)
	defer cancel()
	file := filepath.Join(string(c.Dir), "export.jsonl")
	c.must(os.WriteFile(file, exported, 0o600))
	cmd := c.Command(ctx, "muster", "replay", "--verify", file)
	cmd.Env = []string{}
	printed, err := cmd.CombinedOutput()
	return string(printed), err
}

func (c *cluster) verifyReplay() {
	c.t.Helper()
	if output, err := c.replay(c.export()); err != nil || !strings.Contains(output, "Replay verified") {
		c.t.Errorf("muster replay --verify: %v\n%s", err, output)
	}
}

// records returns the log as it is now.
func (c *cluster) records() []events.Record {
	c.t.Helper()
	var records []events.Record
	for line := range bytes.Lines(c.export()) {
		var record events.Record
		c.must(json.Unmarshal(line, &record))
		records = append(records, record)
	}
	return records
}

// count returns how many messages of a subject the log holds.
func (c *cluster) count(subject string) (n int) {
	c.t.Helper()
	for _, record := range c.records() {
		if record.Subject == subject {
			n++
		}
	}
	return n
}
