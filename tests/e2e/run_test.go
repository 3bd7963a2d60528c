package e2e_test

import (
	"bytes"
	"testing"

	"github.com/muster-scheduler/muster/events"
)

func TestRunKeepsItsLogAcrossRestarts(t *testing.T) {
	t.Parallel()
	c := newBareCluster(t)
	first := c.run()
	c.play(oneNode)
	c.expectScheduling("first")
	c.verifyReplay()
	whileRunning := c.export()
	c.expectFailure([]string{"run", "--data-dir", c.dataDir}, "another Muster process", c.dataDir)

	first.kill()
	if !bytes.HasPrefix(c.export(), whileRunning) {
		t.Error("the export after kill -9 lacks what was exported before it")
	}
	c.submit("meanwhile", 2)
	second := c.run()
	c.expectRunning("meanwhile", 2)

	second.stop()
	if !bytes.HasPrefix(c.export(), whileRunning) {
		t.Error("the restart did not carry on with the same log")
	}
}

func TestSecondRunStandsBy(t *testing.T) {
	t.Parallel()
	c := newBareCluster(t)
	leader := c.run()
	other := c.in(t)
	other.dataDir = c.Path("other-data")
	other.start(c.command("muster", "run", "--data-dir", other.dataDir)).awaitLog("Standing by")

	c.play(oneNode)
	c.expectScheduling("first")
	if written := other.records(); len(written) > 0 {
		t.Errorf("the one that stands by wrote %d messages, from %s on", len(written), written[0].Subject)
	}

	leader.kill()
	c.expectScheduling("second")
	if other.count(new(events.Placement).Subject()) == 0 {
		t.Error("the one that took over recorded no placement")
	}
}
