package e2e_test

import "testing"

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
