package e2e_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/muster-scheduler/muster/shared/eventlog"
	"github.com/muster-scheduler/muster/tests/sandbox"
)

func TestUnreadableRecordHealsItself(t *testing.T) {
	t.Parallel()
	shared := startSandbox(t, sandbox.Options{})
	for name, record := range map[string][2]string{
		"no JSON":               {"muster.allocator.placement", `{"version":1,"events":[{"gro`},
		"a field of wrong type": {"muster.allocator.wait", `{"version":1,"events":[{"since":7}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			c := shared.in(t).withStage()
			before := c.export()
			c.crashAmidWork(func() { c.publish(record[0], record[1]) })
			c.play(launcherIsNotEarly + nothingWasUndoneOrOvercommitted)
			if bytes.HasPrefix(c.export(), before) {
				t.Error("the log did not begin anew")
			}
			if kept, _ := c.Command(t.Context(), "muster", "export", "--set-aside").Output(); !bytes.HasPrefix(kept, before) {
				t.Errorf("the log that was set aside has %d bytes, and lacks some of the first %d", len(kept), len(before))
			}
		})
	}
}

func TestFlippedBitsHealThemselves(t *testing.T) {
	t.Parallel()
	c := newBareCluster(t)
	muster := c.run()
	c.play(oneNode)
	for name, offset := range map[string]func(block []byte) int{
		"early": func(block []byte) int { return bytes.Index(block, []byte(`"allocatable"`)) },
		"late":  func(block []byte) int { return bytes.LastIndex(block, []byte(`"events"`)) },
	} {
		c.expectScheduling("before-" + name)
		muster.stop()
		c.flipBit(c.dataDir, offset)
		if name == "late" {
			c.export() // a tool may be the first to meet the damage
		}
		muster = c.run()
		muster.awaitLog("It has been set aside")
		c.expectScheduling("after-" + name)
		c.play(`- expect: [{pods: gang=before-` + name + `, running: 2}]`)
	}
	if streams, _ := filepath.Glob(filepath.Join(c.dataDir, "jetstream/*/streams/*")); len(streams) > 2 {
		t.Errorf("more is kept than the log and the last that was set aside: %q", streams)
	}
}

func TestFlippedBitUnderRunningServicesHealsItself(t *testing.T) {
	t.Parallel()
	c := startSandbox(t, sandbox.Options{Builtin: true}).withStage()
	c.play(oneNode)
	c.expectScheduling("before")
	c.must(c.Signal("nats", syscall.SIGSTOP))
	c.flipBit(c.NATSData(), func(block []byte) int { return bytes.Index(block, []byte(`"allocatable"`)) })
	c.must(c.Signal("nats", syscall.SIGKILL))
	c.expectScheduling("after")
	c.awaitLog(c.LogFile("watcher"), "It has been set aside")

	// The watcher has read past what goes missing now, and learns of it only from a service that starts.
	before := c.export()
	conn, err := eventlog.Connect(c.As(c.Dir, "watcher").NATSURL)
	c.must(err)
	defer conn.Close()
	log, err := eventlog.Open(t.Context(), conn)
	c.must(err)
	c.must(log.PurgeThrough(t.Context(), 2))
	c.must(c.Signal("allocator", syscall.SIGKILL))
	c.expectScheduling("last")
	if bytes.HasPrefix(c.export(), before) {
		t.Error("the log did not begin anew")
	}
}

func TestLogOfALaterVersionIsKept(t *testing.T) {
	t.Parallel()
	c := startSandbox(t, sandbox.Options{Builtin: true})
	before := c.export()
	// With damage before it, which alone would have the log set aside.
	c.must(c.Signal("watcher", syscall.SIGSTOP))
	c.publish("muster.allocator.wait", `{"version":1,"events":[7]}`)
	c.publish("muster.allocator.wait", `{"version":2,"events":[7]}`)
	c.must(c.Signal("watcher", syscall.SIGCONT))
	c.awaitLog(c.LogFile("watcher"), "the format version is 2")
	if !bytes.HasPrefix(c.export(), before) {
		t.Error("the log was set aside")
	}

	c.must(c.Signal("nats", syscall.SIGSTOP))
	c.must(os.RemoveAll(c.NATSData()))
	c.must(c.Signal("nats", syscall.SIGKILL))
	c.withStage().play(oneNode)
	c.expectScheduling("on-a-new-log")
}

// publish writes to the log with the allocator's certificate.
func (c *cluster) publish(subject, payload string) {
	c.t.Helper()
	conn, err := eventlog.Connect(c.As(c.Dir, "allocator").NATSURL)
	c.must(err)
	defer conn.Close()
	_, err = conn.Request(subject, []byte(payload), patience)
	c.must(err)
}

// flipBit damages the newest block of messages in a data directory.
func (c *cluster) flipBit(dir string, offset func(block []byte) int) {
	c.t.Helper()
	configs, err := filepath.Glob(filepath.Join(dir, "jetstream/*/streams/*/meta.inf"))
	c.must(err)
	for _, config := range configs {
		text, err := os.ReadFile(config)
		c.must(err)
		if strings.Contains(string(text), "set-aside") {
			continue
		}
		file := filepath.Join(filepath.Dir(config), "msgs", "1.blk")
		block, err := os.ReadFile(file)
		c.must(err)
		block[offset(block)+1] ^= 1
		c.must(os.WriteFile(file, block, 0o600))
		return
	}
	c.t.Fatal("found no log in", dir)
}
