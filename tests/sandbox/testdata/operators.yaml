about: With no scheduler, the stock operators make Volcano PodGroups and wait for them, and Kubernetes' controllers do their part.
steps:
- create:
    apiVersion: kubeflow.org/v2beta1
    kind: MPIJob
    metadata: {name: mpi}
    spec:
      mpiReplicaSpecs:
        Launcher: {replicas: 1, template: &pod {metadata: {labels: {kind: mpi}}, spec: {containers: [{name: main, image: idle}]}}}
        Worker: {replicas: 2, template: *pod}
- expect:
  - {object: podgroups.scheduling.volcano.sh/mpi, path: .spec.minMember, matches: "3"}
  - {object: podgroups.scheduling.volcano.sh/mpi, path: .spec.queue, matches: default}
  - {pods: kind=mpi, exist: 3}
- delete: mpijobs.kubeflow.org/mpi
- expect: [{pods: kind=mpi, exist: 0}]

- create:
    apiVersion: kubeflow.org/v1
    kind: PaddleJob
    metadata: {name: paddle}
    spec:
      paddleReplicaSpecs:
        Worker: {replicas: 2, template: {spec: {containers: [{name: paddle, image: idle}]}}}
- create:
    apiVersion: kubeflow.org/v1
    kind: PyTorchJob
    metadata: {name: pytorch}
    spec:
      pytorchReplicaSpecs:
        Master: &replica {replicas: 1, template: {spec: {containers: [{name: pytorch, image: idle}]}}}
        Worker: *replica
- create:
    apiVersion: kubeflow.org/v1
    kind: TFJob
    metadata: {name: tf}
    spec:
      tfReplicaSpecs:
        Worker: {replicas: 2, template: {spec: {containers: [{name: tensorflow, image: idle}]}}}
- expect:
  - {object: podgroups.scheduling.volcano.sh/paddle, path: .spec.minMember, matches: "2"}
  - {object: podgroups.scheduling.volcano.sh/pytorch, path: .spec.minMember, matches: "2"}
  - {object: podgroups.scheduling.volcano.sh/tf, path: .spec.minMember, matches: "2"}
  - {pods: &training training.kubeflow.org/replica-type, exist: 0}
- patch: {object: podgroups.scheduling.volcano.sh/paddle, with: &admitted {status: {phase: Inqueue}}}
- patch: {object: podgroups.scheduling.volcano.sh/pytorch, with: *admitted}
- patch: {object: podgroups.scheduling.volcano.sh/tf, with: *admitted}
- expect: [{pods: *training, exist: 6}]
