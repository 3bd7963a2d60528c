about: A gated job with no workers has nothing to wait for.
steps:
- nodes: [{name: a}]
- create:
    apiVersion: kubeflow.org/v2beta1
    kind: MPIJob
    metadata: {name: pi}
    spec:
      launcherCreationPolicy: WaitForWorkersReady
      runLauncherAsWorker: true
      runPolicy: {suspend: true}
      mpiReplicaSpecs:
        Launcher: {replicas: 1, template: {spec: {containers: [{name: main, image: example.test/mpi, resources: {limits: {cpu: 1}}}]}}}
- expect: [{object: jobs.batch/pi-launcher, path: .spec.suspend, matches: "true"}]
- patch: {object: mpijobs.kubeflow.org/pi, with: {spec: {runPolicy: {suspend: false}}}}
- expect: [{pods: training.kubeflow.org/job-role=launcher, running: 1}]
