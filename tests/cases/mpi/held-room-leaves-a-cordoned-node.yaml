about: When the node that keeps a held launcher's room is cordoned, the room moves, and is kept from rivals there too.
kubelet: {holdReady: true}
steps:
- nodes: [{name: gpu, has: {nvidia.com/gpu: 2}}, {name: first, has: {cpu: 1}, labels: &head {pool: head}}]
- create:
    apiVersion: kubeflow.org/v2beta1
    kind: MPIJob
    metadata: {name: pi}
    spec:
      launcherCreationPolicy: WaitForWorkersReady
      runPolicy: {suspend: true}
      mpiReplicaSpecs:
        Launcher: {replicas: 1, template: {spec: {nodeSelector: *head, containers: [{name: main, image: example.test/mpi, resources: {limits: {cpu: 1}}}]}}}
        Worker: {replicas: 2, template: {spec: {containers: [{name: main, image: example.test/mpi, resources: {limits: {nvidia.com/gpu: 1}}}]}}}
- expect: [{object: jobs.batch/pi-launcher, path: .spec.suspend, matches: "true"}]
- patch: {object: mpijobs.kubeflow.org/pi, with: {spec: {runPolicy: {suspend: false}}}}
- expect:
  - {pods: &workers training.kubeflow.org/job-role=worker, running: 2}
  - {events: 'reason=LauncherHeld,involvedObject.name=pi', says: The launcher waits for 2 workers to be Ready.}
- nodes: [{name: second, has: {cpu: 1}, labels: *head}]
- patch: {object: nodes/first, with: {spec: {unschedulable: true}}}
- hold: [{pods: &launcher training.kubeflow.org/job-role=launcher, exist: 0}]
  seconds: 1
- gang: {name: rival, spec: {minMember: 1}, roles: [{name: worker, replicas: 1, needs: {cpu: 1}, spec: {nodeSelector: *head}}]}
- expect: [{pods: gang=rival, says: 'Unschedulable: .*1 with room held for [^ ]*/pi.*'}]
- pods: {match: *workers, become: Ready}
- expect: [{pods: *launcher, running: 1, within: [second]}, {pods: gang=rival, bound: 0}]
