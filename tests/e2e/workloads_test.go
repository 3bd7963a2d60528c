package e2e_test

import "fmt"

// Steps that several tests play.
const (
	oneNode = `- nodes: [{name: a}]`

	// gatedJob leaves MPIJob "pi" with two workers that run and are not Ready, and its launcher held.
	gatedJob = `
- create:
    apiVersion: kubeflow.org/v2beta1
    kind: MPIJob
    metadata: {name: pi}
    spec:
      launcherCreationPolicy: WaitForWorkersReady
      runPolicy: {suspend: true}
      mpiReplicaSpecs:
        Launcher: {replicas: 1, template: &pod {spec: {containers: [{name: main, image: example.test/mpi, resources: {limits: {cpu: 1}}}]}}}
        Worker: {replicas: 2, template: *pod}
- expect: [{object: jobs.batch/pi-launcher, path: .spec.suspend, matches: "true"}]
- patch: {object: mpijobs.kubeflow.org/pi, with: {spec: {runPolicy: {suspend: false}}}}
- expect:
  - {pods: training.kubeflow.org/job-role=worker, running: 2}
  - {events: reason=LauncherHeld, says: .*2 workers.*}
`
	// launcherIsNotEarly shows that the launcher of gatedJob waits for its last worker, and for nothing else.
	launcherIsNotEarly = `
- pods: {match: &workers training.kubeflow.org/job-role=worker, count: 1, become: Ready}
- hold:
  - {object: jobs.batch/pi-launcher, path: .spec.suspend, matches: "true"}
  - {pods: &launcher training.kubeflow.org/job-role=launcher, exist: 0}
  seconds: 1
- pods: {match: *workers, become: Ready}
- expect: [{pods: *launcher, running: 1}]
`
)

// submit creates a gang whose pods take one CPU each.
func (c *cluster) submit(gang string, size int) {
	c.t.Helper()
	c.play(fmt.Sprintf(`- gang: {name: %s, spec: {minMember: %d}, roles: [{name: worker, replicas: %[2]d, needs: {cpu: 1}}]}`, gang, size))
}

func (c *cluster) expectRunning(gang string, size int) {
	c.t.Helper()
	c.play(fmt.Sprintf(`- expect: [{pods: gang=%s, running: %d}, {group: %[1]s, phase: Running}]`, gang, size))
}

// expectScheduling shows with a new gang that Muster is at work.
func (c *cluster) expectScheduling(gang string) {
	c.t.Helper()
	c.submit(gang, 2)
	c.expectRunning(gang, 2)
}
