package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/natsserver"
)

func TestPurgedLogReplaysAndRestarts(t *testing.T) {
	t.Parallel()
	c := newBareCluster(t)
	c.startOperator("mpi-operator")
	muster := c.run("--checkpoint-kib", "1")
	// What comes first will be known only from checkpoints: a held launcher, a running gang and a waiting one.
	c.play(`- nodes: [{name: a, has: {cpu: 7}}]` + gatedJob)
	c.expectScheduling("old")
	c.submit("waiting", 3)
	c.play(`- expect: [{pods: gang=waiting, says: 'Unschedulable: .*'}]`)
	records := c.records()
	setUp := records[len(records)-1].Sequence

	c.churnUntilPurged(setUp)
	c.verifyReplay()

	muster.kill()
	c.run("--checkpoint-kib", "1")
	c.play(`
- hold: [{pods: gang=waiting, bound: 0}]
  seconds: 1
- pods: {match: gang=old, become: Succeeded}
`)
	c.expectRunning("waiting", 3)
	c.play(launcherIsNotEarly)
	if first := c.records()[0].Sequence; first <= setUp {
		t.Errorf("after the restart the log starts at %d, want the purged one, after %d", first, setUp)
	}
}

// The limit is reached long before the sixteenth checkpoint, which would be the first to purge.
func TestFullLogGivesUpItsHistory(t *testing.T) {
	t.Parallel()
	c := newBareCluster(t)
	c.start(c.command("muster", "nats", "--listen=127.0.0.1:0", "--data-dir", c.dataDir, "--max-size=500Ki")).awaitLog("Serving NATS")
	var err error
	c.NATSURL, err = natsserver.URLIn(c.dataDir)
	c.must(err)
	watcher := c.start(c.command("muster", "watcher", "--checkpoint-kib=100"))
	c.start(c.command("muster", "gang-admission"))
	c.start(c.command("muster", "allocator"))
	watcher.awaitLog("Ready")
	c.play(oneNode)
	c.churnUntilPurged(1)
	watcher.awaitLog("the log is full")
	c.expectScheduling("afterwards")
}

// churnUntilPurged returns when the log no longer has a sequence.
func (c *cluster) churnUntilPurged(sequence uint64) {
	c.t.Helper()
	const maxRounds = 100
	for round := 0; c.records()[0].Sequence <= sequence; round++ {
		if round == maxRounds {
			c.t.Fatalf("the log still has sequence %d after %d checkpoints", sequence, c.count(new(events.Checkpoint).Subject()))
		}
		c.churn(round)
	}
}

// churn runs a gang and removes it. Its pods have many tolerations, so that few of them fill a checkpoint's worth of log.
func (c *cluster) churn(round int) {
	c.t.Helper()
	tolerations := strings.Repeat("{key: "+strings.Repeat("x", 60)+", operator: Exists}, ", 200)
	c.play(fmt.Sprintf(`
- gang: {name: churn-%d, spec: {minMember: 2}, roles: [{name: churn, replicas: 2, needs: {cpu: 1}, spec: {tolerations: [%s]}}]}
- expect: [{pods: role=churn, running: 2}]
- pods: {match: role=churn, become: Gone}
- delete: podgroups.scheduling.volcano.sh/churn-%[1]d
`, round, tolerations))
}
