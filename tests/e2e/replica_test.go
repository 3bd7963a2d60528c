package e2e_test

import (
	"syscall"
	"testing"
)

// The first replicas are frozen rather than killed: the sandbox would restart them, and a leader
// that wakes up deposed is the harder case.
func TestSecondReplicaTakesOver(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	var seconds []*process
	for _, s := range services {
		seconds = append(seconds, c.start(c.command("muster", s.command)))
	}
	for _, second := range seconds {
		second.awaitLog("Standing by")
	}
	c.play(oneNode)
	c.expectScheduling("before")
	for _, s := range services {
		if terms := c.terms(s); terms != 1 {
			t.Fatalf("%s has had %d leaders while its first is well", s.command, terms)
		}
	}

	for _, s := range services {
		c.must(c.Signal(s.command, syscall.SIGSTOP))
	}
	for _, second := range seconds {
		second.awaitLog("Leading")
	}
	c.expectScheduling("during")
	c.play(gatedJob)

	for _, s := range services {
		c.must(c.Signal(s.command, syscall.SIGCONT))
	}
	c.expectScheduling("after")

	for _, second := range seconds {
		second.stop()
	}
	c.expectScheduling("handed-back")
	c.play(launcherIsNotEarly)
}
