package e2e_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

func TestGateKeepsItsPolicyOrFailsClosed(t *testing.T) {
	t.Parallel()
	c := newBareCluster(t)
	var denied atomic.Bool
	c.start(c.runBehind(func(_ http.ResponseWriter, r *http.Request) bool {
		if denied.Load() && r.Method != http.MethodGet && strings.Contains(r.URL.Path, "/validatingadmissionpolic") {
			r.Header.Set("Impersonate-User", "powerless")
		}
		return false
	}, "--webhook-rotation=8s")).awaitLog("INFO Ready")
	const binding = "validatingadmissionpolicybindings.admissionregistration.k8s.io/muster-launcher-gate"
	whenDown := func(policy string) string {
		return `
- expect:
  - object: mutatingwebhookconfigurations.admissionregistration.k8s.io/muster-launcher-gate
    path: '.webhooks[?(@.name=="launcher-gate.muster.sh")].failurePolicy'
    matches: ` + policy
	}
	c.play(whenDown("Ignore"))
	denied.Store(true)
	c.play("- delete: " + binding + whenDown("Fail"))
	denied.Store(false)
	c.play(whenDown("Ignore") + "\n  - {object: " + binding + ", path: .spec.policyName, matches: muster-launcher-gate}")
}

func TestLauncherFromBeforeMusterMayRetry(t *testing.T) {
	t.Parallel()
	c := newBareCluster(t)
	c.startOperator("mpi-operator")
	launcher := mpiPods("old", "launcher")
	c.play(oneNode + createMPIJob("old", "WaitForWorkersReady", true, 2) + suspendMPIJob("old", false) +
		fmt.Sprintf("- expect: [{pods: %s, exist: 1}]", launcher))
	c.run()
	c.play(expectRunning("old", "launcher", 1) + fmt.Sprintf(`
- expect: [{object: jobs.batch/old-launcher, path: '.metadata.managedFields[*].manager', matches: .*muster-launcher-gate.*}]
- pods: {match: %s, become: Failed}
- {expect: [{pods: %[1]s, exist: 2, running: 1}], seconds: 60}`, launcher))
}
