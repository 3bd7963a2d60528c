about: Template edits made while a job is suspended reach every pod, the launcher's too, and suspension zeroes the counts.
steps:
- nodes: [{name: a, labels: {pool: a}}, {name: b, labels: {pool: b}}]
- create:
    apiVersion: kubeflow.org/v2beta1
    kind: MPIJob
    metadata: {name: eager}
    spec:
      mpiReplicaSpecs: &roles
        Launcher: {template: &pod {spec: {nodeSelector: {pool: a}, containers: [{name: pytorch, image: example.test/idle}]}}}
        Worker: &two {replicas: 2, template: *pod}
- create: {apiVersion: kubeflow.org/v2beta1, kind: MPIJob, metadata: {name: gated}, spec: {launcherCreationPolicy: WaitForWorkersReady, mpiReplicaSpecs: *roles}}
- create: {apiVersion: kubeflow.org/v2beta1, kind: MPIJob, metadata: {name: elsewhere}, spec: {runPolicy: {managedBy: kueue.x-k8s.io/multikueue}, mpiReplicaSpecs: *roles}}
- create:
    apiVersion: kubeflow.org/v1
    kind: PyTorchJob
    metadata: {name: torch}
    spec:
      elasticPolicy: {minReplicas: 1, maxReplicas: 4, metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}}]}
      pytorchReplicaSpecs: {Worker: *two}
- expect:
  - {object: &autoscalers horizontalpodautoscalers.autoscaling, path: '.items[*].spec.maxReplicas', matches: "4"}
  - {pods: &pods training.kubeflow.org/job-name, running: 8, within: [a]}
  - {object: mpijobs.kubeflow.org/gated, path: .status.replicaStatuses.*.active, matches: 1 2|2 1}
  - {object: configmaps/gated-config, path: '.data.discover_hosts\.sh', matches: '(?s).*worker-0.*worker-1.*'}
- each: &jobs [mpijobs.kubeflow.org/eager, mpijobs.kubeflow.org/gated, pytorchjobs.kubeflow.org/torch]
  patch: {object: $each, with: {spec: {runPolicy: {suspend: true}}}}
- each: *jobs
  expect:
  - {pods: *pods, exist: 0}
  - {object: $each, path: .status.replicaStatuses.*.active, matches: ""}
  - {object: $each, path: '.status.conditions[?(@.status=="True")].type', matches: Created Suspended}
  - {object: podgroups.scheduling.volcano.sh, path: '.items[*].metadata.name', matches: ""}
  - {object: services, path: '.items[*].metadata.name', matches: eager gated}
  - {object: *autoscalers, path: '.items[*].metadata.name', matches: ""}
- each: [eager, gated]
  patch:
    object: mpijobs.kubeflow.org/$each
    with: {spec: {runPolicy: {suspend: false}, mpiReplicaSpecs: {Launcher: &moved {template: {metadata: {labels: {admitted: again}}, spec: {nodeSelector: {pool: b}}}}, Worker: *moved}}}
- patch: {object: pytorchjobs.kubeflow.org/torch, with: {spec: {runPolicy: {suspend: false}, pytorchReplicaSpecs: {Worker: *moved}}}}
- each: *jobs
  expect:
  - {pods: admitted=again, running: 8, within: [b]}
  - {object: $each, path: '.status.conditions[?(@.status=="True")].type', matches: Created Running}
  - {object: mpijobs.kubeflow.org/elsewhere, path: .status, matches: ""}
