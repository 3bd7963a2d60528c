about: A Volcano Job with no retry to spare is preempted. Its policy restarts it for free, and it runs again afterwards.
steps:
- nodes: [{name: a, has: {cpu: 2}}]
- create: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: urgent-job}, value: 1000}
- create:
    apiVersion: batch.volcano.sh/v1alpha1
    kind: Job
    metadata: {name: low}
    spec:
      maxRetry: 1
      policies: [{event: PodEvicted, action: RestartJob}]
      tasks: &tasks [{name: worker, replicas: 2, template: {spec: {restartPolicy: Never, containers: [{name: main, image: example.test/idle, resources: {limits: {cpu: 1}}}]}}}]
- expect: [&low {pods: volcano.sh/job-name=low, running: 2}]
- create: {apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: high}, spec: {priorityClassName: urgent-job, tasks: *tasks}}
- expect: [{pods: &high volcano.sh/job-name=high, running: 2}, {object: &job jobs.batch.volcano.sh/low, path: .status.version, matches: "1"}]
- pods: {match: *high, become: Succeeded}
- expect: [*low, {object: *job, path: .status.state.phase, matches: Running}, {object: *job, path: .status.retryCount, matches: ""}]
