about: A ReplicaSet's group goes when its last pod does, and is made again for the next. The steps play its controller.
steps:
- nodes: [{name: a}]
- create:
    apiVersion: apps/v1
    kind: ReplicaSet
    metadata: {name: web}
    spec:
      selector: {matchLabels: &labels {app: web}}
      template: {metadata: {labels: *labels}, spec: &pod {schedulerName: volcano, containers: [{name: main, image: example.test/idle}]}}
- {owner: &web replicasets.apps/web, create: {apiVersion: v1, kind: Pod, metadata: {name: web-0, labels: *labels}, spec: *pod}}
- {owner: *web, create: {apiVersion: v1, kind: Pod, metadata: {name: web-1, labels: *labels}, spec: *pod}}
- expect:
  - {pods: app=web, bound: 2}
  - &oneGroup {object: &groups podgroups.scheduling.volcano.sh, path: '.items[*].metadata.ownerReferences[*].kind', matches: ReplicaSet}
- patch: {object: *web, with: {spec: {replicas: 0}}}
- pods: {match: app=web, become: Gone}
- expect: [{object: *groups, path: '.items[*].metadata.name', matches: ""}]
- patch: {object: *web, with: {spec: {replicas: 1}}}
- {owner: *web, create: {apiVersion: v1, kind: Pod, metadata: {name: web-2, labels: *labels}, spec: *pod}}
- expect: [{pods: app=web, bound: 1}, *oneGroup]
