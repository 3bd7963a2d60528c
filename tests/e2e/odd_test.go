package e2e_test

import (
	"strings"
	"testing"
)

// oddObjects has a value that Go's types refuse in each custom kind. The webhooks refuse such jobs, so they come while Muster is down.
const oddObjects = `
- nodes: [{name: a}]
- gang: {name: typo, spec: {minMember: 1, minResources: {memory: "1e9.5"}}, roles: [{name: worker, replicas: 1}]}
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: odd}, spec: {capability: {cpu: "1e-999999999"}}}
- create:
    apiVersion: topology.volcano.sh/v1alpha1
    kind: HyperNode
    metadata: {name: odd}
    spec: {tier: 1, members: [{type: Node, selector: {regexMatch: {pattern: "("}}}]}
- patch:
    object: hypernodes.topology.volcano.sh/odd
    subresource: status
    with: {status: {conditions: [{type: Ready, status: "True", reason: Up, message: up, lastTransitionTime: "2030-01-01t00:00:00z"}]}}
- create:
    apiVersion: kubeflow.org/v2beta1
    kind: MPIJob
    metadata: {name: port}
    spec:
      mpiReplicaSpecs:
        Launcher: {template: &sound {spec: {restartPolicy: Never, containers: [{name: main, image: example.test/idle}]}}}
        Worker: {replicas: 1, template: {spec: {containers: [{name: main, image: example.test/idle, readinessProbe: {tcpSocket: {port: 22222222222}}}]}}}
- create:
    apiVersion: batch.volcano.sh/v1alpha1
    kind: Job
    metadata: {name: slow}
    spec: {tasks: [{name: worker, replicas: 1, template: {spec: {containers: [{name: main, image: example.test/idle, resources: {limits: {cpu: "1e999999999"}}}]}}}]}
- create: {apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: queued}, spec: {queue: odd, tasks: &tasks [{name: worker, replicas: 1, template: *sound}]}}
- create: {apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: garbled}, spec: {tasks: *tasks}}
- patch: {object: jobs.batch.volcano.sh/garbled, subresource: status, with: {status: {state: {lastTransitionTime: "2030-01-01t00:00:00z"}}}}
`

const oddObjectsAreTold = `
- expect:
  - {pods: gang=typo, bound: 0, says: 'InvalidObject: .*spec.minResources.memory: Invalid value: "1e9.5".*'}
  - {events: 'involvedObject.name=port,reason=InvalidSpec', says: '.*tcpSocket.port: Invalid value: 22222222222: .*'}
  - {object: jobs.batch.volcano.sh/slow, path: .status.state.message, matches: '.*limits.cpu: Invalid value: "1e999999999".*'}
  - {object: jobs.batch.volcano.sh/queued, path: .status.state.message, matches: 'Queue "odd" .*spec.capability.cpu.*'}
  - {object: jobs.batch.volcano.sh/garbled, path: .status.state.lastTransitionTime, matches: '.*T.*Z'}
  - {pods: volcano.sh/job-name=garbled, bound: 1}
`

// A watcher that starts among such objects meets them in its lists, and not one by one.
func TestOddObjectsSurviveARestartOfTheWatcher(t *testing.T) {
	t.Parallel()
	c := newBareCluster(t)
	c.play(oddObjects)
	const kinds = "--run-kinds=MPIJob"
	muster := c.run(kinds)
	c.expectScheduling("first")
	c.play(oddObjectsAreTold)

	muster.stop()
	c.run(kinds)
	c.expectScheduling("after-the-restart")
	c.play(oddObjectsAreTold)

	report, _ := c.Command(t.Context(), "muster", "doctor").CombinedOutput() // it fails, since it finds problems
	for _, want := range []string{"spec.minResources.memory", "spec.capability.cpu", "limits.cpu"} {
		if !strings.Contains(string(report), want) {
			t.Errorf("doctor does not name %s:\n%s", want, report)
		}
	}
	c.play(`
- patch: {object: queues.scheduling.volcano.sh/odd, with: {spec: {capability: {cpu: 1}}}}
- expect: [{pods: volcano.sh/job-name=queued, bound: 1}]
`)
}
