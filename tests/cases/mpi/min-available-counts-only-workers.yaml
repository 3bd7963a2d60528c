about: With minAvailable set to the number of workers, they all start together and the launcher still gets its room.
kubelet: {holdReady: true}
steps:
- nodes: [{name: a, has: {cpu: 2}}]
- create:
    apiVersion: kubeflow.org/v2beta1
    kind: MPIJob
    metadata: {name: pi}
    spec:
      launcherCreationPolicy: WaitForWorkersReady
      runPolicy: {schedulingPolicy: {minAvailable: 2}}
      mpiReplicaSpecs:
        Launcher: {replicas: 1, template: &pod {spec: {containers: [{name: main, image: example.test/mpi, resources: {limits: {cpu: 1}}}]}}}
        Worker: {replicas: 2, template: *pod}
- expect: [{pods: &workers training.kubeflow.org/job-role=worker, exist: 2, bound: 0, says: '.*room for 2 of the 3 pods.*'}]
- nodes: [{name: b, has: {cpu: 1}}]
- expect: [{pods: *workers, running: 2}, {pods: &launcher training.kubeflow.org/job-role=launcher, exist: 0}]
- gang: {name: rival, spec: {minMember: 1}, roles: [{name: worker, replicas: 1, needs: {cpu: 1}}]}
- expect: [{pods: gang=rival, says: 'Unschedulable: .*'}]
- pods: {match: *workers, become: Ready}
- expect: [{pods: *launcher, running: 1}, {pods: gang=rival, bound: 0}]
