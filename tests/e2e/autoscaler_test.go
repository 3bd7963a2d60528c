package e2e_test

import (
	"testing"

	"github.com/muster-scheduler/muster/tests/sandbox"
)

func TestAutoscalersSeeAPromisedMember(t *testing.T) {
	t.Parallel()
	newCluster(t).play(`
- nodes: [{name: a}]
- create:
    apiVersion: kubeflow.org/v2beta1
    kind: MPIJob
    metadata: {name: pi}
    spec:
      launcherCreationPolicy: WaitForWorkersReady
      mpiReplicaSpecs:
        Launcher: {replicas: 1, template: {spec: {nodeSelector: {pool: cpu}, containers: &main [{name: main, image: example.test/mpi, resources: {limits: {cpu: 3}}}]}}}
        Worker: {replicas: 2, template: {spec: {containers: *main}}}
- expect:
  - {pods: &standIn '!training.kubeflow.org/job-role', exist: 1, says: 'Unschedulable: It stands in for a member of .*/pi .*'}
  - {object: pods, path: '.items[?(@.spec.nodeSelector.pool=="cpu")].spec.containers[0].resources.requests.cpu', matches: "3"}
- nodes: [{name: b, labels: {pool: cpu}}]
- expect: [{pods: training.kubeflow.org/job-role=worker, bound: 2}, {pods: *standIn, exist: 0}]
`)
}

// Karpenter leaves out a pod with a nominated node, and would seat the other in the free room.
func TestAutoscalersSeeAllOfAGangThatReserves(t *testing.T) {
	t.Parallel()
	newCluster(t).play(`
- create: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 100}
- nodes: [{name: a, has: {nvidia.com/gpu: 8}}, {name: b, has: {nvidia.com/gpu: 8}}]
- gang: {name: running, spec: {minMember: 1}, roles: [{name: worker, replicas: 1, needs: {nvidia.com/gpu: 8}}]}
- expect: [{pods: gang=running, bound: 1}]
- gang: {name: large, spec: {minMember: 2, priorityClassName: high}, roles: [{name: worker, replicas: 2, needs: {nvidia.com/gpu: 8}}]}
- expect: [{pods: gang=large, says: 'Unschedulable: .*'}]
- gang: {name: small, spec: {minMember: 1}, roles: [{name: worker, replicas: 1, needs: {nvidia.com/gpu: 8}}]}
- expect: [{pods: gang=small, says: 'Unschedulable: .* reserved for .*/large.*'}]
- hold: [{pods: gang=large, bound: 0, nominated: 0, says: 'Unschedulable: .*'}]
`)
}

func TestAutoscalersSeeNoMoreThanTheQuotaAllows(t *testing.T) {
	t.Parallel()
	newCluster(t).play(`
- nodes: [{name: a}]
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: team}, spec: {capability: {cpu: 10}}}
- gang: {name: first, spec: {minMember: 1, queue: team}, roles: [{name: worker, replicas: 1, needs: {cpu: 8, nvidia.com/gpu: 1}}]}
- expect: [{pods: gang=first, says: 'Unschedulable: .*'}]
- create:
    apiVersion: kubeflow.org/v2beta1
    kind: MPIJob
    metadata: {name: pi}
    spec:
      launcherCreationPolicy: WaitForWorkersReady
      runPolicy: {schedulingPolicy: {queue: team}}
      mpiReplicaSpecs:
        Launcher: {replicas: 1, template: {spec: {nodeSelector: {pool: cpu}, containers: &main [{name: main, image: example.test/mpi, resources: {limits: {cpu: 1}}}]}}}
        Worker: {replicas: 2, template: {spec: {containers: *main}}}
- expect: [{pods: &workers training.kubeflow.org/job-role=worker, exist: 2, says: 'OverQuota: .* a new one would not help.*'}]
- hold: [{pods: &standIn '!training.kubeflow.org/job-role,!gang', exist: 0}]
  seconds: 7
- delete: pods/first-worker-0
- expect: [{pods: *workers, says: 'Unschedulable: .*'}, {pods: *standIn, exist: 1, says: 'Unschedulable: .*'}]
`)
}

// The victim takes a while to stop, and its replacement waits by then. That must not get the room.
func TestKubeSchedulerGetsTheRoomThatItClears(t *testing.T) {
	t.Parallel()
	startSandbox(t, sandbox.Options{KubeScheduler: true}).withStage().play(`
- create: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: urgent}, value: 1000}
- nodes: [{name: a, has: {nvidia.com/gpu: 8}}]
- gang: {name: train, spec: {minMember: 1}, roles: [{name: worker, replicas: 1, needs: {nvidia.com/gpu: 8}}]}
- expect: [{pods: gang=train, running: 1}]
- patch: {object: pods/train-worker-0, with: {metadata: {finalizers: [example.test/slow]}}}
- gang: {name: train, roles: [{name: replacement, replicas: 1, needs: {nvidia.com/gpu: 8}}]}
- create:
    apiVersion: v1
    kind: Pod
    metadata: {name: urgent, labels: {app: urgent}}
    spec: {priorityClassName: urgent, containers: [{name: main, image: example.test/idle, resources: {limits: {nvidia.com/gpu: 8}}}]}
- expect: [{object: pods/train-worker-0, path: .metadata.deletionTimestamp, matches: .+}]
- hold: [{pods: role=replacement, bound: 0}]
- patch: {object: pods/train-worker-0, with: {metadata: {finalizers: null}}}
- expect: [{pods: app=urgent, bound: 1}, {pods: role=replacement, exist: 1, bound: 0}]
- delete: pods/urgent
- expect: [{pods: role=replacement, bound: 1}]
`)
}
