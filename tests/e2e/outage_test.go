package e2e_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/muster-scheduler/muster/tests/sandbox"
)

// manyWorkers give the stock operator so many events that two failed syncs would make it wait for 1,000 s.
const manyWorkers = 24

func createMPIJob(name, policy string, suspend bool, workers int) string {
	steps := fmt.Sprintf(`
- create:
    apiVersion: kubeflow.org/v2beta1
    kind: MPIJob
    metadata: {name: %s}
    spec:
      launcherCreationPolicy: %s
      runPolicy: {suspend: %t}
      mpiReplicaSpecs:
        Launcher: {replicas: 1, template: {spec: {containers: [{name: main, image: example.test/mpi}]}}}
        Worker: {replicas: %d, template: {spec: {containers: [{name: main, image: example.test/mpi}]}}}
`, name, policy, suspend, workers)
	if suspend {
		steps += expectLauncherSuspended(name, true)
	}
	return steps
}

func expectLauncherSuspended(name string, suspended bool) string {
	return fmt.Sprintf("- expect: [{object: jobs.batch/%s-launcher, path: .spec.suspend, matches: \"%t\"}]\n  seconds: 60\n", name, suspended)
}

func suspendMPIJob(name string, suspend bool) string {
	return fmt.Sprintf("- patch: {object: mpijobs.kubeflow.org/%s, with: {spec: {runPolicy: {suspend: %t}}}}\n", name, suspend)
}

func mpiPods(name, role string) string {
	return fmt.Sprintf("'training.kubeflow.org/job-name=%s,training.kubeflow.org/job-role=%s'", name, role)
}

func expectRunning(name, role string, count int) string {
	return fmt.Sprintf("- expect: [{pods: %s, exist: %d, running: %[2]d}]\n  seconds: 60\n", mpiPods(name, role), count)
}

func makeWorkersReady(name string) string {
	return fmt.Sprintf("- pods: {match: %s, become: Ready}\n", mpiPods(name, "worker"))
}

// cutOffGate points the API server at a path that the gate does not serve, until a new leader registers again.
func (c *cluster) cutOffGate() {
	c.t.Helper()
	configurations := c.kube.AdmissionregistrationV1().MutatingWebhookConfigurations()
	gate, err := configurations.Get(c.t.Context(), "muster-launcher-gate", metav1.GetOptions{})
	c.must(err)
	for _, hook := range gate.Webhooks {
		*hook.ClientConfig.URL += "-gone"
	}
	_, err = configurations.Update(c.t.Context(), gate, metav1.UpdateOptions{})
	c.must(err)
}

func TestGateOutage(t *testing.T) {
	t.Parallel()
	const gated = "WaitForWorkersReady"
	c := startSandbox(t, sandbox.Options{EmulatedVersion: "1.30"}).withStage() // the oldest, since newer ones have all that it has
	c.play(oneNode + createMPIJob("held", gated, true, 2) + createMPIJob("ran", gated, true, 2) +
		suspendMPIJob("held", false) + suspendMPIJob("ran", false) + expectRunning("held", "worker", 2) +
		expectRunning("ran", "worker", 2) + makeWorkersReady("ran") + expectRunning("ran", "launcher", 1))

	c.cutOffGate()
	c.play(suspendMPIJob("ran", true) + expectRunning("ran", "worker", 0) + expectRunning("ran", "launcher", 0) + suspendMPIJob("ran", false) +
		createMPIJob("wide", gated, true, manyWorkers) + suspendMPIJob("wide", false) +
		createMPIJob("eager", "AtStartup", true, 2) + suspendMPIJob("eager", false) + expectRunning("eager", "launcher", 1) +
		createMPIJob("plain", gated, false, 2) + expectRunning("plain", "worker", 2) + makeWorkersReady("plain") + expectRunning("plain", "launcher", 1) +
		expectRunning("wide", "worker", manyWorkers) + expectRunning("ran", "worker", 2) +
		fmt.Sprintf("- pods: {match: %s, count: 1, become: Ready}\n", mpiPods("held", "worker")))
	noneIsEarly := fmt.Sprintf("- hold: [{pods: %s, exist: 0}, {pods: %s, exist: 0}, {pods: %s, exist: 0}]\n  seconds: 2\n",
		mpiPods("held", "launcher"), mpiPods("ran", "launcher"), mpiPods("wide", "launcher"))
	c.play(noneIsEarly + `
- expect:
  - {events: 'reason=FailedCreate,involvedObject.name=wide-launcher', says: ".*waits for Muster's launcher-gate.*"}
  # The operator has lifted the flag once, and the gate, which runs, does not fight over it.
  - {object: jobs.batch/wide-launcher, path: .metadata.generation, matches: "2"}
`)
	log, err := os.ReadFile(c.LogFile("mpi-operator"))
	c.must(err)
	if strings.Contains(string(log), "muster.sh") {
		t.Error("a webhook has failed a sync of the operator")
	}

	c.must(c.Signal("launcher-gate", syscall.SIGTERM))
	c.play(expectLauncherSuspended("held", true) + expectLauncherSuspended("ran", true) + expectLauncherSuspended("wide", true) + noneIsEarly)
	for _, name := range []string{"held", "ran", "wide"} {
		c.play(makeWorkersReady(name) + expectRunning(name, "launcher", 1) + fmt.Sprintf(`
- pods: {match: %s, become: Succeeded}
- expect: [{object: mpijobs.kubeflow.org/%s, path: '.status.conditions[?(@.type=="Succeeded")].status', matches: "True"}]
  seconds: 60
`, mpiPods(name, "launcher"), name))
	}

	// Volcano starts no gang whose launcher has no pod, so beside it neither the webhook nor the policy holds one.
	c.play(volcanoRights + volcanoDeployment)
	c.awaitStandstill("Volcano runs")
	c.play(createMPIJob("theirs", gated, true, 2) + suspendMPIJob("theirs", false) +
		fmt.Sprintf("- expect: [{pods: %s, exist: 1}]", mpiPods("theirs", "launcher")))
}

// The stock operator cannot read such a job, so the test makes its launcher.
func TestGateReadsAnyMPIJob(t *testing.T) {
	t.Parallel()
	c := newBareCluster(t)
	muster := c.run()
	c.play(strings.ReplaceAll(createMPIJob("odd", "WaitForWorkersReady", false, 1), "name: main,", "name: main, readinessProbe: {tcpSocket: {port: 22222222222}},"))
	var owner metav1.PartialObjectMetadata
	text, err := c.kube.Discovery().RESTClient().Get().AbsPath("/apis/kubeflow.org/v2beta1/namespaces", c.stage.Namespace(), "mpijobs/odd").DoRaw(c.t.Context())
	c.must(err)
	c.must(json.Unmarshal(text, &owner))
	c.play(fmt.Sprintf(`
- create:
    apiVersion: batch/v1
    kind: Job
    metadata: {name: odd-launcher, ownerReferences: [{apiVersion: kubeflow.org/v2beta1, kind: MPIJob, name: odd, uid: %s, controller: true}]}
    spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: main, image: example.test/mpi}]}}}
- patch: {object: jobs.batch/odd-launcher, with: {spec: {suspend: false}}}
- expect: [{object: jobs.batch/odd-launcher, path: '.metadata.annotations.muster\.sh/synced-generation', matches: "1"}]
`, owner.UID) + expectLauncherSuspended("odd", true))
	muster.stop()
	c.muster("cleanup")
	c.play(expectLauncherSuspended("odd", false))
}
