package e2e_test

import (
	"maps"
	"os"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/muster-scheduler/muster/events"
)

// jobsToAdopt has a job of every kind. The Volcano Job has a failure behind it, and one that no policy answers.
const jobsToAdopt = `
- nodes: [{name: a}]
- create:
    apiVersion: kubeflow.org/v2beta1
    kind: MPIJob
    metadata: {name: mpi}
    spec:
      mpiReplicaSpecs:
        Launcher: {template: &pod {spec: {containers: [{name: pytorch, image: example.test/idle}, {name: tensorflow, image: example.test/idle}, {name: paddle, image: example.test/idle}]}}}
        Worker: &two {replicas: 2, template: *pod}
- create: {apiVersion: kubeflow.org/v1, kind: PyTorchJob, metadata: {name: torch}, spec: {pytorchReplicaSpecs: {Worker: *two}}}
- create: {apiVersion: kubeflow.org/v1, kind: TFJob, metadata: {name: tf}, spec: {tfReplicaSpecs: {Worker: *two}}}
- create: {apiVersion: kubeflow.org/v1, kind: PaddleJob, metadata: {name: paddle}, spec: {paddleReplicaSpecs: {Worker: *two}}}
- create:
    apiVersion: batch.volcano.sh/v1alpha1
    kind: Job
    metadata: {name: vc}
    spec:
      plugins: {ssh: [], svc: []}
      tasks:
      - {name: worker, replicas: 2, policies: [{events: [PodFailed, PodEvicted], action: RestartJob}], template: *pod}
      - {name: spare, replicas: 1, minAvailable: 0, template: *pod}
- expect: [{pods: training.kubeflow.org/job-name, running: 9}, &running {pods: volcano.sh/job-name, running: 3}]
- pods: {match: 'volcano.sh/job-name,volcano.sh/task-spec=worker', count: 1, become: Failed}
- expect: [{object: jobs.batch.volcano.sh/vc, path: .status.retryCount, matches: "1"}, *running]
- pods: {match: volcano.sh/task-spec=spare, become: Failed}
- expect:
  - {object: jobs.batch.volcano.sh/vc, path: .status.failed, matches: "1"}
  - {object: mpijobs.kubeflow.org/mpi, path: '.status.conditions[-1:].type', matches: Running}
`

// jobWithNoGang is as an operator with no gang scheduling leaves it.
const jobWithNoGang = `
- create: {apiVersion: kubeflow.org/v1, kind: TFJob, metadata: {name: loose}, spec: {tfReplicaSpecs: {Worker: {replicas: 2, template: {spec: {containers: [{name: tensorflow, image: example.test/idle}]}}}}}}
- each: ["0", "1"]
  owner: tfjobs.kubeflow.org/loose
  create: {apiVersion: v1, kind: Pod, metadata: {name: loose-worker-$each}, spec: {nodeName: a, containers: [{name: tensorflow, image: example.test/idle}]}}
`

func TestJobsAreAdoptedUndisturbed(t *testing.T) {
	t.Parallel()
	c := newBareCluster(t)
	stock := []*process{c.startOperator("mpi-operator"), c.startOperator("training-operator")}
	muster := c.run()
	c.play(jobsToAdopt)
	for _, operator := range stock {
		operator.kill()
	}
	c.play(jobWithNoGang)
	before := c.identities()

	// Muster takes Kubeflow's kinds from their operators, and then all five from a Muster whose log is lost.
	for _, loseLog := range []bool{false, true} {
		muster.stop()
		if loseLog {
			c.verifyReplay()
			c.must(os.RemoveAll(c.dataDir))
		}
		muster = c.run("--run-kinds", "all")
		c.awaitQuiet()
		if after := c.identities(); !maps.Equal(before, after) {
			t.Fatalf("adoption changed\n%v\ninto\n%v", before, after)
		}
	}
	c.play(`- expect: [{object: jobs.batch.volcano.sh/vc, path: .status.retryCount, matches: "1"}]`)

	// A pod with no gang is replaced alone, a drain restarts the Volcano Job for free, and the other jobs carry on to their ends.
	c.play(`
- delete: pods/loose-worker-1
- expect: [{pods: training.kubeflow.org/job-name=loose, running: 1}]
- pods: {match: 'volcano.sh/job-name,volcano.sh/task-spec=worker', count: 1, become: Evicted}
- pods: {match: training.kubeflow.org/job-name, become: Succeeded}
- each: [mpijobs.kubeflow.org/mpi, pytorchjobs.kubeflow.org/torch, tfjobs.kubeflow.org/tf, paddlejobs.kubeflow.org/paddle]
  expect: [{object: $each, path: '.status.conditions[-1:].type', matches: Succeeded}]
- expect:
  - {pods: volcano.sh/job-name, running: 3}
  - {object: jobs.batch.volcano.sh/vc, path: .status.version, matches: "2"}
  - {object: jobs.batch.volcano.sh/vc, path: .status.retryCount, matches: "1"}
`)
}

// identities has the UID of each pod, and a digest of each Secret.
func (c *cluster) identities() map[string]string {
	c.t.Helper()
	pods, err := c.kube.CoreV1().Pods(c.stage.Namespace()).List(c.t.Context(), metav1.ListOptions{})
	c.must(err)
	secrets, err := c.kube.CoreV1().Secrets(c.stage.Namespace()).List(c.t.Context(), metav1.ListOptions{})
	c.must(err)
	identities := map[string]string{}
	for _, pod := range pods.Items {
		identities[pod.Name] = string(pod.UID)
	}
	for _, secret := range secrets.Items {
		identities[secret.Name] = events.Digest(string(events.JSON(secret.Data)))
	}
	return identities
}
