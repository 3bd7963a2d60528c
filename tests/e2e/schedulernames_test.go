package e2e_test

import "testing"

// A Volcano that was run with --scheduler-name has pods that name something else.
func TestFurtherSchedulerNames(t *testing.T) {
	t.Parallel()
	c := newBareCluster(t)
	c.play(oneNode + `
- create:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: batch}
    spec:
      selector: {matchLabels: {team: infra}}
      template:
        metadata: {labels: {team: infra}}
        spec: {containers: [{name: main, image: example.test/vc-scheduler, args: [--scheduler-name=volcano, --scheduler-name=batch]}]}
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: root}, spec: {weight: 1}}
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: default}, spec: {weight: 1}}
- gang: {name: renamed, spec: {minMember: 2}, roles: [{name: worker, replicas: 2, spec: {schedulerName: batch}}]}
- gang: {name: theirs, spec: {minMember: 1}, roles: [{name: worker, replicas: 1, spec: {schedulerName: another}}]}
- create: {apiVersion: scheduling.k8s.io/v1beta1, kind: PodGroup, metadata: {name: native}, spec: {schedulingPolicy: {basic: {}}}}
- create:
    apiVersion: v1
    kind: Pod
    metadata: {name: native-0, labels: {gang: native}}
    spec: {schedulerName: batch, schedulingGroup: {podGroupName: native}, containers: [{name: main, image: example.test/idle}]}
`)
	c.expectFailure([]string{"doctor"}, `It answers to the scheduler name "batch", and Muster does not.`, "problems: 1")
	shadow := c.start(c.command("muster", "shadow", "--patience=1s", "--scheduler-name=batch"))
	shadow.awaitLog("/renamed: Muster would have bound 2 of its pods")
	shadow.stop()

	c.run("--scheduler-name=batch")
	c.expectWords(c.muster("doctor", "--data-dir", c.dataDir), "problems: 0")
	c.play(`
- delete: deployments.apps/batch
- gang: {name: usual, spec: {minMember: 1}, roles: [{name: worker, replicas: 1}]}
- create: {apiVersion: v1, kind: Pod, metadata: {name: plain, labels: {gang: plain}}, spec: {schedulerName: batch, containers: [{name: main, image: example.test/idle}]}}
- expect:
  - {pods: gang=renamed, running: 2}
  - {pods: gang=native, running: 1}
  - {pods: gang=usual, running: 1}
  - {pods: gang=plain, running: 1}
  - {pods: gang=theirs, bound: 0}
`)
	c.verifyReplay()
}
