about: A held launcher waits for workers that are added meanwhile, and starts at once if the policy becomes AtStartup.
kubelet: {holdReady: true}
steps:
- nodes: [{name: a}]
- create:
    apiVersion: kubeflow.org/v2beta1
    kind: MPIJob
    metadata: {name: pi}
    spec:
      launcherCreationPolicy: WaitForWorkersReady
      runPolicy: {suspend: true}
      mpiReplicaSpecs:
        Launcher: {replicas: 1, template: &pod {spec: {containers: [{name: main, image: example.test/mpi, resources: {limits: {cpu: 1}}}]}}}
        Worker: {replicas: 1, template: *pod}
- expect: [&held {object: jobs.batch/pi-launcher, path: .spec.suspend, matches: "true"}]
- patch: {object: &pi mpijobs.kubeflow.org/pi, with: {spec: {runPolicy: {suspend: false}}}}
- expect: [{pods: &workers training.kubeflow.org/job-role=worker, running: 1}]
- patch: {object: *pi, with: {spec: {mpiReplicaSpecs: {Worker: {replicas: 3}}}}}
- expect: [{pods: *workers, running: 3}]
- pods: {match: *workers, count: 2, become: Ready}
- hold: [*held]
  seconds: 1
- patch: {object: *pi, with: {spec: {launcherCreationPolicy: AtStartup}}}
- expect: [{pods: training.kubeflow.org/job-role=launcher, running: 1}]
