about: The launcher's RuntimeClass does not exist yet, so its dry run is refused. The gang goes by the template and is warned, and the dry run is tried again.
steps:
- nodes: [{name: a, spec: {taints: [{key: late, effect: NoSchedule}]}}]
- create:
    apiVersion: kubeflow.org/v2beta1
    kind: MPIJob
    metadata: {name: pi}
    spec:
      launcherCreationPolicy: WaitForWorkersReady
      mpiReplicaSpecs:
        Launcher: {replicas: 1, template: {spec: {runtimeClassName: late, containers: &main [{name: main, image: example.test/mpi}]}}}
        Worker: {replicas: 2, template: {spec: {tolerations: &late [{key: late, operator: Exists}], containers: *main}}}
- expect:
  - {pods: training.kubeflow.org/job-role=worker, exist: 2, says: 'Unschedulable: .*untolerated taint late.*'}
  - {events: reason=FailedDryRun, says: '.*role "launcher".*RuntimeClass "late" not found.*'}
- create: {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: late}, handler: late, scheduling: {tolerations: *late}}
- expect: [{pods: training.kubeflow.org/job-role=launcher, running: 1}]
