about: A Volcano Job is scaled, aborted and resumed at no cost in retries, completed by a policy, and deleted after its TTL.
steps:
- nodes: [{name: a}]
- create:
    apiVersion: batch.volcano.sh/v1alpha1
    kind: Job
    metadata: {name: j}
    spec:
      minAvailable: 2
      maxRetry: 1
      ttlSecondsAfterFinished: 1
      plugins: {mpi: [], env: []}
      policies: [{event: PodEvicted, action: RestartJob}]
      tasks:
      - {name: master, replicas: 1, policies: [{event: TaskCompleted, action: CompleteJob}], template: &pod {spec: {restartPolicy: Never, containers: [{name: main, image: example.test/idle}]}}}
      - {name: worker, replicas: 1, template: *pod}
- expect:
  - &running {object: &job jobs.batch.volcano.sh/j, path: '.status.state.phase', matches: Running}
  - {object: *job, path: '.status.controlledResources.plugin-ssh', matches: ssh}
  - {object: pods/j-master-0, path: '.spec.containers[0].env[?(@.name=="MPI_HOST")].value', matches: j-worker-0.j}
  - {object: networkpolicies.networking.k8s.io, path: '.items[*].metadata.name', matches: j}
- patch:
    object: *job
    with:
      spec:
        tasks:
        - &master {name: master, replicas: 1, policies: [{event: TaskCompleted, action: CompleteJob}], template: *pod}
        - {name: worker, replicas: 3, minAvailable: 1, template: *pod}
- expect:
  - {pods: &pods volcano.sh/job-name=j, running: 4}
  - {object: configmaps/j-svc, path: .data.VC_WORKER_NUM, matches: "3"}
- patch: {object: *job, with: {spec: {tasks: [*master, {name: worker, replicas: 2, minAvailable: 1, template: *pod}]}}}
- expect: [{pods: *pods, exist: 3}, {object: *job, path: .status.running, matches: "3"}, *running]
- create: {apiVersion: bus.volcano.sh/v1alpha1, kind: Command, metadata: {name: stop}, action: AbortJob, target: &target {apiVersion: batch.volcano.sh/v1alpha1, kind: Job, name: j, uid: ""}}
- expect:
  - {object: *job, path: .status.state.phase, matches: Aborted}
  - {pods: *pods, exist: 0}
  - {object: commands.bus.volcano.sh, path: '.items[*].metadata.name', matches: ""}
  - {object: podgroups.scheduling.volcano.sh, path: '.items[*].metadata.name', matches: ""}
  - {object: secrets, path: '.items[*].metadata.name', matches: ""}
- create: {apiVersion: bus.volcano.sh/v1alpha1, kind: Command, metadata: {name: go}, action: ResumeJob, target: *target}
- expect: [{pods: *pods, running: 3}, *running, {object: *job, path: .status.retryCount, matches: ""}, {object: secrets/j-ssh, path: .data.id_rsa, matches: .+}]
- pods: {match: volcano.sh/task-spec=master, become: Succeeded}
- expect: [{object: jobs.batch.volcano.sh, path: '.items[*].metadata.name', matches: ""}]
