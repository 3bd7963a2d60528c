about: The pods of a batch Job share one group, which takes its minimum from the Job and its queue from the pods.
steps:
- nodes: [{name: a, has: {cpu: 2}}]
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: team}, spec: {weight: 1}}
- create:
    apiVersion: batch/v1
    kind: Job
    metadata: {name: train, annotations: {scheduling.volcano.sh/group-min-member: "3", volcano.sh/preemptable: "false"}}
    spec:
      parallelism: 3
      completions: 3
      template:
        metadata: {annotations: {scheduling.volcano.sh/queue-name: team}}
        spec: {schedulerName: volcano, restartPolicy: Never, containers: [{name: main, image: example.test/idle, resources: {limits: {cpu: 1}}}]}
- expect:
  - {pods: &pods job-name=train, exist: 3, bound: 0, says: 'Unschedulable: There is room for 2 of the 3 pods .*'}
  - {object: &groups podgroups.scheduling.volcano.sh, path: ".items[*].spec['minMember','queue']", matches: 3 team}
  - {object: *groups, path: '.items[*].spec.minResources.cpu', matches: "3"}
  - {object: *groups, path: '.items[*].metadata.ownerReferences[*].name', matches: train}
  - {object: *groups, path: '.items[*].metadata.annotations.volcano\.sh/preemptable', matches: "false"}
  - {object: pods, path: '.items[*].metadata.annotations.scheduling\.k8s\.io/group-name', matches: '(podgroup-\S+ ?){3}'}
- nodes: [{name: b, has: {cpu: 1}}]
- expect: [{pods: *pods, running: 3}]
- delete: jobs.batch/train
- expect: [{object: *groups, path: '.items[*].metadata.name', matches: ""}]
