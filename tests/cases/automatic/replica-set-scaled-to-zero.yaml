about: A ReplicaSet's group goes when its last pod does, and is made again for the next.
steps:
- nodes: [{name: a}]
- create:
    apiVersion: apps/v1
    kind: ReplicaSet
    metadata: {name: web}
    spec:
      replicas: 2
      selector: {matchLabels: &labels {app: web}}
      template: {metadata: {labels: *labels}, spec: {schedulerName: volcano, containers: [{name: main, image: example.test/idle}]}}
- expect:
  - {pods: app=web, bound: 2}
  - &oneGroup {object: &groups podgroups.scheduling.volcano.sh, path: '.items[*].metadata.ownerReferences[*].kind', matches: ReplicaSet}
- patch: {object: &web replicasets.apps/web, with: {spec: {replicas: 0}}}
- expect: [{object: *groups, path: '.items[*].metadata.name', matches: ""}]
- patch: {object: *web, with: {spec: {replicas: 1}}}
- expect: [{pods: app=web, bound: 1}, *oneGroup]
