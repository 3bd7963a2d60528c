about: An automatic group follows its namespace's queue, and its workload's requests, minimum and queue.
steps:
- nodes: [{name: a, has: {cpu: 8}}]
- each: [small, other]
  create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: $each}, spec: {capability: {cpu: 4}}}
- create:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: store, annotations: {scheduling.volcano.sh/group-min-member: "3"}}
    spec:
      replicas: 2
      podManagementPolicy: Parallel
      updateStrategy: {type: OnDelete}
      selector: {matchLabels: &labels {app: store}}
      template:
        metadata: {labels: *labels}
        spec: {schedulerName: volcano, containers: [{name: main, image: example.test/idle, resources: {limits: {cpu: 3}}}]}
- expect: [{object: &groups podgroups.scheduling.volcano.sh, path: &spec '.items[*].spec.queue} {.items[*].spec.minMember} {.items[*].spec.minResources.cpu', matches: default 3 9}]
- patch: {object: namespaces/$namespace, with: {metadata: {annotations: {scheduling.volcano.sh/queue-name: small}}}}
- expect: [{object: *groups, path: *spec, matches: small 3 9}]
- patch: {object: &store statefulsets.apps/store, with: {metadata: {annotations: {scheduling.volcano.sh/group-min-member: two}}}}
- expect: [{events: 'type=Warning,reason=FailedUpdatePodGroup', says: '.*group-min-member of StatefulSet store is "two".*'}]
- patch: {object: *store, with: {metadata: {annotations: {scheduling.volcano.sh/group-min-member: "2"}}}}
- expect: [{object: *groups, path: *spec, matches: small 2 6}, {pods: &pods app=store, exist: 2, bound: 0}]
- patch:
    object: *store
    with:
      spec:
        template:
          metadata: {annotations: {scheduling.volcano.sh/queue-name: other}}
          spec: {containers: [{name: main, image: example.test/idle, resources: {limits: {cpu: 2}}}]}
- pods: {match: *pods, become: Gone}
- expect: [{object: *groups, path: *spec, matches: other 2 4}, {pods: *pods, running: 2}]
