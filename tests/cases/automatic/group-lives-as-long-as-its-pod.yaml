about: A plain pod is annotated into a group of its own, which comes back if deleted and goes with the pod.
steps:
- create: {apiVersion: v1, kind: Pod, metadata: {name: solo, labels: {app: solo}}, spec: {schedulerName: volcano, containers: [{name: main, image: example.test/idle}]}}
- create: {apiVersion: v1, kind: Pod, metadata: {name: foreign, labels: {app: foreign}}, spec: {containers: [{name: main, image: example.test/idle}]}}
- expect:
  - {object: pods/solo, path: '.metadata.annotations.scheduling\.k8s\.io/group-name', matches: 'podgroup-[-0-9a-f]{36}'}
  - &owned {object: &groups podgroups.scheduling.volcano.sh, path: '.items[*].metadata.ownerReferences[*].name', matches: solo}
- delete: *groups
- nodes: [{name: a}]
- expect: [*owned, {pods: app=solo, bound: 1}, {pods: app=foreign, bound: 0}]
- delete: pods/solo
- expect: [{object: *groups, path: '.items[*].metadata.name', matches: ""}]
