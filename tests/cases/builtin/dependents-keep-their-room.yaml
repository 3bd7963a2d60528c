about: Workers bind only if the tasks that wait for them fit too, in partitions or not, and that room is kept from rivals.
kubelet: {holdReady: true}
steps:
- nodes: [{name: a, has: {cpu: 3}}]
- create:
    apiVersion: batch.volcano.sh/v1alpha1
    kind: Job
    metadata: {name: j}
    spec:
      policies: [{event: Unknown, action: TerminateJob}]
      tasks:
      - {name: first, replicas: 1, template: &pod {spec: {restartPolicy: Never, containers: [{name: main, image: example.test/idle, resources: {limits: {cpu: 1}}}]}}}
      - {name: second, replicas: 2, dependsOn: {name: [first]}, partitionPolicy: {totalPartitions: 1, partitionSize: 2, minPartitions: 1}, template: *pod}
      - {name: third, replicas: 1, dependsOn: {name: [second]}, template: *pod}
- expect: [{pods: &pods volcano.sh/job-name=j, exist: 1, says: 'Unschedulable: .*'}]
- nodes: [{name: b, has: {cpu: 1}}]
- expect: [{pods: *pods, running: 1}]
- gang: {name: rival, spec: {minMember: 1}, roles: [{name: worker, replicas: 1, needs: {cpu: 1}}]}
- expect: [{pods: gang=rival, says: 'Unschedulable: .*'}]
# A namesake delays one pod of the partition.
- create: {apiVersion: v1, kind: Pod, metadata: {name: j-second-1}, spec: {schedulerName: another, containers: [{name: main, image: example.test/idle}]}}
- pods: {match: *pods, become: Ready}
- expect: [{pods: *pods, exist: 2}]
- hold: [{pods: gang=rival, bound: 0}, {object: podgroups.scheduling.volcano.sh, path: '.items[*].status.phase', matches: Inqueue Inqueue}]
  seconds: 1
- delete: pods/j-second-1
- expect: [{pods: *pods, exist: 3, running: 3}]
- pods: {match: *pods, become: Ready}
- expect: [{pods: *pods, running: 4}, {pods: gang=rival, bound: 0}, {object: jobs.batch.volcano.sh/j, path: .status.state.phase, matches: Running}]
