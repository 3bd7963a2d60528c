package e2e_test

import (
	"testing"

	"github.com/muster-scheduler/muster/events"
)

func TestEventsAreNotRepeated(t *testing.T) {
	t.Parallel()
	c := newBareCluster(t)
	muster := c.run("--checkpoint-kib", "1")
	const postedOnce = `
  - {events: 'reason=Scheduled,involvedObject.name=runs-worker-0', exist: 1}
  - {events: 'reason=FailedScheduling,involvedObject.name=waits-worker-0', exist: 1}
  - {events: 'reason=Unschedulable,involvedObject.name=waits', exist: 1}
  - {events: 'reason=Completed,involvedObject.name=done', exist: 1}
  - {object: events, path: '.items[?(@.involvedObject.name=="waits-worker-0")].count', matches: "1"}
  - {object: events, path: '.items[?(@.reason=="Completed")].count', matches: "1"}`
	c.play(oneNode + `
- gang: {name: runs, spec: {minMember: 1}, roles: [{name: worker, replicas: 1}]}
- gang: {name: waits, spec: {minMember: 1, queue: missing}, roles: [{name: worker, replicas: 1}]}
- create:
    apiVersion: batch.volcano.sh/v1alpha1
    kind: Job
    metadata: {name: done}
    spec: {tasks: [{name: w, replicas: 1, template: {spec: {restartPolicy: Never, containers: [{name: main, image: example.test/idle}]}}}]}
- expect: [{pods: volcano.sh/job-name=done, running: 1}]
- pods: {match: volcano.sh/job-name=done, become: Succeeded}
- expect:` + postedOnce)

	checkpoint := new(events.Checkpoint).Subject()
	for round, before := 0, c.count(checkpoint); c.count(checkpoint) == before && round < 10; round++ {
		c.churn(round)
	}
	c.awaitQuiet()
	muster.stop()
	writes := c.writesDuring(func() { c.run("--checkpoint-kib", "1") })
	if writes["POST events"]+writes["PUT events"] > 0 {
		t.Errorf("a restart made the writes %v", writes)
	}
	c.play("- expect:" + postedOnce)
}
