about: A held launcher's room is charged to the queue once, so a job that just fits runs and a rival does not.
kubelet: {holdReady: true}
steps:
- nodes: [{name: a}]
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: team}, spec: {weight: 1, capability: {cpu: 2}}}
- create:
    apiVersion: kubeflow.org/v2beta1
    kind: MPIJob
    metadata: {name: pi}
    spec:
      launcherCreationPolicy: WaitForWorkersReady
      runPolicy: {suspend: true, schedulingPolicy: {queue: team}}
      mpiReplicaSpecs:
        Launcher: {replicas: 1, template: &pod {spec: {containers: [{name: main, image: example.test/mpi, resources: {limits: {cpu: 1}}}]}}}
        Worker: {replicas: 2, template: *pod}
- expect: [{object: jobs.batch/pi-launcher, path: .spec.suspend, matches: "true"}]
- patch: {object: mpijobs.kubeflow.org/pi, with: {spec: {runPolicy: {suspend: false}}}}
- expect: [{group: pi, phase: Pending}, {events: reason=LauncherHeld, says: .*not admitted.}]
- patch: {object: queues.scheduling.volcano.sh/team, with: {spec: {capability: {cpu: 3}}}}
- expect: [{pods: &workers training.kubeflow.org/job-role=worker, running: 2}, {group: pi, phase: Inqueue|Running, says: '|Scheduled: '}]
- gang: {name: rival, spec: {minMember: 1, queue: team}, roles: [{name: worker, replicas: 1, needs: {cpu: 1}}]}
- expect: [{pods: gang=rival, says: 'OverQuota: .*'}]
- pods: {match: *workers, become: Ready}
- expect: [{pods: training.kubeflow.org/job-role=launcher, running: 1}, {pods: gang=rival, bound: 0}, {group: pi, phase: Running}]
