about: A job says which name is taken or which quota it waits for, starts once that clears, and runs under another scheduler too.
steps:
- nodes: [{name: a}]
- create: {apiVersion: v1, kind: ConfigMap, metadata: {name: blocked-svc}, data: {whose: mine}}
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: small}, spec: {weight: 1, capability: {cpu: 1}}}
- create:
    apiVersion: batch.volcano.sh/v1alpha1
    kind: Job
    metadata: {name: blocked}
    spec:
      plugins: {svc: []}
      tasks: &tasks [{name: worker, replicas: 2, template: {spec: {restartPolicy: Never, containers: [{name: main, image: example.test/idle, resources: {limits: {cpu: 1}}}]}}}]
- create: {apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: queued}, spec: {queue: small, tasks: *tasks}}
- create: {apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: foreign}, spec: {schedulerName: another, tasks: *tasks}}
- expect:
  - {events: 'involvedObject.name=blocked,reason=FailedSync', says: ConfigMap blocked-svc exists already.*}
  - {events: 'involvedObject.name=queued,reason=PodGroupPending', says: .*queue "small".*}
  - {object: jobs.batch.volcano.sh/queued, path: .status.state.reason, matches: OverQuota}
  - {object: jobs.batch.volcano.sh/foreign, path: .status.pending, matches: "2"}
  - {pods: volcano.sh/job-name, exist: 2, bound: 0}
  - {object: configmaps/blocked-svc, path: .data.whose, matches: mine}
- delete: configmaps/blocked-svc
- patch: {object: queues.scheduling.volcano.sh/small, with: {spec: {capability: {cpu: 2}}}}
- expect: [{pods: volcano.sh/job-name, running: 4}]
