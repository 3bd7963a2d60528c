package e2e_test

import (
	"maps"
	"syscall"
	"testing"
	"time"
)

// quietSpell is longer than any delay with which Muster coalesces its writes.
const quietSpell = 3 * time.Second

func TestIdleClusterCostsNoWrites(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.play(oneNode + gatedJob + `
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: team}, spec: {weight: 1, capability: {cpu: 1}}}
- create: {apiVersion: v1, kind: Pod, metadata: {name: plain, labels: {app: plain}}, spec: {schedulerName: volcano, nodeSelector: {pool: none}, containers: [{name: main, image: example.test/idle}]}}
- gang: {name: runs, annotations: {volcano.sh/task-topology-affinity: ","}, spec: {minMember: 1}, roles: [{name: worker, replicas: 2, needs: {cpu: 40}}]}
- gang: {name: too-big, spec: {minMember: 2}, roles: [{name: worker, replicas: 2, needs: {cpu: 100}}]}
- gang: {name: over-quota, spec: {minMember: 1, queue: team, minResources: {cpu: 2}}, roles: &one [{name: worker, replicas: 1}]}
- gang: {name: incomplete, spec: {minMember: 2}, roles: *one}
- gang: {name: groupless, roles: *one}
- expect:
  - {pods: gang=runs, running: 1, says: .*spare.*}
  - {pods: app=plain, says: 'Unschedulable: .*'}
  - {pods: gang=too-big, says: 'Unschedulable: .*'}
  - {pods: gang=over-quota, says: 'OverQuota: .*'}
  - {pods: gang=incomplete, says: 'TooFewPods: .*'}
  - {pods: gang=groupless, says: 'GroupMissing: .*'}
  - {events: reason=InvalidTaskTopology}
`)
	c.awaitQuiet()

	if writes := c.writesDuring(func() { time.Sleep(2 * quietSpell) }); len(writes) > 0 {
		t.Errorf("an idle cluster had the writes %v", writes)
	}

	writes := c.writesDuring(func() {
		for _, s := range services {
			c.replaceLeader(s, syscall.SIGTERM)
		}
	})
	// A new leader listens on a new port, and must tell the API server.
	if want := map[string]float64{
		"APPLY mutatingwebhookconfigurations": 2, "APPLY validatingwebhookconfigurations": 1,
		"APPLY validatingadmissionpolicies": 1, "APPLY validatingadmissionpolicybindings": 1,
	}; !maps.Equal(writes, want) {
		t.Errorf("restarting every service made the writes %v, want %v", writes, want)
	}
	c.play(launcherIsNotEarly)
}

// awaitQuiet returns after a quiet spell with no write.
func (c *cluster) awaitQuiet() {
	c.t.Helper()
	c.await("the writes have settled", func() bool { return len(c.writesDuring(func() {})) == 0 })
}

// writesDuring counts the API writes, other than lease renewals, during an action and the quiet spell after it.
func (c *cluster) writesDuring(action func()) map[string]float64 {
	c.t.Helper()
	before, err := c.stage.Writes(c.t.Context())
	c.must(err)
	if len(before) == 0 {
		c.t.Fatal("the API server's metrics count no writes at all")
	}
	action()
	time.Sleep(quietSpell)
	writes, err := c.stage.Writes(c.t.Context())
	c.must(err)
	for kind, earlier := range before {
		if writes[kind] -= earlier; writes[kind] == 0 {
			delete(writes, kind)
		}
	}
	return writes
}
