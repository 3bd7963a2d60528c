about: A job that cannot get the rest of its minimum gives its pods back at no cost in retries, and a gang of others' pods names the ResourceQuota.
steps:
- create: {apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {limits.cpu: "6"}}}
- expect: [{object: resourcequotas/team, path: '.status.used.limits\.cpu', matches: "0"}]
- create:
    apiVersion: batch.volcano.sh/v1alpha1
    kind: Job
    metadata: {name: grows}
    spec:
      maxRetry: 1
      policies: [{event: PodEvicted, action: RestartJob}]
      tasks:
      - {name: worker, replicas: 2, template: &pod {spec: {containers: &containers [{name: main, image: example.test/idle, resources: {requests: {cpu: 100m}, limits: {cpu: 2}}}]}}}
- expect: [{pods: volcano.sh/job-name=grows, exist: 2}]
- patch: {object: jobs.batch.volcano.sh/grows, with: {spec: {minAvailable: 4, tasks: [{name: worker, replicas: 4, minAvailable: 4, template: *pod}]}}}
- expect: [{pods: volcano.sh/job-name=grows, exist: 0}, {object: jobs.batch.volcano.sh/grows, path: .status.state.reason, matches: OverResourceQuota}]
- nodes: [{name: a}]
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: batch}, spec: {minMember: 4}}
- create:
    apiVersion: batch/v1
    kind: Job
    metadata: {name: batch}
    spec:
      parallelism: 4
      template:
        metadata: {annotations: {scheduling.k8s.io/group-name: batch}}
        spec: {schedulerName: volcano, restartPolicy: Never, containers: *containers}
- expect:
  - {object: podgroups.scheduling.volcano.sh/batch, path: '.status.conditions[0].message', matches: &why '.*2 limits.cpu.*ResourceQuota "team".*'}
  - {events: reason=FailedScheduling, says: *why}
- patch: {object: resourcequotas/team, with: {spec: {hard: {limits.cpu: "20"}}}}
- expect: [{pods: volcano.sh/job-name=grows, running: 4}]
