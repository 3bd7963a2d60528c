about: A group-min-member that is no count keeps the pods waiting with a Warning, until it is corrected.
steps:
- nodes: [{name: a}]
- create:
    apiVersion: batch/v1
    kind: Job
    metadata: {name: train, annotations: {scheduling.volcano.sh/group-min-member: two}}
    spec:
      parallelism: 2
      template: {spec: {schedulerName: volcano, restartPolicy: Never, containers: [{name: main, image: example.test/idle}]}}
- expect:
  - {events: 'type=Warning,reason=FailedCreatePodGroup', says: '.*group-min-member of Job train is "two".*'}
  - {pods: job-name=train, exist: 2, bound: 0}
- patch: {object: jobs.batch/train, with: {metadata: {annotations: {scheduling.volcano.sh/group-min-member: "2"}}}}
- expect: [{pods: job-name=train, bound: 2}]
