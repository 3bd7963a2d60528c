about: A launcher with no retries is drained while a worker is unready. The job goes on, and the new launcher waits at the gate.
kubelet: {holdReady: true}
steps:
- nodes: [{name: a}]
- create:
    apiVersion: kubeflow.org/v2beta1
    kind: MPIJob
    metadata: {name: j}
    spec:
      launcherCreationPolicy: WaitForWorkersReady
      runPolicy: {backoffLimit: 0}
      mpiReplicaSpecs:
        Launcher: {template: &pod {spec: {containers: [{name: main, image: example.test/mpi}]}}}
        Worker: {replicas: 1, template: *pod}
- expect: [{pods: &worker training.kubeflow.org/job-role=worker, running: 1}]
- pods: {match: *worker, become: Ready}
- expect: [{pods: &launcher training.kubeflow.org/job-role=launcher, running: 1}]
- pods: {match: *worker, become: NotReady}
- pods: {match: *launcher, become: Evicted}
- expect: [{object: jobs.batch/j-launcher, path: .spec.suspend, matches: "true"}, {pods: *launcher, exist: 0}]
- pods: {match: *worker, become: Ready}
- expect: [{pods: *launcher, running: 1}, {object: mpijobs.kubeflow.org/j, path: '.status.conditions[-1:].type', matches: Running}]
